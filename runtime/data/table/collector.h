/* Copies the rows of one file after another into a table. */
#ifndef LAM_DATA_TABLE_COLLECTOR_H
#define LAM_DATA_TABLE_COLLECTOR_H

#include "data/formats/reader.h"
#include "data/sparse/storage.h"
#include "data/table/categories.h"
#include "data/table/selection.h"

typedef struct lam_side_builder {
    uint32_t column; /* in the current file */
    bool is_text;
    lam_category_builder categories;
    size_t capacity; /* of the table's numbers */
} lam_side_builder;

/* How much of an array with a number for each row is filled, and allocated. */
typedef struct lam_row_array_size {
    size_t count, capacity;
} lam_row_array_size;

typedef struct lam_collector {
    lam_table *table; /* whose `total_rows` counts the rows so far */
    uint64_t end_row; /* rows from the table's `first_row` up to this one are kept */
    bool is_sampled;
    bool needs_only_keys; /* row names that grow large are dropped, unless they are whole numbers */
    bool has_row_names, has_dropped_row_names;
    lam_category_builder labels;
    lam_encoder *encoder; /* takes the cells of categories and dates */
    lam_row_array_size weights, targets;
    lam_side_builder *sides;                  /* one per side column of the table */
    size_t value_capacity, file_row_capacity; /* in rows */
    bool is_sparse;                           /* the rows go into the table's `owned_sparse` */
    lam_sparse_copier copier;                 /* of the current file */
} lam_collector;

/* Rows of a file, ascending; without `rows`, all of them. */
typedef struct lam_picks {
    uint64_t *rows;
    uint64_t count;
} lam_picks;

/* Makes room for exactly `rows` rows at once, or says that they do not fit. */
bool lam_collector_reserve(lam_collector *collector, uint64_t rows, const lam_reader *reader,
                           lam_error *err);

/* Reads the file to its end. */
bool lam_collector_read(lam_collector *collector, lam_reader *reader,
                        const lam_selection *selection, lam_picks picks, lam_error *err);

/* Makes the kept rows of a file with an `array_offset` the table's values. Floats are not even
 * read, and other types are converted on all cores. */
bool lam_collector_map(lam_collector *collector, const lam_reader *reader, lam_error *err);

/* Completes the table's values and side columns. The labels stay for the caller to finish. */
bool lam_collector_finish(lam_collector *collector, lam_error *err);
void lam_collector_free(lam_collector *collector);

#endif
