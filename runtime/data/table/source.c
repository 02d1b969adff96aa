#include "data/table/source.h"

#include <string.h>

#include "data/table/selection.h"

const char *const lam_normalize_names[] = {"none", "zscore", "minmax", "unit", NULL};

static lam_node *read_list(lam_node *section, const char *key, const char *(*read)(lam_node *))
{
    lam_node *node = lam_key_find(section, key);
    if (lam_node_kind_of(node) == LAM_MAPPING)
        lam_node_text(node);
    for (size_t i = 0; i < lam_node_count(node); i++)
        read(lam_node_at(node, i));
    return node;
}

static lam_node *read_column(lam_node *section, const char *key)
{
    lam_node *node = lam_key_find(section, key);
    lam_node_text(node);
    return node;
}

unsigned lam_source_date_kinds(const lam_source *source, size_t entry)
{
    if (lam_node_kind_of(source->dates) != LAM_MAPPING)
        return 1U << LAM_VARIABLE_DATE;
    lam_node *parts = lam_node_at(source->dates, entry);
    if (lam_node_count(parts) == 0 || lam_node_kind_of(parts) == LAM_MAPPING)
        lam_node_reject(parts ? parts : source->dates,
                        "a column of dates needs a list of what to use; give some of [time, day, "
                        "week, year]");
    unsigned kinds = 0;
    for (size_t i = 0; i < lam_node_count(parts); i++)
        kinds |= 1U << LAM_VARIABLE_DATE
                    << lam_node_choice(lam_node_at(parts, i),
                                       lam_variable_kind_names + LAM_VARIABLE_DATE);
    return kinds;
}

static void read_column_keys(lam_node *section, lam_source *source)
{
    source->label = read_column(section, "label");
    source->names = read_column(section, "names");
    source->ignore = read_list(section, "ignore", lam_node_text);
    source->columns = read_list(section, "columns", lam_node_text);
    source->color_by = read_list(section, "color_by", lam_node_text);
    source->categories = read_list(section, "categories", lam_node_text);
    source->dates = lam_key_find(section, "dates");
    if (lam_node_kind_of(source->dates) != LAM_MAPPING)
        read_list(section, "dates", lam_node_text);
    for (size_t i = 0; i < lam_node_count(source->dates); i++)
        lam_source_date_kinds(source, i);
    source->row_weights = read_column(section, "row_weights");
    source->target = read_column(section, "target");
    source->only_measurements = lam_key_find(section, "only_measurements") &&
                                lam_key_bool(section, "only_measurements", false);
}

lam_source lam_source_read(lam_node *section)
{
    lam_source source = {.section = section};
    source.train = read_list(section, "train", lam_node_path);
    source.labels = read_list(section, "labels", lam_node_path);
    source.rows_per_file = (uint64_t)lam_key_int(section, "rows_per_file", 0, 1, LAM_MAX_ROWS);
    read_column_keys(section, &source);

    if (!lam_key_find(section, "transform"))
        lam_key_put(section, "transform", "none");
    source.transform = lam_key_find(section, "transform");
    source.normalize =
        lam_key_choice(section, "normalize", lam_normalize_names, LAM_NORMALIZE_NONE);
    source.weights = lam_key_find(section, "weights");
    lam_scaling_keys_check(&source);
    source.options = lam_read_options_read(section);
    return source;
}

bool lam_source_check_for_rows(const lam_source *source, lam_error *err)
{
    /* `auto` finds no text among numbers, and `none` asks for nothing. */
    const char *word =
        lam_node_kind_of(source->categories) == LAM_SCALAR ? lam_node_text(source->categories) : "";
    const bool has_categories = lam_node_count(source->categories) > 0 &&
                                strcmp(word, "auto") != 0 && strcmp(word, "none") != 0;
    if (has_categories || lam_node_count(source->dates) > 0)
        return lam_fail_at(
            err, LAM_E_INPUT, lam_node_place(has_categories ? source->categories : source->dates),
            "rows in memory are features already; give a frame or a file, or remove data.%s",
            has_categories ? "categories" : "dates");
    return !source->row_weights ||
           lam_fail_at(err, LAM_E_INPUT, lam_node_place(source->row_weights),
                       "rows in memory have no column of weights; give them as the option "
                       "`row_weights`, and remove this key");
}
