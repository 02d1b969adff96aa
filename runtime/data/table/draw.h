/* Seeded samples of a table's rows. With weights, they are those of the table that repeats each row
 * as often as it weighs. All shares must make the calls, and get the same whatever their number. */
#ifndef LAM_DATA_TABLE_DRAW_H
#define LAM_DATA_TABLE_DRAW_H

#include "base/random.h"
#include "data/table/share.h"
#include "data/table/table.h"

typedef struct lam_weighing {
    double total;   /* of all the weights */
    uint64_t rows;  /* that weigh anything */
    bool are_whole; /* so they may be counts */
} lam_weighing;

lam_weighing lam_table_weigh(const lam_table *table, const lam_share *share);

typedef struct lam_draw {
    uint64_t count;
    uint64_t first, end; /* the picks that are rows of this share */
    uint64_t *picks;     /* ascending indices into this share, from `first` to `end`; free() it */
} lam_draw;

/* Picks `most` rows, or all if there are fewer. */
bool lam_table_draw(const lam_table *table, const lam_share *share, lam_random random,
                    uint64_t most, lam_draw *draw, lam_error *err);

/* The rows of an epoch that takes one or a few at a time, to be shuffled: `count` of `rows` (NULL
 * for 0, 1, 2 ...). Each comes once or, with `weights`, as often as its share of them asks. */
void lam_epoch_rows(const uint32_t *rows, uint64_t count, const float *weights, lam_random *random,
                    uint32_t *order);

#endif
