/* A data set in memory: rows of float32 features, and what else is known about each row. */
#ifndef LAM_DATA_TABLE_TABLE_H
#define LAM_DATA_TABLE_TABLE_H

#include <sys/stat.h>

#include "base/shape.h"
#include "base/string_list.h"
#include "data/formats/date.h"
#include "data/table/batch.h"

#define LAM_MAX_FEATURES ((uint32_t)1 << 20)
#define LAM_MAX_ROWS ((uint64_t)UINT32_MAX - 1)
#define LAM_NO_CATEGORY UINT32_MAX
/* From here on, one float stands for several whole numbers. */
#define LAM_MIN_ROUNDED_WHOLE 0x1p24

/* A column of texts, each distinct one stored once. */
typedef struct lam_categories {
    uint32_t *of_row;  /* an index in `names` or LAM_NO_CATEGORY; NULL if there is no such column */
    lam_strings names; /* ascending, by value where all are numbers */
} lam_categories;

/* A column named by `data.color_by`, as stored: either numbers or categories. */
typedef struct lam_side_column {
    char *name;
    float *numbers; /* NULL for a text column */
    lam_categories categories;
} lam_side_column;

/* A cell of new data with a category that training never saw, which counts as missing. */
typedef struct lam_unseen_cell {
    uint32_t row;
    uint32_t column; /* among those of categories and dates */
} lam_unseen_cell;

/* One column's present values, over the rows of all shares. */
typedef struct lam_summary {
    uint64_t missing;
    double mean, deviation, least, most; /* all 0 where no value is present */
} lam_summary;

/* Arrays with an item per row cover this share's rows; all else is the same in every share. */
typedef struct lam_table {
    const float *values; /* rows x features, row-major, scaled; NaN is a missing value */
    lam_csr sparse;      /* in place of `values` */
    uint64_t rows;
    uint32_t features;
    lam_shape shape; /* of one row: a picture's, or 1 x 1 x features */

    uint64_t first_row, total_rows; /* this share's place in the whole data set */
    uint64_t missing;               /* values, in the whole data set */
    lam_summary *summaries;         /* one per feature, of `values` */

    /* Of sparse rows. */
    uint64_t total_entries; /* in the whole data set */
    bool may_densify;       /* scaling that moves zero makes them dense, and is not refused */
    struct lam_sparse_crc *sparse_crc; /* for the fingerprint */

    uint64_t fingerprint;
    bool wants_fingerprint; /* the next summary takes it, while it has the rows in the cache */

    lam_strings feature_names; /* columns without a name are called "1", "2" ... */
    lam_strings ignored;       /* names of the columns that were left out */
    lam_strings ignored_for;   /* and why each was: "as text" */
    char *label_name;          /* NULL without labels */
    lam_categories labels;
    lam_rows targets;   /* numbers for each row, NaN where it has none; or none at all */
    float *row_weights; /* one per row, finite and not negative; or NULL */
    /* One per row, or none. Time stamps and the like can outweigh the values, so training keeps
     * them only up to 32 MiB, or if they are keys: whole numbers. */
    lam_strings row_names;
    lam_side_column *side_columns;
    size_t side_column_count;
    lam_date *dates; /* rows x date_columns, as the files have them; only in new data */
    uint32_t date_columns;
    lam_unseen_cell *unseen; /* one for each of `unseen_texts` */
    lam_strings unseen_texts;
    double total_weight; /* of all shares' rows; without weights, their number */

    lam_strings files;   /* paths, in order; none for rows from memory */
    uint64_t *file_ends; /* per file, the row of the whole data set that follows its last */
    uint64_t *file_rows; /* per row, its index in its file; NULL unless files were sampled */

    float *owned_targets; /* unless they are the caller's */
    float *owned_values;  /* `values`, unless they are borrowed or mapped */
    lam_csr_store owned_sparse;
    void *mapping; /* the file that `values` lies in, paged in on demand; or NULL */
    size_t mapping_size;
    struct stat mapped_file; /* as it then was */
} lam_table;

void lam_table_destroy(lam_table **handle);

/* Whether values of this many bytes are worth asking memory for. */
bool lam_table_may_fit(uint64_t size);
/* Adds a column to those that are `ignored`. */
bool lam_table_leave_out(lam_table *table, const char *name, const char *reason, lam_error *err);

/* Makes `rows` rows of `target` from those of `source`, which may be the same. */
typedef void lam_row_change(const float *source, float *target, uint64_t rows, const void *user);
/* Changes all rows, on several threads. They go into `block`, which the table then owns: either its
 * `owned_values`, or new memory if it has none. */
void lam_table_rewrite(lam_table *table, float *block, lam_row_change *change, const void *user);

/* Fails if another program has written into the file that `values` lies in. `table` may be NULL. */
bool lam_table_check_unchanged(const lam_table *table, lam_error *err);

/* What messages about all of the data name: its first file, or NULL for rows from memory. */
static inline const char *lam_table_path(const lam_table *table)
{
    return table->files.count > 0 ? lam_strings_at(&table->files, 0) : NULL;
}

/* The index in `files` of this share's row. */
size_t lam_table_file_of(const lam_table *table, uint64_t row);

/* For tables of training: a checksum of this share's labels, targets, weights and values before
 * they were scaled. Its sum over the shares is the same however many there are. */
static inline uint64_t lam_table_fingerprint(const lam_table *table)
{
    return table->fingerprint;
}
/* What the rows from `first` up to `end` add to it. */
uint64_t lam_table_checksum(const lam_table *table, uint64_t first, uint64_t end);

static inline float lam_table_at(const lam_table *table, uint64_t row, uint32_t feature)
{
    return table->sparse.starts ? lam_csr_at(table->sparse, row, feature)
                                : table->values[row * table->features + feature];
}

static inline lam_batch lam_table_rows(const lam_table *table)
{
    return (lam_batch){.count = table->rows,
                       .features = table->features,
                       .values = table->values,
                       .sparse = table->sparse,
                       .has_missing = table->missing > 0,
                       .labels = table->labels.of_row,
                       .targets = table->targets.values,
                       .target_features = table->targets.features,
                       .weights = table->row_weights};
}

#endif
