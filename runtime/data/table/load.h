/* Making tables, from files or from memory: for training, which fits a recipe, or by a recipe.
 * Infinity in the data is an error that gives its place. */
#ifndef LAM_DATA_TABLE_LOAD_H
#define LAM_DATA_TABLE_LOAD_H

#include "data/prepare/recipe.h"
#include "data/table/share.h"

/* The scaling of another model, which takes the place of fitting one. Zeroed, there is none. */
typedef struct lam_fixed_scaling {
    const lam_recipe *recipe; /* NULL for a model that took its data as it came */
    /* Of that model. With it, data that does not suit the recipe is refused; without, it is fitted.
     */
    const char *path;
    /* Without `recipe`: one whose categories and dates are kept, though the scaling is fitted. */
    const lam_recipe *columns;
} lam_fixed_scaling;

typedef struct lam_load_desc {
    uint64_t seed; /* for `rows_per_file` */
    const lam_listener *listener;
    lam_share share;
    const lam_options *given; /* what rows in memory come with: names, labels, targets; or NULL */
    const lam_frame *frame;   /* is read in place of the files; or NULL */
    const lam_sparse_rows *sparse_rows; /* the values of rows in memory that have none */
    bool takes_sparse;                  /* otherwise sparse rows are made dense */
    const char *needs_dense; /* optional: why they are, as lam_table_densify() takes it */
    lam_fixed_scaling scaling;
    /* Optional: hears a guess at the rows of all shares, as soon as the first file is open. */
    void (*forecast)(uint64_t rows, lam_shape shape, void *user);
    void *user;
} lam_load_desc;

/* Reads the source's files and fits a recipe to them. */
bool lam_load_source(const lam_source *source, const lam_load_desc *desc, lam_table **table,
                     lam_recipe **recipe, lam_error *err);

/* Fits the source's `transform` and `normalize` to rows in memory, which are all of this share.
 * Where neither changes them the table borrows `rows.values`, which must then outlive it. */
bool lam_load_rows(const lam_source *source, lam_rows rows, const lam_load_desc *desc,
                   lam_table **table, lam_recipe **recipe, lam_error *err);

typedef struct lam_new_data {
    const char *const *patterns; /* files, globs or folders */
    size_t pattern_count;
    const char *labels; /* a file of labels; NULL looks in and beside the data, and may find none */
    bool unscaled;      /* leaves the values as stored, for lam_recipe_scale() to scale a copy */
    const lam_frame *frame; /* with it, the one pattern is LAM_FRAME_PATH */
    bool is_only_answered;  /* not scored, so its weights and targets are not read */
} lam_new_data;

/* Reads new data: all its rows, with the recipe's features in the recipe's order. */
bool lam_load_by_recipe(const lam_recipe *recipe, const lam_new_data *data,
                        const lam_load_desc *desc, lam_table **table, lam_error *err);

/* The same for rows in memory, which the table may borrow. */
bool lam_load_rows_by_recipe(const lam_recipe *recipe, lam_rows rows, lam_table **table,
                             lam_error *err);

bool lam_load_unscaled_rows(const lam_recipe *recipe, lam_rows rows, lam_table **table,
                            lam_error *err);
/* Whether such rows have all the features but those of categories, which are then missing. */
bool lam_rows_lack_categories(const lam_recipe *recipe, uint32_t features);

/* Rows as they are, for a model with no recipe. */
bool lam_load_plain_rows(lam_rows rows, lam_table **table, lam_error *err);

/* Either of these two, for sparse rows; `recipe` may be NULL. */
bool lam_load_sparse_rows(const lam_recipe *recipe, const lam_sparse_rows *rows,
                          const lam_load_desc *desc, lam_table **table, lam_error *err);

/* What `lamina data` shows, as a new reference: rows, label (a name or null), labels (name, rows),
 * ignored (names), features (name, mean, missing, deviation, min, max; all of the values as they
 * are stored), missing, shape, files (path, rows), other_columns (name, use, detail), weight. */
json_t *lam_source_describe(const lam_source *source, const lam_load_desc *desc, lam_error *err);

#endif
