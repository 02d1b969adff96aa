/* What each column of a file is for. A format says only what it knows, in the columns' roles. The
 * rest is judged here, for all formats alike, from the names and the first rows. */
#ifndef LAM_DATA_TABLE_PURPOSES_H
#define LAM_DATA_TABLE_PURPOSES_H

#include "data/formats/reader.h"

enum { LAM_MAX_AUTO_CATEGORIES = 50 };

typedef enum lam_purpose {
    LAM_PURPOSE_MEASUREMENT,

    /* These may be numbers, and are then features unless the config asks for measurements only. */
    LAM_PURPOSE_COUNTER,
    LAM_PURPOSE_CLOCK,
    LAM_PURPOSE_DATE,
    LAM_PURPOSE_OUTPUT, /* of `apply` */
    LAM_PURPOSE_EMPTY,

    LAM_PURPOSE_CATEGORY,
    LAM_PURPOSE_FEW_TEXTS, /* too few to tell; the rest of the data may show a category */
    LAM_PURPOSE_TEXT,
    LAM_PURPOSE_CENSORED, /* measurements, of which many are limits such as <0.5 */
    LAM_PURPOSE_AMOUNT,   /* measurements with a symbol, such as 12% or $1.50 */
    LAM_PURPOSE_NAME,
    LAM_PURPOSE_LABEL, /* by the word of the format, as is the next */
    LAM_PURPOSE_SPARE,
    LAM_PURPOSE_COUNT
} lam_purpose;

/* Sets the `purposes` of a reader that was opened by `path` and has read no row, and leaves it so.
 * The first column of text in which no two rows agree gets the role of naming the rows, unless
 * another has that. To find columns of numbers that are empty, it may have to read the whole file,
 * so that is optional. */
bool lam_purposes_find(lam_reader *reader, const char *path, bool finds_empty, lam_error *err);

static inline lam_purpose lam_purpose_of(const lam_columns *columns, uint32_t column)
{
    return columns->purposes ? columns->purposes[column] : LAM_PURPOSE_MEASUREMENT;
}

/* Whether it is a measurement that is spelled as text, and so no label, name or category. */
static inline bool lam_is_unread_measurement(lam_purpose purpose)
{
    return purpose == LAM_PURPOSE_CENSORED || purpose == LAM_PURPOSE_AMOUNT;
}

/* The column that suits as the label, where the format names none; or LAM_NOT_FOUND. */
uint32_t lam_purposes_label(const lam_columns *columns);

/* Why a column is no feature: "for only numbering the rows". */
const char *lam_purpose_reason(lam_purpose purpose);

#endif
