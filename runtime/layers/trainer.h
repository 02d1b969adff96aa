/* A stage is neighbouring layers of one family, which learn together from the output of the stages
 * before them. Its family's trainer does the learning; the model owns the data and the loop. */
#ifndef LAM_LAYERS_TRAINER_H
#define LAM_LAYERS_TRAINER_H

#include <jansson.h>

#include "data/table/load.h"
#include "layers/layer.h"

typedef struct lam_apply_job lam_apply_job;     /* model/apply/apply.h */
typedef struct lam_kept lam_kept;               /* model/kept.h */
typedef struct lam_tensor_file lam_tensor_file; /* model/store/safetensors.h */

/* The first member of the family's own struct, which starts zeroed. */
struct lam_stage {
    const lam_family *family;
    lam_model *model;
    lam_layer *const *layers; /* the model's, from `first` on */
    size_t first, layer_count;
    bool learns; /* one of its layers does; otherwise the stage is fixed, and takes no steps */

    /* The trainer sets these in `configure`, but `gives_classes` in `lay_out`. */
    bool takes_missing; /* values in its input */
    bool takes_targets; /* from the caller */
    bool takes_target_column;
    bool gives_classes; /* an output with a value for each label stands for the labels */
    bool has_own_data;  /* it needs no table, unless the caller brings rows */
    bool has_own_keys;  /* in `data`, and a table's keys are none of them */
    bool keeps_scaling; /* weights from another model need that model's scaling of the data */
    uint32_t batch;     /* if not 0, `forward` works on this many samples at a time */

    /* The model saves and restores these. */
    lam_progress progress;
    double step_seconds;
    json_t *facts;   /* what the trainer keeps beside the blocks, such as the precision */
    json_t *metrics; /* its figures, for metrics.json */
    lam_kept *kept;  /* arrays beside the blocks */
};

/* The order of calls, where the model does the parts in brackets:
 *
 *   a new run      configure, (read the table), load, (lay out), lay_out, (initialize),
 *                  and then for one stage after the other: seed, start, step..., finish
 *   a resumed run  the same, but (load the blocks) in place of the stages and steps that are done
 *   a saved model  configure, (lay out), lay_out, (load the blocks on the host)
 *
 * A fixed stage gets `seed` alone. Only `unit`, `size`, `configure`, `load`, `start`, `step`,
 * `evaluate` and `release` are required. */
typedef struct lam_trainer {
    const char *unit;       /* "epoch" or "step" */
    size_t size;            /* of the family's own struct for a stage */
    const char *other_data; /* ends the message for a config without data: ", or set ..." */
    /* Reads its keys. Mistakes stick to the config, and a key that was not asked for by now is
     * refused as a misspelling. `train` is NULL for a fixed stage that was given none. */
    void (*configure)(lam_stage *stage, lam_node *data, lam_node *train);
    /* Takes what the config leaves open, such as a size, from the model that gives its weights. */
    bool (*adopt)(lam_stage *stage, const lam_tensor_file *file, lam_error *err);
    /* Sets `progress.total`, by the model's table. A stage with data of its own loads that, and
     * sets the model's `input` and `fingerprint`. The device is still being opened meanwhile. */
    bool (*load)(lam_stage *stage, lam_error *err);
    /* For data of its own: sets *report like lam_source_describe(), or else leaves it NULL. */
    bool (*describe_data)(lam_stage *stage, json_t **report, lam_error *err);
    /* Checks the laid-out layers, and adds blocks of its own to them. They have no memory yet. */
    bool (*lay_out)(lam_stage *stage, lam_error *err);
    /* Moves given weights from the scaling that they were learned in to the model's. */
    bool (*rescale)(lam_stage *stage, const lam_recipe *old, const char *path, lam_error *err);
    /* Writes the first weights where they depend on the data, but for layers that are given. */
    bool (*seed)(lam_stage *stage, lam_error *err);
    /* Gets ready for step number `progress.done`. */
    bool (*start)(lam_stage *stage, lam_error *err);
    /* One epoch, or a short run of steps. Advances `progress.done` and adds to the history. A run
     * of steps ends at lam_stage_next_checkpoint() at the latest. To stop early it sets
     * `progress.finished`. The model is never saved after a step that failed, unless the error is
     * LAM_E_DIVERGED and the step has set the model's `is_rolled_back`. */
    bool (*step)(lam_stage *stage, lam_error *err);
    /* Before a save or a mark: keeps what the next step needs that is in no block. */
    bool (*keep)(lam_stage *stage, lam_error *err);
    /* After the last step: final metrics, clusters, the best weights. */
    bool (*finish)(lam_stage *stage, lam_error *err);
    /* Its own tables in the run's folder; after the last stage, in every process of a group. */
    bool (*write_tables)(lam_stage *stage, const char *folder, lam_error *err);

    /* Writes outputs in a form of its own, where the model ends in this stage. Without it, they are
     * written by lam_apply_files(). */
    bool (*apply)(lam_stage *stage, const lam_apply_job *job, lam_error *err);
    /* Adds its figures on other data. */
    bool (*evaluate)(lam_stage *stage, const lam_new_data *files, json_t *metrics, lam_error *err);
    /* For lam_model_answer(), whose table is unscaled if it imputes; lam_model_match() and
     * lam_model_distances(). */
    bool (*answer)(lam_stage *stage, lam_table *table, bool imputes, lam_answers *answers,
                   lam_error *err);
    bool (*match)(lam_stage *stage, const lam_table *table, lam_match *matches, lam_error *err);
    bool (*distances)(lam_stage *stage, const lam_table *table, lam_tensor **distances,
                      lam_error *err);
    /* For lam_model_cluster() and lam_model_clusters(), once the stage has finished. */
    bool (*cluster)(lam_stage *stage, const lam_cluster_options *options, lam_error *err);
    bool (*describe_clusters)(lam_stage *stage, json_t **report, lam_error *err);
    /* Each training row's cluster, or -1, to free(). It stays NULL where rows have no clusters. */
    bool (*row_clusters)(lam_stage *stage, int16_t **clusters, lam_error *err);
    /* Takes up sources that have changed on disk. See lam_model_reload_shaders(). */
    bool (*reload)(lam_stage *stage, bool *changed, lam_error *err);

    /* Frees what its own struct holds; it may be half built. */
    void (*release)(lam_stage *stage);
} lam_trainer;

static inline lam_layer *lam_stage_last(const lam_stage *stage)
{
    return stage->layers[stage->layer_count - 1];
}

/* The index in the model that follows its last layer's. */
static inline size_t lam_stage_end(const lam_stage *stage)
{
    return stage->first + stage->layer_count;
}

#endif
