/* Which files a data set consists of. */
#ifndef LAM_DATA_TABLE_FILES_H
#define LAM_DATA_TABLE_FILES_H

#include "data/io/paths.h"

/* Appends the files that paths, globs and folders stand for. A folder gives its tables or its
 * pictures, whichever it has more of. */
bool lam_data_files_find(const char *const *patterns, size_t count, lam_strings *files,
                         lam_error *err);
/* The same for a config's `train` or `labels`. */
bool lam_data_files_of_node(lam_node *node, lam_strings *files, lam_error *err);

/* Whether the name is that of a Matrix Market or .npz file. */
bool lam_is_matrix_path(const char *path);
/* Whether a path on the command line names data (a file, glob or folder) and not a config. */
bool lam_is_data_path(const char *path);

#endif
