#include "data/table/labels.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"
#include "data/formats/reader.h"
#include "data/table/selection.h"

static const struct {
    const char *data, *labels;
} name_parts[] = {{".lrn", ".cls"},
                  {".LRN", ".CLS"},
                  {"images-idx3", "labels-idx1"},
                  {"images.idx3", "labels.idx1"}};

enum { ESOM_NAME_PARTS = 2 };

bool lam_labels_find_beside(const lam_strings *files, bool includes_idx, lam_strings *label_files,
                            lam_error *err)
{
    bool ok = true;
    for (size_t file = 0; ok && file < files->count && label_files->count == file; file++) {
        const char *path = lam_strings_at(files, file);
        for (size_t i = 0; i < (includes_idx ? LAM_COUNT(name_parts) : ESOM_NAME_PARTS); i++) {
            const char *part = strstr(lam_path_name(path), name_parts[i].data);
            if (!part)
                continue;
            char *beside = lam_format(err, "%.*s%s%s", (int)(part - path), path,
                                      name_parts[i].labels, part + strlen(name_parts[i].data));
            ok = beside && (access(beside, F_OK) != 0 || lam_strings_add(label_files, beside, err));
            free(beside);
            break;
        }
    }
    if (label_files->count < files->count)
        lam_strings_clear(label_files);
    return ok;
}

/* The contents of one file of labels. */
typedef struct label_list {
    const char *path;
    lam_strings texts;   /* "" for a missing label */
    lam_dictionary keys; /* one per text if the file has them, as .cls files do */
    char *name;
    bool may_start_with_name; /* a lone column of text does not show whether it has a header */
} label_list;

static bool find_label_column(lam_reader *reader, lam_node *node, uint32_t *column, lam_error *err)
{
    lam_columns *columns = &reader->columns;
    if (node && !lam_is_auto(node, columns))
        return lam_column_of_node(columns, node, reader->path, column, err);
    *column = lam_columns_find_role(columns, LAM_COLUMN_LABEL);
    if (*column != LAM_NOT_FOUND)
        return true;
    *column = columns->count - 1;
    return columns->count == 1 ||
           (columns->count == 2 && columns->roles[0] == LAM_COLUMN_ROW_NAME) ||
           lam_fail_in(err, LAM_E_INPUT, reader->path,
                       "this file of labels has %u columns; name the one to use in data.label",
                       columns->count);
}

static bool add_key(lam_reader *reader, label_list *list, lam_error *err)
{
    const char *key = reader->splitter.cells[0];
    uint32_t index = 0;
    return lam_dictionary_add(&list->keys, key, &index, err) &&
           (index + 1 == list->texts.count ||
            lam_fail_at(err, LAM_E_INPUT, lam_lines_place(&reader->lines, NULL),
                        "the key '%.60s' has a class already; remove one of the two", key));
}

static bool read_list(lam_reader *reader, lam_node *node, label_list *list, lam_error *err)
{
    uint32_t column = 0;
    if (!find_label_column(reader, node, &column, err))
        return false;
    bool is_named = lam_columns_is_named(&reader->columns);
    list->may_start_with_name = !is_named && !reader->numbers;
    list->name =
        lam_format(err, "%s", is_named ? lam_columns_name(&reader->columns, column) : "label");
    while (list->name && lam_reader_next(reader, err)) {
        if (reader->is_finished)
            return true;
        const char *text = lam_reader_text(reader, column);
        if (!lam_strings_add(&list->texts, text ? text : "", err) ||
            (reader->format == &lam_cls_format && !add_key(reader, list, err)))
            return false;
    }
    return false;
}

static bool open_list(const lam_label_files *files, label_list *list, lam_error *err)
{
    bool is_named = files->column && !lam_node_is_number(files->column) &&
                    strcmp(lam_node_text(files->column), "auto") != 0;
    lam_read_options options = {.encoding = files->encoding,
                                .header = is_named ? LAM_HEADER_PRESENT : LAM_HEADER_AUTO};
    lam_reader_desc desc = {.options = &options,
                            .listener = files->listener,
                            .extent = &(lam_extent){0},
                            .holds_labels = true};
    lam_reader *reader = NULL;
    bool ok = lam_reader_open(list->path, &desc, &reader, err) &&
              read_list(reader, files->column, list, err);
    lam_reader_close(&reader);
    return ok;
}

static bool category_at(const label_list *list, size_t index, lam_category_builder *labels,
                        uint32_t *category, lam_error *err)
{
    const char *text = index < list->texts.count ? lam_strings_at(&list->texts, index) : "";
    return lam_category_of(labels, *text ? text : NULL, category, err);
}

/* Labels the rows of one file, whose first label is at `offset` in the list. */
static bool label_file(const label_list *list, size_t offset, size_t file, const lam_table *table,
                       lam_category_builder *labels, lam_error *err)
{
    bool is_keyed = list->keys.words.count > 0 && table->row_names.count > 0;
    uint64_t file_start = file > 0 ? table->file_ends[file - 1] : 0;
    while (labels->rows < table->rows && table->first_row + labels->rows < table->file_ends[file]) {
        size_t row = labels->rows;
        size_t index = offset + (table->file_rows ? table->file_rows[row]
                                                  : table->first_row + row - file_start);
        if (is_keyed)
            index = lam_dictionary_find(&list->keys, lam_strings_at(&table->row_names, row));
        uint32_t category = 0;
        if (!category_at(list, index, labels, &category, err) ||
            !lam_category_add_row(labels, category, err))
            return false;
    }
    return true;
}

static bool label_files(const label_list *list, const uint64_t *stored_rows, size_t first,
                        size_t end, const lam_table *table, lam_category_builder *labels,
                        lam_error *err)
{
    uint64_t rows = 0;
    for (size_t file = first; file < end; file++)
        rows += stored_rows[file];
    size_t offset = list->may_start_with_name && list->texts.count == rows + 1;
    bool is_keyed = list->keys.words.count > 0 && table->row_names.count > 0;
    if (list->texts.count - offset != rows && !is_keyed)
        return lam_fail_in(err, LAM_E_INPUT, list->path,
                           "the file has %zu labels for %" PRIu64 " rows; give one label for each "
                           "row, writing NA where there is none",
                           list->texts.count, rows);
    /* Every share learns every name, so that all number them alike. */
    for (size_t index = offset; index < list->texts.count; index++)
        if (!category_at(list, index, labels, &(uint32_t){0}, err))
            return false;
    for (size_t file = first; file < end; offset += stored_rows[file++])
        if (!label_file(list, offset, file, table, labels, err))
            return false;
    return true;
}

bool lam_labels_from_files(const lam_label_files *files, lam_table *table,
                           lam_category_builder *labels, lam_error *err)
{
    size_t count = files->paths->count;
    if (count != 1 && count != table->files.count)
        return lam_fail(err, LAM_E_INPUT,
                        "there are %zu files of labels for %zu files of data; give "
                        "data.labels one for each, or one for all",
                        count, table->files.count);
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++) {
        label_list list = {.path = lam_strings_at(files->paths, i)};
        ok = open_list(files, &list, err) &&
             label_files(&list, files->stored_rows, i, count == 1 ? table->files.count : i + 1,
                         table, labels, err);
        free(table->label_name);
        table->label_name = list.name;
        lam_strings_free(&list.texts);
        lam_dictionary_free(&list.keys);
    }
    return ok;
}

static bool add_folder_name(const char *path, lam_strings *names, lam_error *err)
{
    const char *end = lam_path_name(path);
    while (end > path && end[-1] == '/')
        end--;
    const char *start = end;
    while (start > path && start[-1] != '/')
        start--;
    bool is_text = lam_is_utf8(start, (size_t)(end - start));
    return lam_strings_add_span(names, start, is_text ? (size_t)(end - start) : 0, err);
}

bool lam_labels_from_folders(lam_table *table, lam_category_builder *labels, lam_error *err)
{
    label_list list = {0};
    bool ok = true;
    bool are_labels = false;
    for (size_t file = 0; ok && file < table->files.count; file++) {
        ok = add_folder_name(lam_strings_at(&table->files, file), &list.texts, err);
        const char *name = ok ? lam_strings_at(&list.texts, file) : NULL;
        are_labels |= ok && (strcmp(name, lam_strings_at(&list.texts, 0)) != 0 ||
                             lam_dictionary_find(&labels->names, name) != LAM_NOT_FOUND);
    }
    for (size_t file = 0; ok && are_labels && file < table->files.count; file++) {
        uint32_t category = 0;
        ok = category_at(&list, file, labels, &category, err);
        while (ok && labels->rows < table->rows &&
               table->first_row + labels->rows < table->file_ends[file])
            ok = lam_category_add_row(labels, category, err);
    }
    lam_strings_free(&list.texts);
    return ok && (!are_labels || (table->label_name = lam_format(err, "folder")));
}
