/* Cuts lines into cells. With libcsv in its place, reading a table takes twice as long. */
#ifndef LAM_DATA_FORMATS_CSV_SPLITTER_H
#define LAM_DATA_FORMATS_CSV_SPLITTER_H

#include "data/io/lines.h"

/* As a delimiter: any run of spaces and tabs. */
#define LAM_BLANKS ' '

/* Starts as {.delimiter = ...}. */
typedef struct lam_splitter {
    char delimiter;
    char **cells; /* of the last whole record: trimmed, unquoted, and the caller's to change */
    size_t count;
    char opening[3]; /* the first characters of the record's first line */

    size_t cell_capacity;
    char *copy; /* of the record, since its line stays whole for messages */
    size_t copy_capacity;
    size_t line_start, open_cell_start; /* in `copy` */
    bool is_open;                       /* a quoted cell goes on in the next line */
} lam_splitter;

typedef enum lam_split {
    LAM_SPLIT_DONE,
    LAM_SPLIT_OPEN,      /* a quoted cell goes on in the next line */
    LAM_SPLIT_BAD_QUOTE, /* the record is dropped; `err` is not set */
    LAM_SPLIT_FAILED
} lam_split;

lam_split lam_splitter_feed(lam_splitter *splitter, const char *line, size_t length,
                            lam_error *err);

/* Splits the current line, and the next ones while a quoted cell goes on. */
bool lam_splitter_read(lam_splitter *splitter, lam_lines *lines, lam_error *err);

/* Of a cell of the record that lam_splitter_read() last gave. */
lam_place lam_splitter_place(const lam_splitter *splitter, const lam_lines *lines, size_t cell);

/* Whether all cells from `first` on are empty. */
bool lam_splitter_is_empty(const lam_splitter *splitter, size_t first);

/* Adds a cell to the record; `text` is not copied. */
bool lam_splitter_add(lam_splitter *splitter, char *text, lam_error *err);

void lam_splitter_free(lam_splitter *splitter);

/* Whether the line starts with a # that stands apart, and so is no cell such as #ff0000. */
bool lam_is_comment(const char *line);

#endif
