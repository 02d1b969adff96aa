/* One file of any table format, read row by row. */
#ifndef LAM_DATA_FORMATS_READER_H
#define LAM_DATA_FORMATS_READER_H

#include "base/number.h"
#include "data/formats/cell.h"
#include "data/formats/columns.h"
#include "data/formats/csv/splitter.h"
#include "data/formats/element.h"
#include "data/formats/list.h"
#include "data/sparse/csr.h"

/* What the files of one data set must agree on, though no one of them settles it. Each reader
 * widens it to cover its own file. */
typedef struct lam_extent {
    bool has_index_zero; /* sparse files */
    uint32_t last_index;
    uint32_t channels; /* pictures */
    bool is_settled;   /* no further file can change it */
} lam_extent;

typedef struct lam_reader_desc {
    const lam_read_options *options;
    const lam_listener *listener;
    lam_extent *extent;
    /* Either is read in place of the file, whose path then only names it. */
    const lam_frame *frame;
    const char *text;
    bool holds_labels; /* the file is expected to hold labels, not features */
} lam_reader_desc;

/* How messages name a row that has no line: by its index, as arrays and frames do. */
#define LAM_ROW_INDEX "row %" PRIu64 " (counting from 0)"

typedef struct lam_reader lam_reader;

/* A format is one file in formats/ and one line in formats/list.h. */
typedef struct lam_format_type {
    const char *endings[8]; /* by which its files are picked from a folder; then NULL */
    bool is_text;           /* it reads `lines` */
    bool has_separate_rows; /* `next` can start at any line, as parallel_read.h needs */
    bool widens_extent;
    bool is_sparse; /* it gives `entries` as well as `numbers` */
    size_t state_size;
    bool (*recognize)(const lam_input *input);
    /* Describes the file in `columns`. */
    bool (*open)(lam_reader *reader, lam_error *err);
    /* Reads a row, or sets `is_finished`. */
    bool (*next)(lam_reader *reader, lam_error *err);
    /* Optional, for a format that stores more than `numbers` can hold: a cell of the current row
     * as it is stored, or NULL. */
    const char *(*spell)(lam_reader *reader, uint32_t column);
    void (*close)(lam_reader *reader); /* may be NULL */
} lam_format_type;

#define LAM_DECLARE_FORMAT(name) extern const lam_format_type lam_##name##_format;
LAM_FORMATS(LAM_DECLARE_FORMAT)
LAM_DECLARE_FORMAT(arrow)

struct lam_reader {
    const lam_format_type *format;
    lam_reader_desc desc;
    const char *path;
    lam_input *input;
    lam_columns columns;
    void *state; /* the format's, zeroed at first */

    /* Where the rows lie end to end, as plain little-endian numbers of one type; or 0. */
    uint64_t array_offset;
    lam_element array_type;

    /* Of a sparse format. */
    lam_csr_store entries; /* one row: the current one's features that are not 0, by column */
    uint64_t entry_count;  /* about as many as the file has */
    lam_strings row_names; /* from a file of their own; one for each row, or none */

    uint64_t rows_read;
    bool is_finished;
    float *numbers;         /* the current row, one per column; NULL if it is in `splitter` */
    bool has_spelled_cells; /* some columns hold text, which is NaN in `numbers` */
    lam_lines lines;
    lam_splitter splitter;
    lam_notation notation;
    lam_number_text cell_text;
    bool has_rounded_text; /* and has said so */
};

/* `path` and what `desc` points to must outlive the reader. */
bool lam_reader_open(const char *path, const lam_reader_desc *desc, lam_reader **reader,
                     lam_error *err);
void lam_reader_close(lam_reader **handle);

/* Moves to the next row, or sets `is_finished`. */
bool lam_reader_next(lam_reader *reader, lam_error *err);

/* The values of the current row in `columns`, where LAM_NOT_FOUND gives 0 and NULL stands for the
 * first `count`. Text is an error, and in a text file so is infinity. */
bool lam_reader_numbers(lam_reader *reader, const uint32_t *columns, uint32_t count, float *values,
                        lam_error *err);
/* A cell of the current row as text, valid until the next call; NULL if it is missing. */
const char *lam_reader_text(lam_reader *reader, uint32_t column);

/* Whether the name has one of the formats' `endings`. */
bool lam_is_table_path(const char *path);

/* For formats. */

/* Makes `columns`, and `numbers` for a format that has no cells. */
bool lam_reader_start_numbers(lam_reader *reader, uint64_t columns, lam_error *err);
/* Splits the next line that is neither blank nor starts with `comment`, or sets `is_finished`. */
bool lam_reader_split_next(lam_reader *reader, char comment, lam_error *err);
/* Sets the error for a row whose number of cells is wrong, and is false. */
bool lam_reader_fail_ragged(const lam_reader *reader, size_t wanted, const char *remedy,
                            lam_error *err);
/* The first line of the file's head that is not blank and does not start with #, from `from` on, or
 * with NULL from the top. The line ends at a CR, LF or NUL. */
const char *lam_head_line(const lam_input *input, const char *from);

#endif
