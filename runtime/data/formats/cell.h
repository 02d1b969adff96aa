/* What the text of a cell stands for. */
#ifndef LAM_DATA_FORMATS_CELL_H
#define LAM_DATA_FORMATS_CELL_H

#include "data/formats/options.h"

/* How a file writes its numbers. Zeroed, it is as C does. */
typedef struct lam_notation {
    bool has_decimal_comma;
    bool has_groups;                 /* 1,234.5 or 1.234,5 */
    const char *missing_mark;        /* the format's own, or NULL */
    const lam_read_options *options; /* for the user's marks, or NULL */
} lam_notation;

typedef enum lam_cell_kind { LAM_CELL_NUMBER, LAM_CELL_MISSING, LAM_CELL_TEXT } lam_cell_kind;

/* A number is the float nearest to strtod()'s double, and may be infinite. All else gives NaN. */
lam_cell_kind lam_cell_read(const char *text, const lam_notation *notation, float *value);

bool lam_cell_is_missing(const char *text, const lam_notation *notation);

/* What a cell alone says about the decimal mark of its file. */
typedef enum lam_cell_form {
    LAM_FORM_TEXT,
    LAM_FORM_MISSING,
    LAM_FORM_WHOLE,           /* 12 */
    LAM_FORM_POINT,           /* 1.5 or 1,234.5 */
    LAM_FORM_COMMA,           /* 1,5 or 1.234,5 */
    LAM_FORM_AMBIGUOUS_POINT, /* 1.234 */
    LAM_FORM_AMBIGUOUS_COMMA, /* 1,234 */
    LAM_FORM_COUNT
} lam_cell_form;

lam_cell_form lam_cell_form_of(const char *text, const lam_read_options *options);

static inline bool lam_form_is_number(lam_cell_form form)
{
    return form >= LAM_FORM_WHOLE;
}

/* Whether it is true or false, in any letter case. */
bool lam_cell_is_truth(const char *text);

/* -1 for a value known only to lie under a limit, such as <0.5 or ND; 1 for one over; or 0. */
int lam_cell_limit_side(const char *text);

/* Whether it is a number with a symbol for its unit: 12%, -$1.50, (3 EUR) or <1%. */
bool lam_cell_is_amount(const char *text);

/* Whether all of `text` is a count in digits. */
bool lam_cell_read_count(const char *text, uint64_t *count);

#endif
