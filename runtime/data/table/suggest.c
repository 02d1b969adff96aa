/* The `data:` section for files that come without a config. */
#include "data/table/source.h"

#include "data/formats/fcs/fcs.h"
#include "data/formats/pictures/picture.h"
#include "data/formats/reader.h"
#include "data/table/files.h"
#include "data/table/labels.h"
#include "data/table/purposes.h"

static const char table_keys[] = ", categories: auto, only_measurements: true, normalize: zscore";

static void add_column(lg_text *yaml, const char *key, lam_columns *columns, uint32_t column)
{
    if (column == LAM_NOT_FOUND)
        return;
    lg_text_add(yaml, ", %s: ", key);
    if (lam_columns_is_named(columns))
        lg_text_quote(yaml, lam_columns_name(columns, column));
    else
        lg_text_add(yaml, "%u", column + 1);
}

static void add_table_keys(lg_text *yaml, lam_columns *columns)
{
    const uint32_t label = lam_purposes_label(columns),
                   identifier = lam_columns_find(columns, "id");
    add_column(yaml, "label", columns, label);
    if (columns->count > 1 && identifier != LAM_NOT_FOUND && identifier != label)
        add_column(yaml, "names", columns, identifier);
    lg_text_add(yaml, "%s", table_keys);
}

/* A small or crowded libsvm file is an ordinary table, whose columns have units of their own. */
static bool is_bag_of_features(const lam_reader *reader)
{
    enum { MIN_FEATURES = 256, MIN_CELLS_PER_ENTRY = 10 };
    const lam_columns *columns = &reader->columns;
    if (reader->format != &lam_libsvm_format)
        return reader->format->is_sparse;
    return columns->count > MIN_FEATURES &&
           reader->entry_count * MIN_CELLS_PER_ENTRY < columns->rows * columns->count;
}

static void add_paths(lg_text *yaml, const char *const *patterns, size_t count)
{
    lg_text_add(yaml, "%s", count > 1 ? "[" : "");
    for (size_t i = 0; i < count; i++) {
        lg_text_add(yaml, "%s", i > 0 ? ", " : "");
        lg_text_quote(yaml, patterns[i]);
    }
    lg_text_add(yaml, "%s", count > 1 ? "]" : "");
}

static bool add_keys(lg_text *yaml, const lam_strings *files, const lam_frame *frame,
                     lam_error *err)
{
    lam_reader_desc desc = {
        .options = &(lam_read_options){0}, .extent = &(lam_extent){0}, .frame = frame};
    lam_reader *reader = NULL;
    lam_strings labels = {0};
    /* A file that cannot be read yet may be once a key is overridden; loading says what is wrong.
     */
    lam_error problem;
    bool is_open = lam_reader_open(lam_strings_at(files, 0), &desc, &reader, &problem);
    bool ok = is_open || problem.code != LAM_E_MEMORY || lam_fail_memory(err);
    if (!is_open) {
        if (!lam_is_picture_path(lam_strings_at(files, 0)) &&
            !lam_is_matrix_path(lam_strings_at(files, 0)))
            lg_text_add(yaml, ", label: auto%s", table_keys);
    } else if (is_bag_of_features(reader)) {
        lg_text_add(yaml, ", normalize: none");
    } else if (reader->format == &lam_fcs_format) {
        lg_text_add(yaml, ", only_measurements: true");
        lam_fcs_suggest(reader, yaml);
    } else if (!lam_shape_is_picture(reader->columns.shape)) {
        ok = lam_purposes_find(reader, lam_strings_at(files, 0), false, err);
        add_table_keys(yaml, &reader->columns);
    } else if (files->count == 1) {
        ok = lam_labels_find_beside(files, true, &labels, err);
    }
    if (labels.count > 0) {
        lg_text_add(yaml, ", labels: ");
        lg_text_quote(yaml, lam_strings_at(&labels, 0));
    }
    lam_strings_free(&labels);
    lam_reader_close(&reader);
    return ok;
}

static char *suggest(const char *const *patterns, size_t count, const lam_frame *frame,
                     lam_error *err)
{
    lam_strings files = {0};
    lg_text yaml = {0};
    lg_text_add(&yaml, "{train: %s", frame ? "null" : "");
    add_paths(&yaml, patterns, count);
    bool ok = (frame ? lam_strings_add(&files, LAM_FRAME_PATH, err)
                     : lam_data_files_find(patterns, count, &files, err)) &&
              add_keys(&yaml, &files, frame, err);
    lg_text_add(&yaml, "}");
    lam_strings_free(&files);
    if (ok && !yaml.failed)
        return lg_text_take(&yaml);
    if (ok)
        (void)lam_fail_memory(err);
    lg_text_release(&yaml);
    return NULL;
}

char *lam_source_suggest(const char *const *patterns, size_t count, lam_error *err)
{
    return suggest(patterns, count, NULL, err);
}

char *lam_source_suggest_frame(const lam_frame *frame, lam_error *err)
{
    return suggest(NULL, 0, frame, err);
}
