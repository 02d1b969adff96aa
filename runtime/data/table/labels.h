/* Labels that are not a column of the data: in files of their own, or the names of folders. */
#ifndef LAM_DATA_TABLE_LABELS_H
#define LAM_DATA_TABLE_LABELS_H

#include "data/formats/options.h"
#include "data/table/categories.h"

/* Lists the file of labels beside each of `files`, or none if any lacks one: NAME.cls for NAME.lrn,
 * and with `includes_idx`, NAME-labels-idx1-ubyte for NAME-images-idx3-ubyte. */
bool lam_labels_find_beside(const lam_strings *files, bool includes_idx, lam_strings *label_files,
                            lam_error *err);

typedef struct lam_label_files {
    const lam_strings *paths; /* one for each file of the table, or one for all */
    lam_node *column;         /* or NULL */
    const char *encoding;
    const uint64_t *stored_rows; /* per file of the table, before any sampling */
    const lam_listener *listener;
} lam_label_files;

/* Each adds a label for every row of the table to `labels`, and sets the table's `label_name`. */

bool lam_labels_from_files(const lam_label_files *files, lam_table *table,
                           lam_category_builder *labels, lam_error *err);
/* Does nothing if all files lie in one folder, unless that has a name that `labels` knows. */
bool lam_labels_from_folders(lam_table *table, lam_category_builder *labels, lam_error *err);

#endif
