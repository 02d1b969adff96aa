#include "layers/network/training/settings.h"

#include <math.h>

enum { MAX_STEPS = 1000000000, MAX_EPOCHS = 1000000, MAX_BATCH = 65536 };

static uint64_t read_count(lam_node *train, const char *key, int64_t fallback, int64_t least)
{
    return (uint64_t)lam_key_int(train, key, fallback, least, MAX_STEPS);
}

static void read_length(lam_network_settings *settings, lam_node *train, bool has_rows)
{
    lam_node *epochs = lam_key_find(train, "epochs");
    if (!epochs)
        settings->steps = read_count(train, "steps", 1000, 1);
    else if (lam_key_find(train, "steps") || !has_rows)
        lam_node_reject(epochs, has_rows ? "both 'epochs' and 'steps' are given; keep one"
                                         : "tiles are cut at random, so there are no epochs; "
                                           "give 'steps' instead");
    else
        settings->epochs = (uint64_t)lam_node_int(epochs, 1, MAX_EPOCHS);
    settings->batch = (uint32_t)lam_key_int(train, "batch", 32, 1, MAX_BATCH);
}

static void read_loss(lam_network_settings *settings, lam_node *train, lam_goal goal)
{
    static const char *const losses[] = {"mse", "l1", "cross_entropy", NULL};
    lam_loss_kind usual = goal == LAM_GOAL_LABELS ? LAM_LOSS_CROSS_ENTROPY : LAM_LOSS_MSE;
    settings->loss = (lam_loss_kind)lam_key_choice(train, "loss", losses, (int)usual);
    if (settings->loss == LAM_LOSS_CROSS_ENTROPY && goal != LAM_GOAL_LABELS)
        lam_node_reject(lam_key_find(train, "loss"),
                        "cross_entropy compares classes, but the targets are %s; use mse or l1",
                        goal == LAM_GOAL_PICTURES ? "pictures" : "numbers");
    settings->error_limit = (float)lam_key_number(train, "error_clamp", 0, 0, 1e30);
}

static void read_rate(lam_network_settings *settings, lam_node *train)
{
    static const char *const rules[] = {"sgd", "adam", NULL};
    static const char *const schedules[] = {"constant", "cosine", "plateau", "reduce_on_plateau",
                                            NULL};
    settings->rule = (lam_rule)lam_key_choice(train, "optimizer", rules, LAM_RULE_ADAM);
    settings->rate = lam_key_number(train, "rate", 0.001, 0, 1e30);
    settings->momentum = lam_key_number(train, "momentum", 0.9, 0, 0.9999);
    settings->weight_decay = lam_key_number(train, "weight_decay", 0, 0, 1000);
    int schedule = lam_key_choice(train, "schedule", schedules, LAM_SCHEDULE_CONSTANT);
    settings->schedule =
        schedule > LAM_SCHEDULE_PLATEAU ? LAM_SCHEDULE_PLATEAU : (lam_schedule)schedule;
    settings->warmup = read_count(train, "warmup", 0, 0);
    settings->plateau_factor = lam_key_number(train, "plateau_factor", 0.5, 0.001, 1);
    settings->plateau_patience = read_count(train, "plateau_patience", 2, 1);
}

static void read_validation(lam_network_settings *settings, lam_node *train, bool has_validation)
{
    static const char *const kept[] = {"last", "best", NULL};
    settings->report_every = read_count(train, "report_every", 0, 0);
    settings->validate_every = read_count(train, "validate_every", 0, 0);
    settings->patience = read_count(train, "patience", 0, 0);
    settings->keeps_best = lam_key_choice(train, "keep", kept, 1) && has_validation;
    if (settings->patience > 0 && !has_validation)
        lam_node_reject(lam_key_find(train, "patience"),
                        "stopping early needs held-out data; add 'split: 0.1' or 'validation' "
                        "under 'data'");
}

lam_network_settings lam_network_settings_read(lam_node *train, lam_goal goal, bool has_validation)
{
    static const char *const storages[] = {"float32", "float16", NULL};
    static const char *const precisions[] = {"auto", "exact", NULL};
    lam_network_settings settings = {0};
    read_length(&settings, train, goal != LAM_GOAL_PICTURES);
    read_loss(&settings, train, goal);
    read_rate(&settings, train);
    read_validation(&settings, train, has_validation);
    settings.half = lam_key_choice(train, "storage", storages, 0);
    settings.exact = lam_key_choice(train, "precision", precisions, 0);
    return settings;
}

double lam_network_rate(const lam_network_settings *settings, uint64_t step, uint64_t total,
                        uint64_t cuts)
{
    double rate = settings->rate;
    if (step < settings->warmup)
        rate *= (double)(step + 1) / (double)settings->warmup;
    if (settings->schedule == LAM_SCHEDULE_COSINE)
        rate *= (1 + cos(M_PI * (double)step / (double)total)) / 2;
    if (settings->schedule == LAM_SCHEDULE_PLATEAU)
        rate *= pow(settings->plateau_factor, (double)cuts);
    return rate;
}
