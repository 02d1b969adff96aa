/* The keys of a network's `train:` section. */
#ifndef LAM_LAYERS_NETWORK_TRAINING_SETTINGS_H
#define LAM_LAYERS_NETWORK_TRAINING_SETTINGS_H

#include "config/config.h"

typedef enum lam_rule { LAM_RULE_SGD, LAM_RULE_ADAM } lam_rule;
typedef enum lam_loss_kind { LAM_LOSS_MSE, LAM_LOSS_L1, LAM_LOSS_CROSS_ENTROPY } lam_loss_kind;

/* What a network learns to give. */
typedef enum lam_goal { LAM_GOAL_LABELS, LAM_GOAL_NUMBERS, LAM_GOAL_PICTURES } lam_goal;

typedef enum lam_schedule {
    LAM_SCHEDULE_CONSTANT,
    LAM_SCHEDULE_COSINE,
    LAM_SCHEDULE_PLATEAU
} lam_schedule;

typedef struct lam_network_settings {
    uint64_t steps, epochs; /* one of them is 0 */
    uint32_t batch;
    lam_loss_kind loss;
    float error_limit;
    bool half, exact;

    lam_rule rule;
    double momentum, weight_decay;

    double rate;
    lam_schedule schedule;
    uint64_t warmup;
    double plateau_factor;
    uint64_t plateau_patience;

    uint64_t report_every, validate_every; /* 0: a share of the run */
    uint64_t patience;                     /* 0: never stops early */
    bool keeps_best;
} lam_network_settings;

/* Mistakes stick to the config. */
lam_network_settings lam_network_settings_read(lam_node *train, lam_goal goal, bool has_validation);

/* The rate of step number `step`, from 0, of `total`, after `cuts` plateaus. */
double lam_network_rate(const lam_network_settings *settings, uint64_t step, uint64_t total,
                        uint64_t cuts);

#endif
