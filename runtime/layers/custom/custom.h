/* A layer whose neurons and passes the user writes: a schema, GLSL, and scheduled parameters. */
#ifndef LAM_LAYERS_CUSTOM_CUSTOM_H
#define LAM_LAYERS_CUSTOM_CUSTOM_H

#include "base/string_list.h"
#include "layers/layer.h"

enum {
    LAM_MAX_PASSES = 64,
    LAM_MAX_INCLUDES = 16,
    LAM_MAX_CONSTANTS = 64,
    LAM_MAX_PARAMETERS = 24, /* they fill the push constants */
    LAM_MAX_LAYER_METRICS = 16,
    LAM_MAX_PASS_BLOCKS = LAM_MAX_BINDINGS - 1 /* each way; one more is Lamina's */
};

typedef enum lam_occasion {
    LAM_AT_START,
    LAM_EACH_BATCH,
    LAM_EACH_EPOCH,
    LAM_ON_APPLY
} lam_occasion;

/* A field that the config names as "Block.path". */
typedef struct lam_named_field {
    const char *name; /* a metric's */
    lam_node *node;   /* NULL if the key is absent */
    lam_block *block;
    lg_view view;
    bool is_per_row; /* its first axis is BATCH long */
} lam_named_field;

typedef struct lam_reduction_pass {
    uint32_t operation;
    uint32_t axes; /* a bit for each of the source's that is reduced */
    lam_named_field source, result;
} lam_reduction_pass;

/* A list of blocks ends at NULL. */
typedef struct lam_pass {
    lam_node *shader, *over, *read_names, *write_names;
    lam_reduction_pass reduction; /* in place of a shader */
    uint32_t occasions;           /* a bit for each */
    uint32_t repeats, items;
    lam_block *reads[LAM_MAX_PASS_BLOCKS + 1], *writes[LAM_MAX_PASS_BLOCKS + 1];
    lam_kernel *kernel;
} lam_pass;

typedef struct lam_parameter {
    const char *name;
    lam_node *node;
    double ends[2];  /* at the first batch and at the last */
    uint64_t offset; /* in the push constants */
} lam_parameter;

/* What is kept while the passes run with their checks. */
typedef struct lam_debugging {
    lg_schema *schema; /* NULL unless they do */
    lam_buffer *notes;
    lam_strings names; /* of the arrays whose indices are checked */
    uint32_t print_count;
    lam_error fault; /* the first; no pass runs after it */
} lam_debugging;

typedef struct lam_custom {
    lam_layer layer;
    uint32_t batch; /* set by the trainer, before the layer is laid out */

    lam_node *layout, *roles, *includes, *constant_values;
    lg_constant constants[LAM_MAX_CONSTANTS + 2]; /* the user's, then FEATURES and BATCH */
    lam_parameter parameters[LAM_MAX_PARAMETERS];
    lam_pass passes[LAM_MAX_PASSES];
    lam_named_field output, metrics[LAM_MAX_LAYER_METRICS];
    size_t constant_count, parameter_count, pass_count, metric_count;

    lg_schema *pass_schema;
    lam_buffer *input; /* BATCH x FEATURES floats and BATCH labels, for the trainer to fill */
    lam_buffer *status;
    bool reads_labels; /* some pass calls lam_label() */
    lam_debugging debugging;
    char *refused_edit; /* all the sources, as they last failed to compile */
} lam_custom;

extern const lam_layer_type lam_custom_type;

/* Whether a pass of this occasion writes the block; with NULL, whether there is any such pass. */
bool lam_custom_writes(const lam_custom *custom, lam_occasion occasion, const lam_block *block);

/* Where a run stands. */
typedef struct lam_schedule_point {
    uint64_t seed;
    uint32_t rows, step, epoch;
    double progress; /* from 0 at the first batch to 1 at the last */
} lam_schedule_point;

/* Compiles the passes, unless that is done. The blocks must be on the device. */
bool lam_custom_prepare(lam_custom *custom, lam_error *err);
/* Records the occasion's passes, in the config's order. */
void lam_custom_run(lam_custom *custom, lam_occasion occasion, const lam_schedule_point *point);
/* Waits for the device, and fails if it cut a pass short, or if a check has found a fault. */
bool lam_custom_finish(lam_custom *custom, lam_error *err);

/* Takes up the shaders that have changed on disk, all or none. See lam_model_reload_shaders(). */
bool lam_custom_reload(lam_custom *custom, bool *changed, lam_error *err);

#endif
