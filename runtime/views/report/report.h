/* report.html: one page that holds its own script, styles and data. C gathers the contents as JSON,
 * and the scripts in page/ draw them. A family may add a part, with scripts of its own. */
#ifndef LAM_VIEWS_REPORT_REPORT_H
#define LAM_VIEWS_REPORT_REPORT_H

#include "views/job.h"

/* Running out of memory sticks to `failed`, so add everything and check once. */
struct lam_html_report {
    lam_model *model;
    bool shows_rows;     /* the config allows them */
    const char *no_data; /* why a saved model has not got its table back; or NULL */
    json_t *contents;
    json_t *omitted;    /* patterns of the plots that it leaves out */
    lg_text arrays;     /* base64, which the contents refer to by [start, length] */
    size_t text_length; /* of the users' text in the contents */
    size_t end;         /* where lam_html_size() should stop, for the part that is being made */
    bool failed;
};

/* report.c */

/* Gathers all but the pictures. Release the report whether or not it succeeds. */
bool lam_html_begin(lam_html_report *report, lam_model *model, lam_error *err);
bool lam_html_wants_plot(const lam_html_report *report, const lam_view *view);
/* It is left out, and named, if the page has no room for it. */
void lam_html_add_picture(lam_html_report *report, const char *title, const lg_text *png);
/* The page, to free(). */
char *lam_html_finish(lam_html_report *report, lam_error *err);
void lam_html_release(lam_html_report *report);

/* Leaves out a stage's plots whose names match a pattern such as "column-*". */
void lam_html_omit_plots(lam_html_report *report, const lam_stage *stage, const char *pattern);

/* inputs.c: what was read. */
json_t *lam_html_describe_data(lam_html_report *report);
json_t *lam_html_describe_config(lam_html_report *report);

/* contents.c */

enum { LAM_MAX_HTML_TEXT = 120 }; /* bytes of a name or a cell; the rest is cut */
enum { LAM_HTML_CATEGORY_COLORS = 60 };

static inline size_t lam_html_size(const lam_html_report *report)
{
    return report->arrays.length + report->text_length;
}

/* The bytes that the part may still take. */
static inline size_t lam_html_room(const lam_html_report *report)
{
    return report->end > lam_html_size(report) ? report->end - lam_html_size(report) : 0;
}

/* Both take the reference. */
void lam_html_put(lam_html_report *report, json_t *object, const char *key, json_t *value);
void lam_html_append(lam_html_report *report, json_t *array, json_t *value);

/* Any bytes will do. */
json_t *lam_html_text(lam_html_report *report, const char *text);
/* The same for a column, which may have only a number. */
json_t *lam_html_name(lam_html_report *report, const char *name);
json_t *lam_html_bytes(lam_html_report *report, const void *bytes, size_t size);

/* A value for each of some units or rows, with NaN for none. */
typedef struct lam_html_column {
    lam_variable variable; /* its name and kind, and a category's values */
    const double *values;
    size_t count;
    double bend;   /* of its colours, as in lam_scale */
    bool is_exact; /* it keeps a float's seven digits, rather than four or five */
} lam_html_column;

/* The bytes of the page that a value takes. */
enum { LAM_HTML_VALUE_SIZE = 4, LAM_HTML_EXACT_VALUE_SIZE = 6 };

json_t *lam_html_pack_column(lam_html_report *report, const lam_html_column *column);

static inline lam_variable lam_html_category(const char *name, const lam_strings *values)
{
    return (lam_variable){.kind = LAM_VARIABLE_CATEGORY, .name = name, .values = *values};
}

/* Whether samples of this shape can be shown as pictures. */
static inline bool lam_html_is_tile(lam_shape shape)
{
    return shape.width > 1 && shape.height > 1 && (shape.channels == 1 || shape.channels == 3);
}

/* Small pictures, which share a range of grey or colour. */
typedef struct lam_html_tiles {
    lam_shape shape;
    uint32_t step; /* each pixel that is kept is the mean of step x step */
    size_t count;
    float *values;
} lam_html_tiles;

/* Makes room for `most` pictures, with the least `step` at which they fit in `room` bytes of the
 * page. */
bool lam_html_tiles_create(lam_html_tiles *tiles, lam_shape shape, size_t most, size_t room,
                           lam_error *err);
void lam_html_tiles_add(lam_html_tiles *tiles, const float *picture);
/* Also frees them. */
json_t *lam_html_pack_tiles(lam_html_report *report, lam_html_tiles *tiles);

#endif
