/* A layer is a layout plus passes. Checkpoints, inspect, export and the viewer see only its blocks.
 *
 * Its life: configure (keys), lay out (shapes and blocks), allocate, then either initialize or load
 * the saved blocks. A new type is listed by its family: see family.h. */
#ifndef LAM_LAYERS_LAYER_H
#define LAM_LAYERS_LAYER_H

#include "base/shape.h"
#include "base/window.h"
#include "config/config.h"
#include "layers/block.h"

typedef struct lam_layer lam_layer;
typedef struct lam_family lam_family; /* family.h */
typedef struct lam_stage lam_stage;   /* trainer.h */

/* Only `name`, `size` and `lay_out` are required. */
typedef struct lam_layer_type {
    const char *name;
    size_t size;            /* of the type's own struct, whose first member is the lam_layer */
    bool has_weights;       /* to learn */
    bool reads_model_input; /* beside its own, as a skip connection does */
    /* Reads the layer's keys; mistakes stick to the config. */
    void (*configure)(lam_layer *layer, lam_node *keys);
    /* From `input`, sets `output` and `multiply_adds` and adds the blocks. Needs no device. */
    bool (*lay_out)(lam_layer *layer, lam_error *err);
    /* Writes the first weights, where they do not depend on the data. */
    bool (*initialize)(lam_layer *layer, uint64_t seed, lam_error *err);
    /* Brings fields that only observers need up to date, before the blocks are saved or shown. */
    bool (*refresh)(lam_layer *layer, lam_error *err);
    /* Frees what the type's own struct holds; it may be half built. */
    void (*release)(lam_layer *layer);
} lam_layer_type;

enum { LAM_MAX_BLOCKS = 16, LAM_NAME_SIZE = 64, LAM_MAX_SIDE = 1 << 22 };

struct lam_layer {
    const lam_layer_type *type;
    const lam_family *family;
    lam_stage *stage; /* set by its model, like the next */
    size_t index;     /* among the model's layers */
    char name[LAM_NAME_SIZE];
    lam_node *keys; /* its place in the config, for errors */
    bool is_last;   /* of its model */
    bool is_frozen; /* it keeps its first weights */
    lam_node *from; /* names the model that gives them, or is NULL */
    bool is_given;  /* another model has given them */
    lam_shape input, output;
    /* How the output's size follows from the input's: the window's places, times `scale`. A window
     * of size 0 means that the layer takes only the size that it was laid out for. */
    lam_window window;
    uint32_t scale;         /* 0 stands for 1 */
    uint64_t multiply_adds; /* per sample */
    lg_schema *schema;
    lam_block blocks[LAM_MAX_BLOCKS];
    size_t block_count;
    lam_gpu *gpu; /* NULL while the blocks are on the host */
};

/* For models. */

/* Looks up the `type` key, then configures. The name is the `name` key, or else empty. */
bool lam_layer_create(lam_node *keys, lam_layer **layer, lam_error *err);
bool lam_layer_lay_out(lam_layer *layer, lam_shape input, lam_error *err);
/* Gives memory to every block that has none: on `gpu`, or on the host if that is NULL. Blocks that
 * are on the host move to the device with their contents. */
bool lam_layer_allocate(lam_layer *layer, lam_gpu *gpu, lam_error *err);
void lam_layer_destroy(lam_layer **layer);

static inline bool lam_layer_learns(const lam_layer *layer)
{
    return layer->type->has_weights && !layer->is_frozen;
}

/* False for scratch, and for what a trainer keeps beside the layer, such as an optimizer's moments.
 */
static inline bool lam_layer_keeps(const lam_layer *layer, const lam_block *block)
{
    return block->role != LAM_SCRATCH && block->schema == layer->schema;
}

/* The output for an input of another size. Fails where a window does not fit. A layer with a window
 * calls it from `lay_out`, once it has set `output.channels`. */
bool lam_layer_output_for(const lam_layer *layer, lam_shape input, lam_shape *output,
                          lam_error *err);

/* What a row of layers makes of one sample. */
typedef struct lam_layers_extent {
    lam_shape output;
    uint64_t bytes; /* in the layer where it takes most, with its channels padded to fours */
} lam_layers_extent;

bool lam_layers_measure(lam_layer *const *layers, size_t count, lam_shape input,
                        lam_layers_extent *extent, lam_error *err);
/* How many such samples one tensor can hold, on `gpu` or on the host. For 0 it sets `err`. */
uint64_t lam_extent_fitting(lam_layers_extent extent, const lam_gpu *gpu, lam_error *err);

/* For layer types. */

/* Whether a user's name can go into field paths, file names and generated code. */
bool lam_is_plain_name(const char *name);
#define LAM_NAME_RULE "start with a letter, and use at most 63 letters, digits and underscores"

/* Adds a block of the layer's schema, and returns it. */
lam_block *lam_layer_add_block(lam_layer *layer, const char *name, lam_role role,
                               uint64_t elements);
/* The same for a trainer's own state, whose schema must outlive the layer. */
void lam_layer_add_state(lam_layer *layer, const lg_schema *schema, const char *name,
                         uint64_t elements);
lam_block *lam_layer_block(lam_layer *layer, const char *name); /* NULL if absent */

#endif
