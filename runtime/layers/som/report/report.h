/* A map's part of report.html. The scripts in page/ draw it. */
#ifndef LAM_LAYERS_SOM_REPORT_REPORT_H
#define LAM_LAYERS_SOM_REPORT_REPORT_H

#include "layers/som/answers/answers.h"
#include "views/report/report.h"

/* part.c: the entry of lam_family_views. */
bool lam_map_add_to_report(lam_stage *stage, lam_html_report *report, json_t **part,
                           lam_error *err);

/* weights.c */

/* Which variables to show, where not all fit. */
typedef struct lam_ranking {
    uint32_t count;
    uint32_t *order; /* those that vary most come first; NULL keeps their own order */
} lam_ranking;

/* The first `count` of them, in their own order; free() it. */
uint32_t *lam_ranking_first(const lam_ranking *ranking, uint32_t count, lam_error *err);

/* Puts the codebook as `tiles` or as `planes`, in at most `room` bytes. Sets the ranking, if the
 * map's features are the data's; free() its `order`. */
bool lam_map_report_weights(const lam_map *map, lam_html_report *report, size_t room, json_t *part,
                            lam_ranking *ranking, lam_error *err);

/* Adds a text such as "cat (0.4), dog (0.25)" for the largest values of a scaled row. Its `indices`
 * may be NULL, for all the features. */
bool lam_add_largest_values(const lam_recipe *recipe, lam_sparse_row row, lam_strings *texts,
                            lam_error *err);

/* rows.c */

/* Puts `rows`: a seeded sample of each unit's, in the room that is left. `map->data` has winners.
 */
bool lam_map_report_rows(const lam_map *map, lam_html_report *report, const lam_ranking *ranking,
                         json_t *part, lam_error *err);

#endif
