/* What trainers note down: the history, the metrics and the facts. */
#include <math.h>

#include "model/run.h"

enum { MAX_HISTORY_ENTRIES = 100000 };

/* The history is part of every checkpoint, so a very long one loses every second entry. */
static void thin_history(json_t *history)
{
    const size_t kept = json_array_size(history) / 2;
    for (size_t i = 0; i < kept; i++)
        json_array_set(history, i, json_array_get(history, 2 * i));
    while (json_array_size(history) > kept)
        json_array_remove(history, json_array_size(history) - 1);
}

void lam_model_record(lam_model *model, const char *name, double value)
{
    lam_progress *progress = &model->progress;
    json_t *entry = json_array_get(model->history, json_array_size(model->history) - 1);
    const json_t *place = json_object_get(entry, progress->unit);
    const bool is_new = !place || (uint64_t)json_integer_value(place) != progress->done;
    if (is_new) {
        if (json_array_size(model->history) >= MAX_HISTORY_ENTRIES)
            thin_history(model->history);
        progress->metric = NULL;
        entry = json_pack("{s:I}", progress->unit, (json_int_t)progress->done);
        if (json_array_append_new(model->history, entry) != 0)
            entry = NULL;
    }
    if (json_object_set_new(entry, name, isfinite(value) ? json_real(value) : json_null()) != 0) {
        model->run->lost_record = true;
    } else if (is_new) {
        progress->metric = json_object_iter_key(json_object_iter_at(entry, name));
        progress->value = value;
    }
}

void lam_model_put(lam_model *model, json_t *object, const char *key, json_t *value)
{
    model->run->lost_record |= json_object_set_new(object, key, value) != 0;
}

void lam_model_put_number(lam_model *model, json_t *object, const char *key, double value)
{
    if (isfinite(value))
        lam_model_put(model, object, key, json_real(value));
}
