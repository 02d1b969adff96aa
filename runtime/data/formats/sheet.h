/* The columns of one file, as its format describes them. */
#ifndef LAM_DATA_FORMATS_SHEET_H
#define LAM_DATA_FORMATS_SHEET_H

#include "base/dictionary.h"
#include "base/shape.h"

#define LAM_UNKNOWN_ROWS UINT64_MAX

/* What a column is used for unless the config says otherwise. */
typedef enum lam_role {
    LAM_ROLE_FEATURE,
    LAM_ROLE_TEXT,
    LAM_ROLE_CATEGORY, /* text with few distinct values, which would serve as a label */
    LAM_ROLE_EMPTY,    /* it has no value in this file */
    LAM_ROLE_SPARE,    /* numbers that are no measurement, such as FCS Time */
    LAM_ROLE_LABEL,
    LAM_ROLE_ROW_NAME
} lam_role;

typedef struct lam_sheet {
    uint32_t columns;
    uint64_t rows;
    lam_shape shape; /* of a row */
    uint8_t *roles;  /* a lam_role per column */
    bool is_sparse;  /* a column that it lacks is zero */

    lam_dictionary names;   /* one per column, or none */
    lam_dictionary aliases; /* second names, and all names in lower case */
    uint32_t *alias_columns;
    size_t alias_capacity;
    char number[LAM_MAX_DIGITS + 1];
} lam_sheet;

/* Makes `columns` features, or fails past the limit. Errors name `path`, which may be NULL. */
bool lam_sheet_start(lam_sheet *sheet, uint64_t columns, const char *path, lam_error *err);
void lam_sheet_free(lam_sheet *sheet);

/* Names the next column. An empty name becomes the column's number, and a repeated one gains it. */
bool lam_sheet_add_name(lam_sheet *sheet, const char *name, lam_error *err);
bool lam_sheet_add_alias(lam_sheet *sheet, uint32_t column, const char *alias, lam_error *err);

static inline bool lam_sheet_is_named(const lam_sheet *sheet)
{
    return sheet->names.words.count > 0;
}

/* Valid until the next call. A column without a name is called by its number from 1. */
const char *lam_sheet_name(lam_sheet *sheet, uint32_t column);
/* Whether the file itself gave the column a name. */
bool lam_sheet_has_name(const lam_sheet *sheet, uint32_t column);

/* Each gives LAM_NOT_FOUND where there is none. An exact name comes before another letter case. */
uint32_t lam_sheet_find(const lam_sheet *sheet, const char *name);
uint32_t lam_sheet_find_role(const lam_sheet *sheet, lam_role role);

#endif
