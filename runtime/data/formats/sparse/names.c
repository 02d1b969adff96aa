#include "data/formats/sparse/names.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"

static const char *const feature_words[] = {"features", "genes", "vocabulary", "vocab",
                                            "terms",    "words", NULL};
static const char *const row_words[] = {"barcodes", "cells", "documents", "docs", NULL};
static const char *const endings[] = {".tsv", ".txt", ".tsv.gz", ".txt.gz", "", ".gz"};

static bool is_called(const char *path, const char *const *words)
{
    for (; *words; words++) {
        for (size_t i = 0; i < LAM_COUNT(endings); i++) {
            char ending[32];
            snprintf(ending, sizeof ending, "%s%s", *words, endings[i]);
            if (lam_path_ends_with(path, ending))
                return true;
        }
    }
    return false;
}

bool lam_is_names_path(const char *path)
{
    return is_called(path, feature_words) || is_called(path, row_words);
}

/* A line's first cell, but its second where 10x Genomics has a gene's symbol after its number. */
static bool add_name(lam_strings *names, const char *line, bool may_list_genes, lam_error *err)
{
    const char *second = strchr(line, '\t');
    if (may_list_genes && second && second[1 + strspn(second + 1, "0123456789.")] > '\t')
        line = second + 1;
    line += strspn(line, " ");
    size_t length = strcspn(line, "\t");
    while (length > 0 && line[length - 1] == ' ')
        length--;
    return lam_strings_add_span(names, line, length, err);
}

bool lam_names_read(const char *path, const lam_read_options *options, lam_strings *names,
                    lam_error *err)
{
    const bool may_list_genes = is_called(path, (const char *const[]){"features", "genes", NULL});
    lam_input *input = NULL;
    lam_lines lines = {0};
    bool ok =
        lam_input_open(path, &input, err) && lam_lines_open(&lines, input, options->encoding, err);
    /* Blank lines count, but for those at the end. */
    while (ok && (ok = lam_lines_next_filled(&lines, 0, err)) && lines.text) {
        ok = lines.number <= UINT32_MAX ||
             lam_fail_in(err, LAM_E_LIMIT, path, "the file has too many lines; give one a name");
        while (ok && names->count + 1 < lines.number)
            ok = lam_strings_add(names, "", err);
        ok = ok && add_name(names, lines.text, may_list_genes, err);
    }
    lam_lines_close(&lines);
    lam_input_close(&input);
    return ok;
}

/* Sets *found to the first file PREFIX + JOINT + word + ending that exists, if it is still NULL. */
static bool try_names(const char *path, size_t prefix, const char *joint, const char *const *words,
                      char **found, lam_error *err)
{
    for (; !*found && *words; words++) {
        for (size_t i = 0; !*found && i < LAM_COUNT(endings); i++) {
            char *name =
                lam_format(err, "%.*s%s%s%s", (int)prefix, path, joint, *words, endings[i]);
            if (!name)
                return false;
            if (access(name, F_OK) == 0 && !lam_is_folder(name))
                *found = name;
            else
                free(name);
        }
    }
    return true;
}

/* Beside news.mtx: news.terms, news_terms.txt or terms.txt. Beside a_matrix.mtx: a_genes.tsv. */
static bool find_beside(const char *path, const char *const *words, char **found, lam_error *err)
{
    const size_t folder = (size_t)(lam_path_name(path) - path), word = strlen("matrix");
    const size_t length = strlen(path) - (lam_path_ends_with(path, ".gz") ? strlen(".gz") : 0);
    const char *dot = memrchr(path + folder, '.', length - folder);
    const size_t stem = dot ? (size_t)(dot - path) : length;
    const bool is_matrix =
        stem >= folder + word && strncmp(path + stem - word, "matrix", word) == 0;
    return try_names(path, stem, ".", words, found, err) &&
           try_names(path, stem, "_", words, found, err) &&
           (!is_matrix || try_names(path, stem - word, "", words, found, err)) &&
           try_names(path, folder, "", words, found, err);
}

typedef struct name_file {
    const char *kind; /* "features" or "rows" */
    const char *path; /* NULL if there is none */
    char *found;      /* the path, unless a key gave it */
    lam_strings *names;
} name_file;

static bool open_names(const lam_reader *reader, const char *const *words, name_file *file,
                       lam_error *err)
{
    if (!file->path && !reader->desc.holds_labels &&
        !find_beside(reader->path, words, &file->found, err))
        return false;
    file->path = file->path ? file->path : file->found;
    return !file->path || lam_names_read(file->path, reader->desc.options, file->names, err);
}

/* A file that was only found, and does not fit, may well belong to another matrix. */
static bool check_count(const lam_reader *reader, const name_file *file, uint64_t count,
                        lam_error *err)
{
    if (!file->path)
        return true;
    if (file->names->count == count) {
        if (file->found)
            lam_notify(reader->desc.listener, LAM_NOTE, "the names of the %s come from %s",
                       file->kind, file->path);
        return true;
    }
    char problem[LAM_MESSAGE_SIZE / 2];
    snprintf(problem, sizeof problem, "the file has %zu names, but %s has %" PRIu64 " %s; %s",
             file->names->count, reader->path, count, file->kind,
             file->names->count == count + 1 ? "if its first line is a heading, remove that"
                                             : "give one name a line");
    if (!file->found)
        return lam_fail_in(err, LAM_E_INPUT, file->path, "%s", problem);
    lam_notify(reader->desc.listener, LAM_WARNING, "%s is not used: %s", file->path, problem);
    lam_strings_free(file->names);
    return true;
}

bool lam_names_read_rows(lam_reader *reader, uint64_t rows, lam_error *err)
{
    const name_file file = {"rows", reader->desc.options->row_names, NULL, &reader->row_names};
    return !file.path || (lam_names_read(file.path, reader->desc.options, file.names, err) &&
                          check_count(reader, &file, rows, err));
}

static bool looks_transposed(const uint64_t shape[2], const name_file *features,
                             const name_file *rows)
{
    if (shape[0] == shape[1]) /* only the names of 10x Genomics' files tell */
        return features->found && rows->found && strstr(lam_path_name(rows->found), "barcodes.tsv");
    const size_t count = features->path ? features->names->count : UINT64_MAX;
    if (count == shape[0] || count == shape[1])
        return count == shape[0];
    return rows->path && rows->names->count == shape[1];
}

bool lam_names_find(lam_reader *reader, const uint64_t shape[2], bool *is_transposed,
                    lam_strings *names, lam_error *err)
{
    const lam_read_options *options = reader->desc.options;
    name_file features = {"features", options->feature_names, NULL, names};
    name_file rows = {"rows", options->row_names, NULL, &reader->row_names};
    bool ok = open_names(reader, feature_words, &features, err) &&
              open_names(reader, row_words, &rows, err);
    *is_transposed = options->transpose == LAM_TRANSPOSE_AUTO
                         ? looks_transposed(shape, &features, &rows)
                         : options->transpose == LAM_TRANSPOSE_YES;
    if (ok && *is_transposed && options->transpose == LAM_TRANSPOSE_AUTO)
        lam_notify(reader->desc.listener, LAM_NOTE,
                   "%s has a column for each sample, to judge by the names, and is read that way",
                   reader->path);
    ok = ok && check_count(reader, &features, shape[!*is_transposed], err) &&
         check_count(reader, &rows, shape[*is_transposed], err);
    free(features.found);
    free(rows.found);
    return ok;
}

bool lam_names_settle_options(const lam_reader *reader, json_t *options, lam_error *err)
{
    const lam_read_options *given = reader->desc.options;
    if ((given->feature_names || given->row_names || given->transpose == LAM_TRANSPOSE_YES) &&
        !reader->format->is_sparse)
        return lam_fail_in(err, LAM_E_INPUT, reader->path,
                           "data.feature_names, data.row_names and data.transpose are for sparse "
                           "matrices, and this is none; remove them");
    json_object_del(options, "feature_names");
    json_object_del(options, "row_names");
    if (reader->format != &lam_libsvm_format || !given->feature_names || given->has_first_index)
        return true;
    json_t *first_index = json_integer(!reader->desc.extent->has_index_zero);
    return json_object_set_new(options, "first_index", first_index) == 0 || lam_fail_memory(err);
}
