/* Compiles a custom layer's schema, and makes its blocks. */
#include <ctype.h>
#include <string.h>

#include "base/memory.h"
#include "layers/custom/internal.h"
#include "support/suggest.h"
#include "support/text.h"

/* Through the config, so that the model file carries what the layout includes. */
static const char *read_include(const char *path, void *layout)
{
    return lam_node_included_file(layout, path);
}

static lg_schema *compile_layout(lam_custom *custom, const char *text, int64_t batch, char **errors)
{
    lg_constant *own = &custom->constants[custom->constant_count];
    own[0] = (lg_constant){"FEATURES", (int64_t)lam_shape_size(custom->layer.input)};
    own[1] = (lg_constant){"BATCH", batch};
    const lg_schema_desc desc = {
        .size = sizeof desc,
        .path = lam_node_path(custom->layout),
        .text = text,
        .length = strlen(text),
        .predefined = custom->constants,
        .predefined_count = custom->constant_count + 2,
        .assign_bindings = true,
        .read_include = read_include,
        .user = custom->layout,
    };
    return lg_schema_compile(&desc, errors);
}

/* layoutgen's diagnostics are in Lamina's form already. */
static bool fail_with(char *errors, lam_error *err)
{
    if (!errors)
        return lam_fail_memory(err);
    err->code = LAM_E_INPUT;
    snprintf(err->message, sizeof err->message, "%s", errors);
    lg_text_free(errors);
    return false;
}

static bool is_reserved(const char *name)
{
    return name && (strncmp(name, "lam_", 4) == 0 || strcmp(name, "params") == 0);
}

/* What keeps a block from being one of a layer, or NULL. */
static const char *objection_to(const lg_block *block)
{
    if (lg_block_kind_of(block) != LG_BUFFER)
        return "is not a buffer; remove its `kind`, and pass settings as `parameters`";
    if (lg_block_is_array(block))
        return "is an array of instances; remove its `count`, and make its fields arrays";
    if (lg_block_runtime_stride(block))
        return "ends in an array without a length; give it one, such as [BATCH]";
    if (is_reserved(lg_block_name(block)) || is_reserved(lg_block_instance(block)))
        return "takes a name that is Lamina's; use neither `params` nor one that starts with lam_";
    return NULL;
}

static bool add_blocks(lam_custom *custom, lam_error *err)
{
    lam_layer *layer = &custom->layer;
    const char *path = lam_node_path(custom->layout);
    const size_t count = lg_block_count(layer->schema);
    if (count == 0 || count > LAM_MAX_BLOCKS)
        return lam_fail_in(err, LAM_E_INPUT, path, "it has %zu blocks; a layer takes 1 to %d",
                           count, LAM_MAX_BLOCKS);
    for (size_t i = 0; i < count; i++) {
        const lg_block *block = lg_block_at(layer->schema, i);
        const char *objection = objection_to(block);
        if (objection)
            return lam_fail_in(err, LAM_E_INPUT, path, "the block '%s' %s", lg_block_name(block),
                               objection);
        lam_layer_add_block(layer, lg_block_name(block), LAM_PARAMETER, 0);
    }
    for (size_t i = 0; i < lam_node_count(custom->roles); i++) {
        lam_node *role = lam_node_at(custom->roles, i);
        lam_block *block = lam_custom_find_block(custom, lam_node_key_at(custom->roles, i), role);
        if (block)
            block->role = (lam_role)lam_node_choice(role, lam_role_names);
    }
    return true;
}

/* The first `count` parameters join the push constants. */
static lg_schema *compile_pass_schema(const lam_custom *custom, size_t count, char **errors)
{
    lg_text text = {0};
    lg_text_add(&text, "%s", lam_shader_text("custom/pass.yaml"));
    for (size_t i = 0; i < count; i++)
        lg_text_add(&text, "      %s: float\n", custom->parameters[i].name);
    const lg_schema_desc desc = {.size = sizeof desc, .text = text.data, .length = text.length};
    lg_schema *schema = text.failed ? NULL : lg_schema_compile(&desc, errors);
    lg_text_release(&text);
    return schema;
}

static bool place_parameters(lam_custom *custom, lam_error *err)
{
    /* One at a time, to learn which name is at fault. */
    for (size_t count = 0; count <= custom->parameter_count; count++) {
        lg_schema_destroy(&custom->pass_schema);
        char *errors = NULL;
        custom->pass_schema = compile_pass_schema(custom, count, &errors);
        if (!custom->pass_schema && !errors)
            return lam_fail_memory(err);
        free(errors);
        if (count == 0)
            continue;
        lam_parameter *parameter = &custom->parameters[count - 1];
        lg_view view;
        if (!custom->pass_schema ||
            !lg_block_view(lg_block_find(custom->pass_schema, "lam_custom_params"), parameter->name,
                           &view))
            return lam_fail_at(err, LAM_E_INPUT, lam_node_place(parameter->node),
                               "GLSL or C reserves the name '%s'; choose another", parameter->name);
        parameter->offset = view.offset;
    }
    return true;
}

static bool mentions(const char *text, const char *name)
{
    /* A schema's name may stand before it, as in GAS_UNITS. */
    for (const char *at = text; (at = strstr(at, name)); at++) {
        const char after = at[strlen(name)];
        if ((at == text || !isalnum((unsigned char)at[-1])) && !isalnum((unsigned char)after) &&
            after != '_')
            return true;
    }
    return false;
}

static bool is_used(const lam_custom *custom, const char *name, const char *layout,
                    const lam_user_file *sources)
{
    bool used = mentions(layout, name);
    for (size_t i = 0; !used && i < custom->pass_count; i++)
        used = custom->passes[i].over && mentions(lam_node_text(custom->passes[i].over), name);
    for (; !used && sources->path; sources++)
        used = mentions(sources->text, name);
    return used;
}

/* A layout need not declare the config's constants, so only disuse betrays a misspelt one. */
static void check_constants(lam_custom *custom, const lam_user_file *sources)
{
    for (size_t i = 0; i < custom->constant_count; i++) {
        lg_suggestion nearest = {.wanted = custom->constants[i].name};
        bool is_needed = false;
        const char *path = NULL;
        for (size_t j = 0; !is_needed && (path = lg_file_at(custom->layer.schema, j)); j++)
            is_needed =
                is_used(custom, nearest.wanted, read_include(path, custom->layout), sources);
        if (is_needed)
            continue;
        lg_constant other;
        for (size_t j = 0; (other = lg_constant_at(custom->layer.schema, j)).name; j++)
            if (strcmp(other.name, nearest.wanted) != 0)
                lg_suggest(&nearest, other.name);
        lam_node *node = lam_node_at(custom->constant_values, i);
        if (nearest.best)
            lam_node_reject(node, "nothing uses the constant '%s'; did you mean '%s'?",
                            nearest.wanted, nearest.best);
        else
            lam_node_reject(node, "nothing uses the constant '%s'; remove it", nearest.wanted);
    }
}

bool lam_custom_lay_out(lam_layer *layer, lam_error *err)
{
    lam_custom *custom = (lam_custom *)layer;
    const char *text = NULL;
    lam_user_file sources[LAM_MAX_SOURCES + 1];
    if (!lam_node_file(custom->layout, &text, err) || !lam_custom_sources(custom, sources, err))
        return false;
    char *errors = NULL;
    layer->schema = compile_layout(custom, text, custom->batch, &errors);
    if (!layer->schema)
        return fail_with(errors, err);
    if (!add_blocks(custom, err) || !place_parameters(custom, err))
        return false;
    check_constants(custom, sources);

    /* A second size tells an axis of BATCH from another that happens to be as long. */
    lg_schema *wider = compile_layout(custom, text, 2 * (int64_t)custom->batch, NULL);
    lam_custom_resolve_passes(custom, wider);
    lam_custom_resolve_fields(custom, wider);
    lg_schema_destroy(&wider);
    return lam_node_check(layer->keys, err);
}
