/* The values of one Arrow array, as numbers and as text. An index counts from its offset. */
#ifndef LAM_DATA_FORMATS_ARROW_VALUES_H
#define LAM_DATA_FORMATS_ARROW_VALUES_H

#include "data/formats/arrow/abi.h"
#include "data/formats/element.h"

typedef enum lam_arrow_kind {
    LAM_ARROW_NULL,
    LAM_ARROW_NUMBER,
    LAM_ARROW_DECIMAL,
    LAM_ARROW_DURATION, /* in seconds */
    LAM_ARROW_BOOL,     /* true or false, and as a number 1 or 0 */
    /* These have no number. */
    LAM_ARROW_STRING,
    LAM_ARROW_STRING_VIEW,
    LAM_ARROW_DATE,
    LAM_ARROW_TIME,
    LAM_ARROW_TIMESTAMP
} lam_arrow_kind;

typedef struct lam_arrow_type {
    lam_arrow_kind kind;
    lam_element element; /* of a number, a count of ticks, or a string's offsets */
    int64_t ticks;       /* to a second, or for a date to a day */
    bool is_utc;
    int scale, words; /* a decimal's places, and its size in 32 bits */
    bool has_dictionary;
    lam_element code; /* the index in the dictionary */
} lam_arrow_type;

/* False for a type that holds neither one number nor one text. */
bool lam_arrow_type_read(const struct ArrowSchema *schema, lam_arrow_type *type);

static inline bool lam_arrow_is_text(const lam_arrow_type *type)
{
    return type->kind >= LAM_ARROW_STRING;
}

/* Whether the array has what its type needs for the values from `first` up to `end`. The interface
 * gives no buffer's size, so those are taken on trust. The functions below rely on this check. */
bool lam_arrow_is_valid(const lam_arrow_type *type, const struct ArrowArray *array, int64_t first,
                        int64_t end);

static inline bool lam_arrow_has_nulls(const struct ArrowArray *array)
{
    return array->null_count != 0 && array->n_buffers > 0 && array->buffers[0];
}

bool lam_arrow_is_null(const struct ArrowArray *array, int64_t index);
/* From the array's second buffer, which holds integers or offsets. */
int64_t lam_arrow_integer(const struct ArrowArray *array, lam_element element, int64_t index);

/* A null and a text give NaN. */
void lam_arrow_numbers(const lam_arrow_type *type, const struct ArrowArray *array, int64_t first,
                       size_t count, float *values);

typedef struct lam_arrow_text {
    const char *start; /* in the array, or `spelling`; NULL for a null. No NUL need follow */
    size_t length;
    char spelling[192];
} lam_arrow_text;

/* Numbers keep every digit, and dates and times are in ISO 8601. */
void lam_arrow_spell(const lam_arrow_type *type, const struct ArrowArray *array, int64_t index,
                     lam_arrow_text *text);

#endif
