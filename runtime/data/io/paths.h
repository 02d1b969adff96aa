/* From the files, globs and folders that a user names to a list of files. */
#ifndef LAM_DATA_IO_PATHS_H
#define LAM_DATA_IO_PATHS_H

#include "base/string_list.h"
#include "config/config.h"

/* Stands for a frame in lists of files, and in messages. */
#define LAM_FRAME_PATH "<frame>"

/* A folder that holds this file is a run's. */
#define LAM_MODEL_FILE "model.safetensors"

typedef bool lam_path_filter(const char *path);

/* Appends the files that `pattern` stands for, in an order that is the same on every machine
 * (2.png before 10.png). A folder gives the files in it and below it that are not hidden, are not
 * of a run, and pass `filter`, such as lam_is_picture_path. It fails where that is no file at all.
 */
bool lam_paths_expand(const char *pattern, lam_path_filter *filter, lam_strings *paths,
                      lam_error *err);

/* The same for a config's path or list of paths; an error has the place of the node. */
bool lam_paths_expand_node(lam_node *node, lam_path_filter *filter, lam_strings *paths,
                           lam_error *err);

/* Whether the name ends in one of `endings`, which ends in NULL, in any letter case and with or
 * without a further ".gz". */
bool lam_path_has_ending(const char *path, const char *const *endings);

#endif
