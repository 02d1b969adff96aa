#include "model/store/ssbo.h"

#include <string.h>

#include "base/file.h"
#include "base/memory.h"
#include "model/model.h"

/* The layer's schema with only its exported blocks, renamed and renumbered; NULL if it has none. */
static bool compile_export(const lam_layer *layer, uint32_t first_binding, lg_schema **schema,
                           lam_error *err)
{
    const char *names[LAM_MAX_BLOCKS + 1] = {0};
    size_t count = 0;
    for (size_t i = 0; i < layer->block_count; i++)
        if (lam_layer_keeps(layer, &layer->blocks[i]))
            names[count++] = lg_block_name(layer->blocks[i].layout);
    if (count == 0)
        return true;
    char prefix[LAM_NAME_SIZE + 1];
    snprintf(prefix, sizeof prefix, "%s%s", layer->name,
             lam_path_ends_with(layer->name, "_") ? "" : "_");
    char *text = lg_emit_schema(layer->schema);
    char *errors = NULL;
    const lg_schema_desc desc = {.size = sizeof desc,
                                 .path = layer->name,
                                 .text = text,
                                 .length = text ? strlen(text) : 0,
                                 .assign_bindings = true,
                                 .first_binding = first_binding,
                                 .prefix = prefix,
                                 .prefix_instances = true,
                                 .only_blocks = names};
    *schema = text ? lg_schema_compile(&desc, &errors) : NULL;
    if (!*schema && errors)
        lam_fail(err, LAM_E_INPUT, "'%s' cannot go before the layer's names; rename the layer\n%s",
                 prefix, errors);
    else if (!*schema)
        lam_fail_memory(err);
    lg_text_free(errors);
    lg_text_free(text);
    return *schema != NULL;
}

/* Takes the text, which is NULL where memory ran out. */
static bool write_text(const char *folder, const char *name, const char *ending, char *text,
                       lam_error *err)
{
    char *path = lam_format(err, "%s/%s.%s", folder, name, ending);
    const bool ok =
        path && (text || lam_fail_memory(err)) && lam_file_write(path, text, strlen(text), err);
    free(path);
    lg_text_free(text);
    return ok;
}

static bool write_buffer(const char *folder, const lam_layer *layer, const lam_block *block,
                         lam_error *err)
{
    char *path = lam_format(err, "%s/%s_%s.bin", folder, layer->name, lg_block_name(block->layout));
    void *bytes = path ? lam_alloc(block->bytes, 1, err) : NULL;
    const bool ok = bytes && lam_block_read(block, 0, block->bytes, bytes, err) &&
                    lam_file_write(path, bytes, block->bytes, err);
    free(bytes);
    free(path);
    return ok;
}

static bool write_layer(const char *folder, const lam_layer *layer, const lg_schema *schema,
                        lam_error *err)
{
    bool ok = write_text(folder, layer->name, "yaml", lg_emit_schema(schema), err) &&
              write_text(folder, layer->name, "h", lg_emit(schema, "c"), err) &&
              write_text(folder, layer->name, "glsl", lg_emit(schema, "glsl"), err);
    for (size_t i = 0; ok && i < layer->block_count; i++)
        if (lam_layer_keeps(layer, &layer->blocks[i]))
            ok = write_buffer(folder, layer, &layer->blocks[i], err);
    return ok;
}

bool lam_export_ssbo(lam_model *model, const char *folder, lam_error *err)
{
    /* Every schema is compiled before any file is written. */
    lg_schema *schemas[LAM_MAX_LAYERS] = {0};
    uint32_t bindings = 0;
    bool ok = true;
    for (size_t i = 0; ok && i < model->layer_count; i++) {
        const lam_layer *layer = model->layers[i];
        if (lam_stage_has_begun(layer->stage))
            ok = compile_export(layer, bindings, &schemas[i], err);
        else if (layer->type->has_weights)
            lam_notify(&model->listener, LAM_NOTE,
                       "'%s' is left out, as the run has not come to it", layer->name);
        bindings += schemas[i] ? (uint32_t)lg_block_count(schemas[i]) : 0;
    }
    if (ok && bindings == 0)
        ok = lam_fail(err, LAM_E_INPUT,
                      "these layers hold no weights, so there is nothing to export");
    for (size_t i = 0; i < model->layer_count; i++) {
        ok = ok && (!schemas[i] || write_layer(folder, model->layers[i], schemas[i], err));
        lg_schema_destroy(&schemas[i]);
    }
    return ok;
}
