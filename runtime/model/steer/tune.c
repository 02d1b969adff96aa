/* Parameters that can be changed between steps. The config keeps the values that the run began
 * with, so that it still resumes; the stage's facts keep the new ones. */
#include <string.h>

#include "base/memory.h"
#include "base/number.h"
#include "model/report.h"
#include "model/run.h"
#include "support/suggest.h"

void lam_tunables_add(lam_tunables *list, const char *owner, const char *path, lam_tunable tunable)
{
    lam_error ignored;
    lg_text name = lg_text_over(tunable.name, sizeof tunable.name);
    lg_text_add(&name, "%s.%s", owner, path);
    if (lam_reserve(&list->items, &list->capacity, list->count + 1, sizeof tunable, &ignored))
        list->items[list->count++] = tunable;
    else
        list->has_failed = true;
}

bool lam_model_list_tunables(lam_model *model, lam_tunables *list, lam_error *err)
{
    *list = (lam_tunables){0};
    model->stage->family->steering->list_tunables(model->stage, list);
    return !list->has_failed || lam_fail_memory(err);
}

char *lam_model_parameters(lam_model *model, lam_error *err)
{
    lam_tunables list;
    json_t *report = lam_model_list_tunables(model, &list, err) ? json_array() : NULL;
    for (size_t i = 0; i < list.count; i++) {
        const lam_tunable *item = &list.items[i];
        lam_json_append(&report, json_pack("{s:s, s:f, s:f}", "name", item->name, "value",
                                           item->values[0], "last", item->values[item->count - 1]));
    }
    free(list.items);
    return lam_report(report, err);
}

static bool admits(const lam_tunable *tunable, double value)
{
    return value >= tunable->least && value <= tunable->most;
}

static void set(const lam_tunable *tunable, double value)
{
    for (uint32_t i = 0; i < tunable->count; i++)
        tunable->values[i] = value;
}

static const lam_tunable *find_tunable(const lam_tunables *list, const char *name, lam_error *err)
{
    char names[1024];
    lg_text all = lg_text_over(names, sizeof names);
    lg_suggestion nearest = {.wanted = name};
    for (size_t i = 0; i < list->count; i++) {
        if (strcmp(list->items[i].name, name) == 0)
            return &list->items[i];
        lg_suggest(&nearest, list->items[i].name);
        lg_text_add(&all, "%s%s", i ? ", " : "", list->items[i].name);
    }
    if (nearest.best)
        lam_fail(err, LAM_E_INPUT, "'%s' is no parameter that can change now; did you mean '%s'?",
                 name, nearest.best);
    else
        lam_fail(err, LAM_E_INPUT, "'%s' is no parameter that can change now; there are %s", name,
                 list->count ? names : "none");
    return NULL;
}

static bool tune(lam_model *model, const lam_tunable *tunable, double value, lam_error *err)
{
    json_t *facts = model->stage->facts;
    if (!admits(tunable, value))
        return lam_fail(err, LAM_E_INPUT, "%s cannot be %s; give a number from %s to %s",
                        tunable->name, lam_number_format(value, 9).text,
                        lam_number_format(tunable->least, 9).text,
                        lam_number_format(tunable->most, 9).text);
    if (!lam_model_begin_change(model, err))
        return false;
    set(tunable, value);
    if (!json_is_object(json_object_get(facts, "tuned")))
        lam_model_put(model, facts, "tuned", json_object());
    lam_model_put(model, json_object_get(facts, "tuned"), tunable->name, json_real(value));
    return lam_model_end_change(model, "set", tunable->name, lam_number_format(value, 9).text, err);
}

bool lam_model_tune(lam_model *model, const char *name, double value, lam_error *err)
{
    lam_tunables list;
    const lam_tunable *tunable =
        lam_model_list_tunables(model, &list, err) ? find_tunable(&list, name, err) : NULL;
    const bool ok = tunable && tune(model, tunable, value, err);
    free(list.items);
    return ok;
}

bool lam_model_retune(lam_model *model, lam_error *err)
{
    lam_tunables list = {0};
    for (size_t i = 0; i < model->stage_count; i++) {
        lam_stage *stage = model->stages[i];
        const json_t *tuned = json_object_get(stage->facts, "tuned");
        list.count = 0;
        if (tuned)
            stage->family->steering->list_tunables(stage, &list);
        for (size_t j = 0; j < list.count; j++) {
            const json_t *value = json_object_get(tuned, list.items[j].name);
            if (json_is_number(value) && admits(&list.items[j], json_number_value(value)))
                set(&list.items[j], json_number_value(value));
        }
    }
    free(list.items);
    return !list.has_failed || lam_fail_memory(err);
}
