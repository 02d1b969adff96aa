/* The report of `lamina data`. */
#include "config/stored.h"
#include "model/report.h"
#include "model/run.h"

static bool ask_trainer(lam_stage *stage, json_t **report, lam_error *err)
{
    const lam_trainer *trainer = stage->family->trainer;
    return !trainer->describe_data || trainer->describe_data(stage, report, err);
}

/* A config with layers is checked whole; one without may hold a `data` section alone. */
static json_t *describe_source(lam_model *model, const lam_frame *frame, lam_error *err)
{
    lam_node *root = lam_config_root(model->config), *data = lam_key_section(root, "data");
    json_t *report = NULL;
    if (!lam_key_find(root, "layers"))
        lam_node_skip(lam_key_find(root, "train"));
    else if (!lam_model_configure(model, err) || !ask_trainer(model->main_stage, &report, err) ||
             report)
        return report;
    if (lam_key_find(data, "pattern")) {
        lam_fail_at(err, LAM_E_INPUT, lam_node_place(lam_key_find(data, "pattern")),
                    "a pattern is drawn, so there is no file to describe; train the config, and "
                    "look at its plots");
        return NULL;
    }
    const lam_source source = lam_source_read(data);
    if (!frame)
        lam_key_require(data, "train", "table.csv");
    const lam_load_desc desc = {.seed = model->seed, .listener = &model->listener, .frame = frame};
    return lam_config_check_all(model->config, err) ? lam_source_describe(&source, &desc, err)
                                                    : NULL;
}

char *lam_describe_data(const lam_config *config, const lam_options *options, lam_error *err)
{
    lam_options own;
    lam_model *model = NULL;
    json_t *report = NULL;
    if (lam_read_sized(options, &own, sizeof own, err) && lam_model_new(&own, &model, err) &&
        lam_config_copy(config, &model->config, err))
        report = describe_source(model, own.frame, err);
    lam_model_destroy(&model);
    return report ? lam_report(report, err) : NULL;
}
