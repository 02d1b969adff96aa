/* The trainer of networks: layers that learn by gradient, from pictures or from a table. */
#ifndef LAM_LAYERS_NETWORK_TRAINING_NETWORK_H
#define LAM_LAYERS_NETWORK_TRAINING_NETWORK_H

#include "layers/network/training/loss.h"
#include "layers/network/training/optimizer.h"
#include "layers/network/training/snapshot.h"

typedef struct lam_network lam_network;

/* The keys of `data:` that set samples aside. */
typedef struct lam_holdout {
    lam_node *files, *split_key;
    double split;
} lam_holdout;

/* What a network is asked to do. A task owns the data, and knows how to score it. */
typedef struct lam_task {
    size_t size; /* of the task's own state, which starts zeroed */
    void (*configure)(lam_network *network, lam_node *data);
    /* As a trainer's `load`. Sets the network's `rows` if it has any. */
    bool (*load)(lam_network *network, lam_error *err);
    /* Optional: the report of `lamina data`, where the data is no table. */
    bool (*describe)(lam_network *network, json_t **report, lam_error *err);
    /* Whether the laid-out layers give what the data asks for. */
    bool (*check)(lam_network *network, lam_error *err);
    /* Optional: puts the data on the device, once the chain and the loss are ready. */
    bool (*start)(lam_network *network, lam_error *err);
    /* Fills the chain's input and the loss's targets with part of the batch of step number `step`.
     * The samples depend on the seed and the step alone. */
    bool (*feed)(lam_network *network, uint64_t step, uint32_t first, uint32_t samples,
                 lam_error *err);
    /* Copies the model's input for a sample of the latest pass, if layers precede the chain. */
    bool (*read_input)(lam_network *network, uint32_t sample, float *values, lam_error *err);
    /* Adds `loss` and the task's metrics, on the held-out data, or else on some training data. Only
     * the final score has those that are slow to find. */
    bool (*score)(lam_network *network, bool is_final, json_t *metrics, lam_error *err);
    bool (*evaluate)(lam_network *network, const lam_new_data *files, json_t *metrics,
                     lam_error *err);
    void (*release)(lam_network *network);
} lam_task;

extern const lam_task lam_enhance_task, lam_supervise_task;

/* What the loop needs to resume, beside the blocks. It is kept in the stage's facts. */
typedef struct lam_loss_tracker {
    double reported_sum, validated_sum; /* of the losses since the last report, and validation */
    double best_loss;
    json_int_t best_step; /* 0 before the first validation */
    json_int_t stale;     /* validations since the best */
    json_int_t cuts;      /* of the rate */
} lam_loss_tracker;

struct lam_network {
    lam_stage stage;
    lam_model *model;
    lam_node *data_keys, *train_keys;
    lam_network_settings settings;
    lam_holdout holdout;
    const lam_task *task;
    void *data;         /* the task's state */
    uint64_t rows;      /* in an epoch */
    size_t chain_first; /* the model's first layer that a step runs itself */
    lg_schema *state_schema;

    /* While it trains. Between steps, the chain holds the batch of the next step and its gradients,
     * so the weights have always been tried before they are saved. */
    lam_chain *chain;
    lam_loss loss;
    lam_optimizer *optimizer;
    lam_loss_tracker tracker;
    uint64_t planned_steps;
    bool is_primed;
    double first_loss, pending_loss;
    uint32_t pace; /* steps between waits */
    lam_snapshot sound;
    double next_snapshot_time;

    lam_error recall_failure; /* so that lam_network_recall() reads the data only once */
};

static inline bool lam_network_holds_out(const lam_network *network)
{
    return network->holdout.files || network->holdout.split > 0;
}

/* Where the model's layers that the loss sees end: cross-entropy does a final softmax itself, and
 * more exactly. */
size_t lam_network_scored_end(const lam_network *network);
/* Sets the error for a stage that must learn, but whose output is not what the data asks for. */
bool lam_network_fail_cut_off(const lam_network *network, lam_error *err);

/* Marks about `split` of `count` samples as held out, by the seed; free() the marks. */
bool *lam_network_split(const lam_network *network, uint64_t count, const char *noun,
                        lam_error *err);

/* steps.c */
bool lam_network_start(lam_stage *stage, lam_error *err);
/* Runs the batch of the next step forward and back, and changes no weight. */
bool lam_network_prime(lam_network *network, lam_error *err);
bool lam_network_step(lam_stage *stage, lam_error *err);
bool lam_network_finish(lam_stage *stage, lam_error *err);

/* probe.c: hands the latest sample to the layers that keep one in their blocks. */
bool lam_network_observe(lam_network *network, lam_error *err);

#endif
