/* What `lamina data` shows. */
#include "data/table/load.h"

#include "base/memory.h"
#include "data/io/json.h"

static json_t *real_or_null(bool is_known, double value)
{
    return is_known ? json_real(value) : json_null();
}

static json_t *describe_features(const lam_table *table)
{
    json_t *features = json_array();
    for (uint32_t feature = 0; feature < table->features; feature++) {
        const lam_summary *summary = &table->summaries[feature];
        bool has_values = summary->missing < table->total_rows;
        lam_json_append(&features, json_pack("{s:s, s:o, s:I, s:o, s:o, s:o}", "name",
                                             lam_strings_at(&table->feature_names, feature), "mean",
                                             real_or_null(has_values, summary->mean), "missing",
                                             (json_int_t)summary->missing, "deviation",
                                             real_or_null(has_values, summary->deviation), "min",
                                             real_or_null(has_values, summary->least), "max",
                                             real_or_null(has_values, summary->most)));
    }
    return features;
}

static json_t *describe_labels(const lam_table *table, lam_error *err)
{
    const lam_categories *labels = &table->labels;
    json_int_t *counts = lam_alloc(labels->names.count, sizeof *counts, err);
    if (!counts)
        return NULL;
    for (uint64_t row = 0; labels->of_row && row < table->rows; row++)
        if (labels->of_row[row] != LAM_NO_CATEGORY)
            counts[labels->of_row[row]]++;
    json_t *list = json_array();
    for (size_t i = 0; i < labels->names.count; i++)
        lam_json_append(&list, json_pack("{s:s, s:I}", "name", lam_strings_at(&labels->names, i),
                                         "rows", counts[i]));
    free(counts);
    return list;
}

static json_t *describe_use(const char *name, const char *use, const char *detail)
{
    return json_pack("{s:s, s:s, s:s}", "name", name, "use", use, "detail", detail);
}

static void add_detail(lg_text *detail, const lam_table *table, const lam_variable *variable)
{
    for (size_t i = 0; i < variable->values.count; i++)
        lg_text_add(detail, "%s%s", i > 0 ? ", " : "", lam_strings_at(&variable->values, i));
    if (variable->kind >= LAM_VARIABLE_DATE)
        lg_text_add(detail, "%s%s", detail->length > 0 ? ", " : "",
                    lam_variable_kind_names[variable->kind]);
    const lam_summary *days = &table->summaries[variable->first];
    lam_date_text first, last;
    if (variable->kind == LAM_VARIABLE_DATE)
        lg_text_add(
            detail, " (%s to %s)",
            lam_variable_text(variable, variable->origin + days->least * LAM_DAY_SECONDS, &first),
            lam_variable_text(variable, variable->origin + days->most * LAM_DAY_SECONDS, &last));
}

/* All but the columns of numbers, which are the features of the same names. */
static json_t *describe_other_columns(const lam_table *table, const lam_recipe *recipe)
{
    json_t *list = json_array();
    lg_text detail = {0};
    for (uint32_t i = 0; i < recipe->encoded_count; i++) {
        const lam_variable *variable = &recipe->encoded[i];
        const uint32_t end = variable->first + variable->count;
        add_detail(&detail, table, variable);
        if (end < recipe->features && !lam_feature_starts_column(recipe, end))
            continue;
        const char *use = variable->kind == LAM_VARIABLE_CATEGORY ? "categories" : "dates";
        lam_json_append(&list,
                        detail.failed ? NULL : describe_use(variable->column, use, detail.data));
        lg_text_release(&detail);
    }
    if (table->label_name)
        lam_json_append(&list, describe_use(table->label_name, "label", ""));
    const char *target = recipe->target_column ? recipe->target_column : recipe->label_name;
    if (recipe->target_count > 0 && target)
        lam_json_append(&list, describe_use(target, "target", ""));
    if (recipe->weights_column)
        lam_json_append(&list, describe_use(recipe->weights_column, "weights", ""));
    for (size_t i = 0; i < table->ignored.count; i++)
        lam_json_append(&list, describe_use(lam_strings_at(&table->ignored, i), "left out",
                                            lam_strings_at(&table->ignored_for, i)));
    return list;
}

static json_t *describe_files(const lam_table *table)
{
    json_t *files = json_array();
    for (size_t file = 0; file < table->files.count; file++) {
        uint64_t rows = table->file_ends[file] - (file > 0 ? table->file_ends[file - 1] : 0);
        lam_json_append(&files, json_pack("{s:o, s:I}", "path",
                                          lam_json_text(lam_strings_at(&table->files, file)),
                                          "rows", (json_int_t)rows));
    }
    return files;
}

json_t *lam_source_describe(const lam_source *source, const lam_load_desc *desc, lam_error *err)
{
    lam_source as_stored = *source;
    as_stored.transform = as_stored.weights = NULL;
    as_stored.normalize = LAM_NORMALIZE_NONE;
    as_stored.options.linearize = as_stored.options.compensate = false;
    lam_table *table = NULL;
    lam_recipe *recipe = NULL;
    lam_load_desc any_storage = desc ? *desc : (lam_load_desc){0};
    any_storage.takes_sparse = true;
    if (!lam_load_source(&as_stored, &any_storage, &table, &recipe, err))
        return NULL;
    json_t *json =
        json_pack("{s:I, s:s?, s:o, s:o, s:o, s:I, s:[iii], s:o, s:o, s:f}", "rows",
                  (json_int_t)table->total_rows, "label", table->label_name, "labels",
                  describe_labels(table, err), "ignored", lam_json_from_strings(&table->ignored),
                  "features", describe_features(table), "missing", (json_int_t)table->missing,
                  "shape", (int)table->shape.height, (int)table->shape.width,
                  (int)table->shape.channels, "files", describe_files(table), "other_columns",
                  describe_other_columns(table, recipe), "weight", table->total_weight);
    if (!json)
        (void)lam_fail_memory(err);
    lam_table_destroy(&table);
    lam_recipe_destroy(&recipe);
    return json;
}
