/* How files are read: the keys of `data:` that a model keeps for reading new data. */
#ifndef LAM_DATA_FORMATS_OPTIONS_H
#define LAM_DATA_FORMATS_OPTIONS_H

#include <jansson.h>

#include "config/config.h"

typedef enum lam_delimiter {
    LAM_DELIMITER_AUTO,
    LAM_DELIMITER_COMMA,
    LAM_DELIMITER_SEMICOLON,
    LAM_DELIMITER_TAB,
    LAM_DELIMITER_BAR,
    LAM_DELIMITER_BLANKS
} lam_delimiter;

typedef enum lam_decimal { LAM_DECIMAL_AUTO, LAM_DECIMAL_POINT, LAM_DECIMAL_COMMA } lam_decimal;
typedef enum lam_header { LAM_HEADER_AUTO, LAM_HEADER_PRESENT, LAM_HEADER_ABSENT } lam_header;
typedef enum lam_transpose {
    LAM_TRANSPOSE_AUTO,
    LAM_TRANSPOSE_YES,
    LAM_TRANSPOSE_NO
} lam_transpose;

enum { LAM_MAX_MISSING_MARKS = 16 };

/* Zero leaves each choice to the file. The strings are borrowed. */
typedef struct lam_read_options {
    const char *format;
    const char *encoding;
    lam_delimiter delimiter;
    lam_decimal decimal;
    lam_header header;
    uint32_t skip;                              /* lines at the top of a text file */
    const char *missing[LAM_MAX_MISSING_MARKS]; /* further spellings of a missing value */
    const char *date_format;                    /* see lam_date_read() */
    bool linearize, compensate;                 /* FCS */
    const char *spillover, *spillover_path; /* the text of a matrix for all files, and its source */
    uint32_t tile;                          /* the side of the patches of pictures */

    /* Sparse files. */
    const char *feature_names, *row_names; /* paths */
    lam_transpose transpose;
    bool has_first_index;
    uint32_t first_index; /* libsvm */
} lam_read_options;

/* Mistakes stick to the config. */
lam_read_options lam_read_options_read(lam_node *section);

/* NULL when memory runs out. */
json_t *lam_read_options_to_json(const lam_read_options *options);
/* False if `json` is not what lam_read_options_to_json() writes. The strings stay in `json`. */
bool lam_read_options_from_json(json_t *json, lam_read_options *options);

#endif
