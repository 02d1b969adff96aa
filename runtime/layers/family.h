/* A family is the types of layer that learn in one way, such as maps or networks. It is one folder
 * here, one in shaders/ and one line in list.h; all other code knows it only by this table. */
#ifndef LAM_LAYERS_FAMILY_H
#define LAM_LAYERS_FAMILY_H

#include "layers/forward.h"
#include "layers/trainer.h"

typedef struct lam_family_views lam_family_views;       /* views/job.h */
typedef struct lam_family_steering lam_family_steering; /* model/steer/steer.h */

/* A format of other programs, for lam_model_export(). */
typedef struct lam_export {
    const char *format;
    bool (*write)(lam_stage *stage, const char *folder, lam_error *err);
} lam_export;

/* What a stage is about to be given. */
typedef struct lam_workload {
    uint64_t samples;
    lam_shape shape; /* of each */
    double entries;  /* in a sample, where they are sparse; otherwise 0 */
    bool trains;     /* otherwise the samples only pass through */
    uint32_t cores;
} lam_workload;

typedef struct lam_cost {
    double host_seconds, gpu_seconds; /* the latter on an ordinary GPU that is open already */
    lam_shape output;                 /* about that of a sample, for the next stage */
} lam_cost;

/* What a layer's keys may be suggested for. */
typedef enum lam_suggestion {
    LAM_FOR_CELLS, /* cytometry data that came without a config */
    LAM_FOR_SEEDS  /* runs under several seeds, whose clusters are to be compared */
} lam_suggestion;

struct lam_family {
    const char *plural;                 /* for messages: "maps" */
    const lam_layer_type *const *types; /* ends in NULL */
    bool stands_alone;                  /* each of its layers is a stage, rather than each run */
    bool shares_rows;                   /* among the processes of a group */
    bool takes_any_shape;               /* its layers run on samples that come from no table */
    /* Optional: names the fastest native kernels. Without it, the family needs a Vulkan device. */
    const char *(*host_kernels)(void);
    /* Goes with `host_kernels`. It follows from shapes and keys alone, so that a run repeats, and
     * is asked before the stage has loaded or been laid out. */
    lam_cost (*cost)(const lam_stage *stage, const lam_workload *work);
    /* Optional: adds keys that a model's last layer lacks, before they are read, and says so. */
    void (*suggest_keys)(lam_node *keys, lam_suggestion occasion, const lam_listener *listener);

    const lam_forward_type *forward;
    const lam_trainer *trainer;
    const lam_family_views *views;
    const lam_family_steering *steering;
    lam_export export; /* optional */
};

extern const lam_family *const lam_families[]; /* ends in NULL */

/* The type that a layer's `type` key names. NULL after a mistake, which sticks to the config. */
const lam_layer_type *lam_layer_type_of(lam_node *keys, const lam_family **family);

/* Calls `suggest_keys` for the config's last layer, if it has a known type. */
void lam_suggest_keys(lam_config *config, lam_suggestion occasion, const lam_listener *listener);

/* The name of the type that a model without a config gets. */
const char *lam_default_type(void);

#endif
