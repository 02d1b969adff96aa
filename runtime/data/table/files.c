#include "data/table/files.h"

#include <string.h>

#include "base/file.h"
#include "base/memory.h"
#include "data/formats/pictures/picture.h"
#include "data/formats/reader.h"
#include "data/formats/sparse/names.h"
#include "data/io/pipes.h"

static bool is_data_name(const char *path)
{
    return lam_is_picture_path(path) ||
           (lam_is_table_path(path) && !strcasestr(lam_path_name(path), "readme"));
}

bool lam_is_matrix_path(const char *path)
{
    return lam_path_has_ending(path, lam_mtx_format.endings) ||
           lam_path_has_ending(path, lam_npz_format.endings);
}

/* Notes beside pictures, or plots beside tables, are not part of a folder's data. Sparse matrices
 * are, where there is nothing else but their files of names. */
static bool keep_commoner_kind(const lam_strings *found, bool is_folder, lam_strings *files,
                               lam_error *err)
{
    size_t pictures = 0, matrices = 0, names = 0;
    for (size_t i = 0; i < found->count; i++) {
        pictures += lam_is_picture_path(lam_strings_at(found, i));
        matrices += lam_is_matrix_path(lam_strings_at(found, i));
        names += lam_is_names_path(lam_strings_at(found, i));
    }
    const size_t others = found->count - matrices;
    for (size_t i = 0; i < found->count; i++) {
        const char *path = lam_strings_at(found, i);
        const bool is_kept =
            matrices > 0 && names == others
                ? lam_is_matrix_path(path)
                : !is_folder || (!lam_is_matrix_path(path) &&
                                 lam_is_picture_path(path) == (pictures * 2 > others));
        if (is_kept && !lam_strings_add(files, path, err))
            return false;
    }
    return true;
}

bool lam_data_files_find(const char *const *patterns, size_t count, lam_strings *files,
                         lam_error *err)
{
    bool ok = count > 0 || lam_fail(err, LAM_E_INPUT, "no data is named; give a file or a folder");
    for (size_t i = 0; ok && i < count; i++) {
        lam_strings found = {0};
        ok = lam_paths_expand(patterns[i], is_data_name, &found, err) &&
             keep_commoner_kind(&found, lam_is_folder(patterns[i]), files, err);
        lam_strings_free(&found);
    }
    return ok;
}

bool lam_data_files_of_node(lam_node *node, lam_strings *files, lam_error *err)
{
    lam_strings found = {0};
    const char *first = lam_node_path(lam_node_at(node, 0));
    bool ok =
        lam_paths_expand_node(node, is_data_name, &found, err) &&
        keep_commoner_kind(&found, lam_node_count(node) == 1 && lam_is_folder(first), files, err);
    lam_strings_free(&found);
    return ok;
}

/* A config has a line that starts with one of its sections, or it is all in braces. */
static bool looks_like_config(const lam_input *input)
{
    static const char *const starts[] = {"data:", "layers:", "train:", "---", "{"};
    for (const char *line = lam_head_line(input, NULL); *line; line = lam_head_line(input, line))
        for (size_t i = 0; i < LAM_COUNT(starts); i++)
            if (strncmp(line, starts[i], strlen(starts[i])) == 0)
                return true;
    return false;
}

bool lam_is_data_path(const char *path)
{
    if (lam_path_has_ending(path, (const char *const[]){".yaml", ".yml", ".json", NULL}))
        return false;
    if (is_data_name(path) || lam_is_piped_path(path))
        return true;
    lam_error ignored;
    lam_input *input = NULL;
    bool is_config = lam_input_open(path, &input, &ignored) && looks_like_config(input);
    lam_input_close(&input);
    return !is_config;
}
