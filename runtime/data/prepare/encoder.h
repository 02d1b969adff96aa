/* Turns columns of categories and of dates into features.
 *
 * A column's values, or the order of day and month in it, are known only once all of it is read. So
 * files are read by a recipe of columns, which has one feature for each, and the encoder keeps the
 * cells of those that are no numbers. At the end it widens the table. Every share shows it every
 * row, so all come to the same features without a word between them. */
#ifndef LAM_DATA_PREPARE_ENCODER_H
#define LAM_DATA_PREPARE_ENCODER_H

#include "data/prepare/recipe.h"
#include "data/table/categories.h"
#include "data/table/cells.h"

enum { LAM_MAX_CATEGORIES = 1000, LAM_EXAMPLE_SIZE = 64 };

typedef struct lam_date_example {
    char text[LAM_EXAMPLE_SIZE]; /* empty until there is one */
    lam_place place;
} lam_date_example;

/* Why a category that nobody named is left out. */
typedef enum lam_exclusion {
    LAM_INCLUDED,
    LAM_HAS_NO_VALUE,
    LAM_HAS_ONE_VALUE,
    LAM_HAS_MANY_VALUES
} lam_exclusion;

typedef struct lam_encoded_column {
    uint32_t feature; /* in the recipe of columns */
    unsigned kinds;   /* of the variables that it gives: 1 << lam_variable_kind */
    bool is_optional; /* a category that nobody named, which is left out if it turns out unfit */
    const lam_variable *known; /* its first variable in a recipe that has settled it; or NULL */
    uint32_t column;           /* in the current file, or LAM_NOT_FOUND */
    lam_exclusion left_out;

    lam_category_builder values;
    uint64_t unseen; /* cells whose value `known` lacks */
    char first_unseen[LAM_EXAMPLE_SIZE];

    uint32_t date_column;         /* of the table's `dates` */
    double earliest[2];           /* moments, with the day first and with the month first */
    lam_date_example examples[3]; /* for each lam_date_order, a date that shows it */
    bool has_times;
} lam_encoded_column;

/* Starts zeroed. */
typedef struct lam_encoder {
    lam_recipe *columns;
    lam_encoded_column *encoded; /* in the order of their features */
    size_t count, capacity;
    uint32_t date_columns;
    size_t date_capacity, unseen_capacity;
} lam_encoder;

/* Makes a feature of `columns` a category, or dates. Where `known` is of the same kind, it settles
 * the values or the origin. It may be NULL, and must outlive the encoder. */
bool lam_encoder_add(lam_encoder *encoder, uint32_t feature, unsigned kinds, bool is_optional,
                     const lam_variable *known, lam_error *err);
/* For new data. It leaves `columns` NULL where the recipe has only numbers. */
bool lam_encoder_follow(lam_encoder *encoder, const lam_recipe *recipe, lam_error *err);
void lam_encoder_free(lam_encoder *encoder);

/* Takes the cells of a row, which if it `is_kept` is about to become the table's next. */
bool lam_encoder_read(lam_encoder *encoder, const lam_row_cells *row, bool is_kept,
                      lam_table *table, lam_error *err);

/* After the last row of training: hands over the recipe of features, which is not yet fitted, and
 * tells what became of the columns. */
bool lam_encoder_settle(lam_encoder *encoder, lam_table *table, const lam_listener *listener,
                        lam_recipe **recipe, lam_error *err);
/* Gives the table the features of that recipe, or of the one that the encoder follows. */
bool lam_encoder_widen(lam_encoder *encoder, const lam_recipe *recipe, lam_table *table,
                       const lam_listener *listener, lam_error *err);

static inline bool lam_is_category(const lam_encoded_column *column)
{
    return column->kinds == 1U << LAM_VARIABLE_CATEGORY;
}

/* Valid for as long as `columns` is. */
static inline const char *lam_encoded_name(const lam_encoder *encoder,
                                           const lam_encoded_column *column)
{
    return lam_strings_at(&encoder->columns->feature_names, column->feature);
}

#endif
