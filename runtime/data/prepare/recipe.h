/* What training fixed about the data, so that new data is read and scaled the same way. */
#ifndef LAM_DATA_PREPARE_RECIPE_H
#define LAM_DATA_PREPARE_RECIPE_H

#include "data/prepare/logicle.h"
#include "data/prepare/variables.h"
#include "data/table/source.h"
#include "data/table/table.h"

typedef enum lam_transform {
    LAM_TRANSFORM_NONE,
    LAM_TRANSFORM_LOG1P,
    LAM_TRANSFORM_ASINH,
    LAM_TRANSFORM_LOGICLE
} lam_transform;

/* A stored value x becomes (transform(x) - offset) / scale. `data.weights` divides the scale. */
typedef struct lam_scaling {
    lam_transform transform;
    double cofactor; /* asinh(x / cofactor); the other transforms bend there too */
    double offset, scale;
    lam_logicle logicle;
    bool is_empty; /* training had no value of it, so any value is missing */
} lam_scaling;

double lam_scaling_apply(const lam_scaling *scaling, double value);
bool lam_scalings_transform_alike(const lam_scaling *one, const lam_scaling *other);

extern const char *const lam_transform_names[];

struct lam_recipe {
    uint32_t features;
    lam_shape shape;
    lam_strings feature_names;
    json_t *detectors;     /* by the column's name, where training read FCS files; or NULL */
    lam_scaling *scalings; /* one per feature */
    lam_normalize normalize;
    lam_variable *encoded; /* the variables that are no numbers; see variables.h */
    uint32_t encoded_count;
    size_t encoded_capacity;
    /* Only in an encoder's recipe of columns, and else NULL: each one's lam_variable_kind. */
    uint8_t *kinds;

    char *label_name;        /* NULL if training had no labels */
    lam_strings label_names; /* those of training; a table of new data lists them first */

    bool is_named;          /* whether the training data named its columns */
    uint32_t *positions;    /* per feature, its column there, for new data that names none */
    uint32_t column_count;  /* of the training data */
    uint32_t label_column;  /* UINT32_MAX where the labels were not a column */
    char *row_names_column; /* or NULL */
    char *weights_column;   /* of the rows' weights, or NULL */
    uint32_t weights_position;
    /* A target of classes is the label. One of numbers is a column, or comes from the caller. */
    uint32_t target_count, target_position;
    char *target_column;
    json_t *options; /* a lam_read_options */
};

/* With features that are left as they are, and no names yet. */
lam_recipe *lam_recipe_create(uint32_t features, lam_error *err);
/* The same, but it reads files as `other` does. */
lam_recipe *lam_recipe_create_like(const lam_recipe *other, uint32_t features, lam_error *err);
void lam_recipe_destroy(lam_recipe **handle);

/* A new reference. Numbers survive json_dumps() exactly at its default precision. */
json_t *lam_recipe_to_json(const lam_recipe *recipe, lam_error *err);
/* Checks all of `json`, which may come from a damaged file; errors name `path`. */
bool lam_recipe_from_json(json_t *json, const char *path, lam_recipe **recipe, lam_error *err);

/* Gives the table the recipe's features. */
bool lam_table_adopt_features(lam_table *table, const lam_recipe *recipe, lam_error *err);

/* Changes how new data is read: "data.encoding=latin1". Only the keys of lam_read_options can be
 * set. */
bool lam_recipe_set(lam_recipe *recipe, const char *assignment, lam_error *err);

/* The detector of a column that is named by its marker; for any other, `name` itself. */
const char *lam_recipe_detector(const lam_recipe *recipe, const char *name);

/* Whether it changes any value. */
bool lam_recipe_scales(const lam_recipe *recipe);
/* For recipes of as many features. Where both name them, the names must agree, in order. */
bool lam_recipe_check_names(const lam_recipe *old, const lam_recipe *fresh, const char *old_path,
                            lam_error *err);
/* `old` may be NULL, for none. It may have another number of features if it treats all alike. With
 * `old_path`, the names are checked. */
bool lam_recipe_copy_scaling(lam_recipe *recipe, const lam_recipe *old, const char *old_path,
                             lam_error *err);

/* A value of the table in the units of the file. `normalize: unit` cannot be undone, and is not. */
double lam_recipe_restore(const lam_recipe *recipe, uint32_t feature, double value);
/* The same for a value that the file held, less the digits that are only the rounding of scaling.
 */
double lam_recipe_restore_stored(const lam_recipe *recipe, uint32_t feature, double value);

#endif
