/* The columns of one file, as its format describes them. */
#ifndef LAM_DATA_FORMATS_COLUMNS_H
#define LAM_DATA_FORMATS_COLUMNS_H

#include "base/dictionary.h"
#include "base/shape.h"

#define LAM_UNKNOWN_ROWS UINT64_MAX

/* What the format knows of a column. table/purposes.h judges what it is for. */
typedef enum lam_column_role {
    LAM_COLUMN_FEATURE, /* numbers */
    LAM_COLUMN_TEXT,    /* dates and true or false too */
    LAM_COLUMN_EMPTY,   /* it has no value in this file */
    LAM_COLUMN_SPARE,   /* numbers that are no measurement, such as FCS Time */
    LAM_COLUMN_LABEL,
    LAM_COLUMN_ROW_NAME
} lam_column_role;

typedef struct lam_columns {
    uint32_t count;
    uint64_t rows;
    lam_shape shape;   /* of a row */
    uint8_t *roles;    /* a lam_column_role per column */
    uint8_t *purposes; /* a lam_purpose per column; NULL until they are judged */
    bool is_sparse;    /* a column that it lacks is zero */
    /* Of such columns, which are otherwise named by their indices in the file: */
    bool is_vocabulary; /* they have names of their own */
    bool is_positional; /* the first index is stated, so they are matched by their places */

    lam_dictionary names;     /* one per column, or none */
    lam_dictionary detectors; /* the same, where the names may be those of markers, as in FCS */
    lam_dictionary aliases;   /* second names, and all names in lower case */
    uint32_t *alias_columns;
    size_t alias_capacity;
    char number[LAM_MAX_DIGITS + 1];
} lam_columns;

/* Makes `count` features, or fails past the limit. Errors name `path`, which may be NULL. */
bool lam_columns_start(lam_columns *columns, uint64_t count, const char *path, lam_error *err);
void lam_columns_free(lam_columns *columns);

/* Names the next column. An empty name becomes the column's number, and a repeated one gains it. */
bool lam_columns_add_name(lam_columns *columns, const char *name, lam_error *err);
bool lam_columns_add_alias(lam_columns *columns, uint32_t column, const char *alias,
                           lam_error *err);

static inline bool lam_columns_is_named(const lam_columns *columns)
{
    return columns->names.words.count > 0;
}

/* Valid until the next call. A column without a name is called by its number from 1. */
const char *lam_columns_name(lam_columns *columns, uint32_t column);
/* Whether the file itself gave the column a name. */
bool lam_columns_has_name(const lam_columns *columns, uint32_t column);

/* Each gives LAM_NOT_FOUND where there is none. An exact name comes before another letter case. */
uint32_t lam_columns_find(const lam_columns *columns, const char *name);
uint32_t lam_columns_find_role(const lam_columns *columns, lam_column_role role);

#endif
