#include "layers/layer.h"

#include <assert.h>
#include <ctype.h>
#include <string.h>

#include "base/memory.h"
#include "layers/family.h"

const char *const lam_padding_names[] = {"valid", "same", NULL};

bool lam_is_plain_name(const char *name)
{
    size_t length = 0;
    while (isascii(name[length]) && (isalnum((unsigned char)name[length]) || name[length] == '_'))
        length++;
    return !name[length] && length < LAM_NAME_SIZE && isalpha((unsigned char)name[0]);
}

static void read_name(lam_layer *layer)
{
    lam_node *node = lam_key_find(layer->keys, "name");
    const char *name = node ? lam_node_text(node) : NULL;
    if (name && lam_is_plain_name(name))
        snprintf(layer->name, sizeof layer->name, "%s", name);
    else if (name)
        lam_node_reject(node, "'%.80s' cannot name a layer; %s", name, LAM_NAME_RULE);
}

bool lam_layer_create(lam_node *keys, lam_layer **layer, lam_error *err)
{
    *layer = NULL;
    const lam_layer_type *type = NULL;
    const lam_family *family = NULL;
    if (lam_node_kind_of(keys) == LAM_MAPPING)
        type = lam_layer_type_of(keys, &family);
    else
        lam_node_reject(keys, "a layer is a set of keys; write it like {type: %s}",
                        lam_default_type());
    /* Without a type, all the layer's other keys would be reported as unknown. */
    if (!type)
        return lam_node_check(keys, err);
    *layer = lam_alloc(1, type->size, err);
    if (!*layer)
        return false;
    (*layer)->type = type;
    (*layer)->family = family;
    (*layer)->keys = keys;
    read_name(*layer);
    /* A default would be written into the config, which older checkpoints are compared with. */
    (*layer)->is_frozen = lam_key_find(keys, "frozen") && lam_key_bool(keys, "frozen", false);
    (*layer)->from = lam_key_find(keys, "from");
    if ((*layer)->from)
        lam_node_path((*layer)->from);
    if (type->configure)
        type->configure(*layer, keys);
    return true;
}

bool lam_layer_lay_out(lam_layer *layer, lam_shape input, lam_error *err)
{
    assert(layer->block_count == 0);
    layer->input = input;
    layer->output = input;
    return layer->type->lay_out(layer, err);
}

bool lam_layer_output_for(const lam_layer *layer, lam_shape input, lam_shape *output,
                          lam_error *err)
{
    lam_place place = lam_node_place(layer->keys);
    if (layer->window.size == 0) {
        if (input.height != layer->input.height || input.width != layer->input.width)
            return lam_fail_at(err, LAM_E_INPUT, place,
                               "layer '%s' takes inputs of %u x %u, not %u x %u; resize them",
                               layer->name, layer->input.width, layer->input.height, input.width,
                               input.height);
        *output = layer->output;
        return true;
    }
    uint64_t scale = LAM_MAX(layer->scale, 1);
    uint64_t height = lam_window_places(layer->window, input.height) * scale;
    uint64_t width = lam_window_places(layer->window, input.width) * scale;
    if (height == 0 || width == 0)
        return lam_fail_at(err, LAM_E_INPUT, place,
                           "the window of layer '%s' is %u wide, but its input is only %u x %u; "
                           "use a smaller window, a larger input or 'padding: same'",
                           layer->name, layer->window.size, input.width, input.height);
    if (LAM_MAX(height, width) > LAM_MAX_SIDE)
        return lam_fail_at(err, LAM_E_LIMIT, place,
                           "layer '%s' would be more than %u cells across; enlarge less",
                           layer->name, LAM_MAX_SIDE);
    *output = (lam_shape){(uint32_t)height, (uint32_t)width, layer->output.channels};
    return true;
}

static uint64_t padded_bytes(lam_shape shape)
{
    return (uint64_t)shape.height * shape.width * lam_round_up(shape.channels, 4) * sizeof(float);
}

bool lam_layers_measure(lam_layer *const *layers, size_t count, lam_shape input,
                        lam_layers_extent *extent, lam_error *err)
{
    *extent = (lam_layers_extent){input, padded_bytes(input)};
    for (size_t i = 0; i < count; i++) {
        if (!lam_layer_output_for(layers[i], extent->output, &extent->output, err))
            return false;
        extent->bytes = LAM_MAX(extent->bytes, padded_bytes(extent->output));
    }
    return true;
}

uint64_t lam_extent_fitting(lam_layers_extent extent, const lam_gpu *gpu, lam_error *err)
{
    /* Kernels index scalars with 32 bits, whatever a binding could hold. */
    uint64_t room = (uint64_t)1 << 31;
    if (gpu)
        room = LAM_MIN(room, lam_gpu_describe(gpu)->binding_bytes);
    if (extent.bytes > room)
        (void)lam_fail(err, LAM_E_LIMIT,
                       "one sample takes %.1f MiB in a layer, and this device binds %.1f MiB; use "
                       "smaller tiles or fewer channels",
                       (double)extent.bytes / LAM_MIB, (double)room / LAM_MIB);
    return room / extent.bytes;
}

static bool move_to_device(const lam_layer *layer, lam_block *block, lam_gpu *gpu, lam_error *err)
{
    char label[256];
    snprintf(label, sizeof label, "%s of layer '%s'", lg_block_name(block->layout), layer->name);
    if (!lam_buffer_create(gpu, &(lam_buffer_desc){label, block->bytes}, &block->buffer, err))
        return false;
    block->gpu = gpu;
    const bool ok = !block->host || lam_block_write(block, 0, block->bytes, block->host, err);
    free(block->host);
    block->host = NULL;
    return ok;
}

bool lam_layer_allocate(lam_layer *layer, lam_gpu *gpu, lam_error *err)
{
    for (size_t i = 0; i < layer->block_count; i++) {
        lam_block *block = &layer->blocks[i];
        if (block->buffer)
            continue;
        if (gpu && !move_to_device(layer, block, gpu, err))
            return false;
        if (!gpu && !block->host && !(block->host = lam_alloc_aligned(block->bytes, 1, err)))
            return false;
    }
    if (gpu)
        layer->gpu = gpu;
    return true;
}

void lam_layer_destroy(lam_layer **layer)
{
    lam_layer *dying = *layer;
    if (!dying)
        return;
    if (dying->type->release)
        dying->type->release(dying);
    for (size_t i = 0; i < dying->block_count; i++) {
        lam_buffer_destroy(&dying->blocks[i].buffer);
        free(dying->blocks[i].host);
    }
    lg_schema_destroy(&dying->schema);
    free(dying);
    *layer = NULL;
}

static lam_block *add_block(lam_layer *layer, const lg_schema *schema, const char *name,
                            lam_role role, uint64_t elements)
{
    const lg_block *layout = lg_block_find(schema, name);
    assert(layout && layer->block_count < LAM_MAX_BLOCKS);
    lam_block *block = &layer->blocks[layer->block_count++];
    *block = (lam_block){
        .schema = schema,
        .layout = layout,
        .role = role,
        .elements = elements,
        .bytes = lg_block_size(layout, elements),
    };
    return block;
}

lam_block *lam_layer_add_block(lam_layer *layer, const char *name, lam_role role, uint64_t elements)
{
    return add_block(layer, layer->schema, name, role, elements);
}

void lam_layer_add_state(lam_layer *layer, const lg_schema *schema, const char *name,
                         uint64_t elements)
{
    add_block(layer, schema, name, LAM_STATE, elements);
}

lam_block *lam_layer_block(lam_layer *layer, const char *name)
{
    for (size_t i = 0; i < layer->block_count; i++)
        if (strcmp(lg_block_name(layer->blocks[i].layout), name) == 0)
            return &layer->blocks[i];
    return NULL;
}
