#include "data/table/source.h"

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

lam_source lam_source_read(lam_node *section)
{
    lam_source source = {.section = section};
    source.train = read_list(section, "train", lam_node_path);
    source.labels = read_list(section, "labels", lam_node_path);
    source.rows_per_file = (uint64_t)lam_key_int(section, "rows_per_file", 0, 1, LAM_MAX_ROWS);
    source.label = read_column(section, "label");
    source.names = read_column(section, "names");
    source.ignore = read_list(section, "ignore", lam_node_text);
    source.columns = read_list(section, "columns", lam_node_text);
    source.color_by = read_list(section, "color_by", lam_node_text);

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
