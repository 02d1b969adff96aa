/* The keys of a config's `data:` section that describe a table. Reading them opens no file. */
#ifndef LAM_DATA_TABLE_SOURCE_H
#define LAM_DATA_TABLE_SOURCE_H

#include "config/config.h"
#include "data/formats/options.h"

typedef enum lam_normalize {
    LAM_NORMALIZE_NONE,
    LAM_NORMALIZE_ZSCORE,
    LAM_NORMALIZE_MINMAX,
    LAM_NORMALIZE_UNIT
} lam_normalize;

extern const char *const lam_normalize_names[];

/* It points into the config, which must outlive it. Absent keys are NULL. */
typedef struct lam_source {
    lam_node *section;
    lam_node *train, *labels;                              /* files */
    lam_node *label, *names, *ignore, *columns, *color_by; /* columns */
    lam_node *categories, *dates, *row_weights;
    bool only_measurements;
    lam_node *target;
    lam_node *transform, *weights;
    lam_normalize normalize;
    uint64_t rows_per_file; /* 0 for all */
    lam_read_options options;
} lam_source;

/* Mistakes stick to the config. `train` may be absent, for rows from memory. */
lam_source lam_source_read(lam_node *section);

/* Refuses the keys that only a file's or a frame's columns can serve. */
bool lam_source_check_for_rows(const lam_source *source, lam_error *err);

/* What an entry of `dates` asks for: the bits 1 << lam_variable_kind. */
unsigned lam_source_date_kinds(const lam_source *source, size_t entry);

/* The `data:` section that suits these files, as one line of YAML in braces; free() it. It z-scores
 * tables, picks their label and uses their categories, and it linearizes, compensates and
 * transforms FCS files. */
char *lam_source_suggest(const char *const *patterns, size_t count, lam_error *err);
/* The same for a frame. Its `train` is null. */
char *lam_source_suggest_frame(const lam_frame *frame, lam_error *err);

#endif
