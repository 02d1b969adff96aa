#include "data/table/draw.h"

#include "base/memory.h"

/* Weights that are no counts are rounded to about 2^40 copies in all, which doubles add exactly. */
enum { COPY_BITS = 40 };

lam_weighing lam_table_weigh(const lam_table *table, const lam_share *share)
{
    if (!table->row_weights)
        return (lam_weighing){(double)table->total_rows, table->total_rows, true};
    struct {
        double total, rows, fractions;
    } sums = {0};
    for (uint64_t row = 0; row < table->rows; row++) {
        const float weight = table->row_weights[row];
        sums.total += weight;
        sums.rows += weight > 0;
        sums.fractions += weight != floorf(weight);
    }
    lam_share_sum(share, &sums.total, sizeof sums / sizeof(double));
    return (lam_weighing){sums.total, (uint64_t)sums.rows, sums.fractions == 0};
}

static double copies_per_weight(lam_weighing weighing)
{
    const int bits = weighing.total > 0 ? ilogb(weighing.total) : 0;
    return weighing.are_whole && bits < COPY_BITS ? 1 : ldexp(1, COPY_BITS - bits);
}

static uint64_t copies_of(const lam_table *table, double per_weight, uint64_t row)
{
    return (uint64_t)(table->row_weights[row] * per_weight + 0.5);
}

/* The copies of this share, among those of all. */
typedef struct copy_range {
    uint64_t first, end, total;
} copy_range;

static copy_range place_copies(const lam_table *table, const lam_share *share, double per_weight)
{
    uint64_t own = 0;
    for (uint64_t row = 0; row < table->rows; row++)
        own += copies_of(table, per_weight, row);
    copy_range copies = {0};
    copies.total = lam_share_scan(share, own, &copies.first);
    copies.end = copies.first + own;
    return copies;
}

bool lam_table_draw(const lam_table *table, const lam_share *share, lam_random random,
                    uint64_t most, lam_draw *draw, lam_error *err)
{
    const double per_weight = copies_per_weight(lam_table_weigh(table, share));
    const copy_range copies =
        table->row_weights
            ? place_copies(table, share, per_weight)
            : (copy_range){table->first_row, table->first_row + table->rows, table->total_rows};
    *draw = (lam_draw){.count = LAM_MIN(most, copies.total)};
    uint64_t *picks = draw->picks = lam_alloc(draw->count, sizeof *picks, err);
    if (!picks)
        return false;
    lam_random_sample(&random, copies.total, draw->count, picks);
    for (uint64_t i = 0; i < draw->count; i++) {
        draw->first += picks[i] < copies.first;
        draw->end += picks[i] < copies.end;
        picks[i] -= copies.first;
    }
    for (uint64_t i = draw->first, rows = 0, passed = 0; table->row_weights && i < draw->end; i++) {
        while (passed <= picks[i])
            passed += copies_of(table, per_weight, rows++);
        picks[i] = rows - 1;
    }
    return true;
}

/* Systematic resampling: even steps along the summed weights, from a random start. */
static void resample(const float *weights, uint64_t count, const uint32_t *rows, lam_random *random,
                     uint32_t *order)
{
    double total = 0, passed = 0;
    for (uint64_t i = 0; i < count; i++)
        total += weights[rows ? rows[i] : i];
    const double start = lam_random_uniform(random);
    uint32_t row = rows ? rows[0] : 0;
    for (uint64_t place = 0, next = 0; place < count; place++) {
        const double goal = ((double)place + start) / (double)count * total;
        for (; passed <= goal && passed < total; next++) {
            row = rows ? rows[next] : (uint32_t)next;
            passed += weights[row];
        }
        order[place] = row;
    }
}

void lam_epoch_rows(const uint32_t *rows, uint64_t count, const float *weights, lam_random *random,
                    uint32_t *order)
{
    if (weights && count > 0)
        resample(weights, count, rows, random, order);
    for (uint64_t i = 0; !weights && i < count; i++)
        order[i] = rows ? rows[i] : (uint32_t)i;
}
