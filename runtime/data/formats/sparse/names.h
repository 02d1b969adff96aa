/* Files of names, one a line, for the features and rows of a sparse matrix. */
#ifndef LAM_DATA_FORMATS_SPARSE_NAMES_H
#define LAM_DATA_FORMATS_SPARSE_NAMES_H

#include "data/formats/reader.h"

bool lam_names_read(const char *path, const lam_read_options *options, lam_strings *names,
                    lam_error *err);
/* Reads the reader's `row_names` from the file of data.row_names, if there is one. */
bool lam_names_read_rows(lam_reader *reader, uint64_t rows, lam_error *err);

/* Reads the names of a matrix, from the files that the options name or else from those beside it.
 * Unless the options say, their numbers tell which way round it is stored. Those of the rows go
 * into the reader. */
bool lam_names_find(lam_reader *reader, const uint64_t shape[2], bool *is_transposed,
                    lam_strings *features, lam_error *err);

/* Files of names belong to the data of training. This takes them out of the `options` that a model
 * keeps, which is JSON, and adds what is needed to match nameless columns with its features. */
bool lam_names_settle_options(const lam_reader *reader, json_t *options, lam_error *err);

/* Whether a file is called as those beside a matrix are. */
bool lam_is_names_path(const char *path);

#endif
