/* What a map tells of rows, for the files of this family. */
#ifndef LAM_LAYERS_SOM_ANSWERS_ANSWERS_H
#define LAM_LAYERS_SOM_ANSWERS_ANSWERS_H

#include "layers/som/map.h"

/* matched.c */

/* Opens the feed, unless that is done. The table must outlive `data`, which starts zeroed; release
 * that whether or not this succeeds. */
bool lam_matched_open(const lam_map *map, const lam_table *table, lam_matched *data,
                      lam_error *err);
/* The same, and sets `rows`. */
bool lam_matched_fill(const lam_map *map, const lam_table *table, lam_matched *data,
                      lam_error *err);
/* The same, and sets `winners`. */
bool lam_map_match(const lam_map *map, const lam_table *table, lam_matched *data, lam_error *err);
void lam_matched_release(lam_matched *data);

/* Sets `rows` to about `most` of those of `data`, which is open, and not yet whitened. They are
 * drawn from the shares of all processes, and are the same however many there are. */
bool lam_matched_draw(const lam_map *map, lam_matched *data, const char *purpose, uint64_t most,
                      lam_matched *drawn, lam_error *err);
bool lam_matched_whiten(const lam_map *map, lam_matched *drawn, lam_error *err);

/* `desc` has the rows, and what training adds; the rest is filled in. */
bool lam_map_create_engine(const lam_map *map, lam_engine_desc desc, lam_engine **engine,
                           lam_error *err);
/* Fills `winners`, with an engine for these rows, or with one of its own if that is NULL. */
bool lam_matched_search(const lam_map *map, lam_matched *data, lam_engine *engine, lam_error *err);

/* Adds the paths as outputs name them: without the folder that they all start with. */
bool lam_add_short_names(lam_strings *names, const lam_strings *paths, lam_error *err);

/* memory.c */

/* Fails for a map of windows, which has no one winner for a row. */
bool lam_map_check_whole_rows(const lam_map *map, lam_error *err);

/* columns.c */

/* A column of `data.color_by`, per unit, which exists once training has finished; or what the units
 * predict. */
typedef struct lam_map_column {
    const char *name;
    const char *meaning; /* a sentence; NULL for `color_by` */
    /* The mean of the unit's rows or, for a text column, the index of their commonest category;
     * NaN where it has none. */
    float *values;
    lam_strings categories; /* empty for a column of numbers */
} lam_map_column;

/* Keeps them among the stage's facts. */
bool lam_map_keep_columns(lam_map *map, lam_error *err);
size_t lam_map_column_count(const lam_map *map);
bool lam_map_column_read(const lam_map *map, size_t index, lam_map_column *column, lam_error *err);
void lam_map_column_release(lam_map_column *column);

/* codebook.c */

/* Writes each unit's weights as the values that they stand for, if some are categories or dates. */
bool lam_map_write_codebook(const lam_map *map, const char *folder, lam_error *err);

/* The entries of lam_trainer and lam_export. */

bool lam_map_write_tables(lam_stage *stage, const char *folder, lam_error *err);
bool lam_map_apply(lam_stage *stage, const lam_apply_job *job, lam_error *err);
bool lam_map_answer(lam_stage *stage, lam_table *table, bool imputes, lam_answers *answers,
                    lam_error *err);
bool lam_map_match_table(lam_stage *stage, const lam_table *table, lam_match *matches,
                         lam_error *err);
bool lam_map_distances(lam_stage *stage, const lam_table *table, lam_tensor **distances,
                       lam_error *err);
/* Writes NAME.wts, NAME.umx and, if the training data is still there, NAME.bm, where NAME is the
 * layer's. */
bool lam_map_export_esom(lam_stage *stage, const char *folder, lam_error *err);

#endif
