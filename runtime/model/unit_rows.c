/* The report of the training rows that a unit wins. */
#include "base/memory.h"
#include "model/field.h"
#include "model/report.h"
#include "model/run.h"

typedef struct won_row {
    uint64_t row;
    float distance;
} won_row;

static int compare_rows(const void *first, const void *second)
{
    const won_row *one = first, *other = second;
    if (one->distance != other->distance)
        return one->distance < other->distance ? -1 : 1;
    return (one->row > other->row) - (one->row < other->row);
}

static json_t *describe_row(const lam_table *table, won_row won)
{
    const uint32_t label = table->labels.of_row ? table->labels.of_row[won.row] : LAM_NO_CATEGORY;
    const bool is_named = table->row_names.count == table->rows;
    return json_pack(
        "{s:I, s:f, s:o, s:o}", "row", (json_int_t)won.row, "distance", (double)won.distance,
        "name", is_named ? lam_json_text(lam_strings_at(&table->row_names, won.row)) : json_null(),
        "label",
        label != LAM_NO_CATEGORY ? lam_json_text(lam_strings_at(&table->labels.names, label))
                                 : json_null());
}

static char *report_rows(const lam_table *table, const lam_match *matches, uint32_t unit,
                         uint64_t most, lam_error *err)
{
    uint64_t count = 0;
    for (uint64_t row = 0; row < table->rows; row++)
        count += matches[row].unit == unit;
    won_row *won = lam_alloc(count, sizeof *won, err);
    if (!won)
        return NULL;
    for (uint64_t row = 0, next = 0; row < table->rows; row++)
        if (matches[row].unit == unit)
            won[next++] = (won_row){row, matches[row].distance};
    qsort(won, count, sizeof *won, compare_rows);
    json_t *rows = json_array();
    for (uint64_t i = 0; i < LAM_MIN(count, most); i++)
        lam_json_append(&rows, describe_row(table, won[i]));
    free(won);
    return lam_report(json_pack("{s:I, s:o}", "count", (json_int_t)count, "rows", rows), err);
}

char *lam_model_unit_rows(lam_model *model, const char *layer, uint32_t unit, uint64_t most,
                          lam_error *err)
{
    lam_layer *found = NULL;
    if (!lam_model_get_ready(model, NULL, NULL, err) ||
        !lam_layer_find(model, layer, &found, err) || !lam_stage_require_begun(found->stage, err))
        return NULL;
    lam_stage *stage = found->stage;
    if (!stage->family->trainer->match) {
        lam_fail(err, LAM_E_INPUT, "the neurons of '%s' win no rows; only a map's units do", layer);
        return NULL;
    }
    lam_match *matches = lam_model_recall_table(model, err)
                             ? lam_alloc(model->table->rows, sizeof *matches, err)
                             : NULL;
    char *report = matches && stage->family->trainer->match(stage, model->table, matches, err)
                       ? report_rows(model->table, matches, unit, most, err)
                       : NULL;
    free(matches);
    return report;
}
