#include "data/table/summary.h"

#include <math.h>

#include "base/memory.h"
#include "base/threads.h"
#include "base/vectors.h"
#include "data/sparse/columns.h"
#include "data/table/row_weights.h"

enum { MAX_PARTS = 16, MIN_PART_ROWS = 1024, CACHED_VALUES = 1 << 12, TOGETHER = 4 };

/* Of some rows, one item per feature. Sums are of the distance from a value of the same column,
 * which keeps the variance of data far from the origin exact. */
typedef struct column_sums {
    double *sums, *squares;
    uint32_t *missing;
    float *least, *most;
} column_sums;

static size_t part_stride(size_t features)
{
    return lam_thread_stride(features, sizeof(float));
}

static column_sums part_of(column_sums all, size_t part, size_t features)
{
    size_t at = part * part_stride(features);
    return (column_sums){all.sums + at, all.squares + at, all.missing + at, all.least + at,
                         all.most + at};
}

/* Compilers do not vectorize a loop that chooses between floats and then computes with them. */
static inline float known_or(float value, float otherwise)
{
    union {
        float number;
        uint32_t bits;
    } chosen = {value}, other = {otherwise};
    chosen.bits ^= (chosen.bits ^ other.bits) & -(uint32_t)(isnan(value) != 0);
    return chosen.number;
}

static void find_pivots(const lam_table *table, float *pivots)
{
    size_t features = table->features;
    size_t lacking = features;
    for (size_t feature = 0; feature < features; feature++)
        pivots[feature] = NAN;
    for (uint64_t row = 0; lacking > 0 && row < table->rows; row++) {
        const float *values = table->values + row * features;
        for (size_t feature = 0; feature < features; feature++) {
            if (isnan(pivots[feature]) && !isnan(values[feature])) {
                pivots[feature] = values[feature];
                lacking--;
            }
        }
    }
}

/* With a constant count of rows, the sums stay in registers from one to the next. */
LAM_ALWAYS_INLINE void sum_together(const float *values, size_t rows, size_t features,
                                    const float *pivots, column_sums part)
{
#pragma omp simd
    for (size_t feature = 0; feature < features; feature++) {
        const float pivot = pivots[feature];
        float least = part.least[feature], most = part.most[feature];
        double sum = part.sums[feature], square = part.squares[feature];
        uint32_t missing = part.missing[feature];
#pragma GCC unroll 4
        for (size_t row = 0; row < rows; row++) {
            const float value = values[row * features + feature];
            const double distance = (double)known_or(value, pivot) - pivot;
            missing += isnan(value) != 0;
            sum += distance;
            square += distance * distance;
            least = value < least ? value : least;
            most = value > most ? value : most;
        }
        part.missing[feature] = missing;
        part.sums[feature] = sum;
        part.squares[feature] = square;
        part.least[feature] = least;
        part.most[feature] = most;
    }
}

LAM_WIDE_VECTORS
static void sum_rows(const float *values, uint64_t rows, size_t features, const float *pivots,
                     column_sums part)
{
    for (; rows >= TOGETHER; rows -= TOGETHER, values += TOGETHER * features) {
        lam_read_ahead(values, TOGETHER * features * sizeof(float));
        sum_together(values, TOGETHER, features, pivots, part);
    }
    for (; rows > 0; rows--, values += features)
        sum_together(values, 1, features, pivots, part);
}

/* Returns the rows' checksum, if the table wants it. */
static uint64_t sum_part(const lam_table *table, uint64_t first, uint64_t end, const float *pivots,
                         column_sums part)
{
    const size_t features = table->features,
                 step = lam_round_up(CACHED_VALUES / features + 1, TOGETHER);
    uint64_t checksum = 0;
    for (size_t feature = 0; feature < features; feature++)
        part.least[feature] = part.most[feature] = pivots[feature];
    for (; first < end; first += step) {
        const uint64_t rows = LAM_MIN(step, end - first);
        sum_rows(table->values + first * features, rows, features, pivots, part);
        if (table->wants_fingerprint)
            checksum += lam_table_checksum(table, first, first + rows);
    }
    return checksum;
}

/* Arrays of one item per feature, which the shares combine in turn. */
enum { COUNTS, TOTALS, SPREADS, LEASTS, MOSTS, OWN_COUNTS, OWN_MEANS, MOMENT_COUNT };

static void join_parts(const lam_table *table, column_sums all, size_t parts, const float *pivots,
                       double *const moments[MOMENT_COUNT])
{
    const size_t stride = part_stride(table->features);
    for (size_t feature = 0; feature < table->features; feature++) {
        double count = (double)table->rows;
        double sum = 0;
        double square = 0;
        double least = INFINITY;
        double most = -INFINITY;
        for (size_t at = feature; at < parts * stride; at += stride) {
            count -= all.missing[at];
            sum += all.sums[at];
            square += all.squares[at];
            least = fmin(least, all.least[at]);
            most = fmax(most, all.most[at]);
        }
        moments[COUNTS][feature] = moments[OWN_COUNTS][feature] = count;
        moments[OWN_MEANS][feature] = count > 0 ? pivots[feature] + sum / count : 0;
        moments[TOTALS][feature] = moments[OWN_MEANS][feature] * count;
        moments[SPREADS][feature] = count > 0 ? square - sum * sum / count : 0;
        moments[LEASTS][feature] = least;
        moments[MOSTS][feature] = most;
    }
}

static bool measure_share(lam_table *table, double *const moments[MOMENT_COUNT], lam_error *err)
{
    size_t features = table->features;
    size_t parts = LAM_MIN(MAX_PARTS, table->rows / MIN_PART_ROWS + 1);
    size_t length = parts * part_stride(features);
    float *pivots = lam_alloc(features, sizeof *pivots, err);
    column_sums all = {
        lam_alloc(length, sizeof(double), err),   lam_alloc(length, sizeof(double), err),
        lam_alloc(length, sizeof(uint32_t), err), lam_alloc(length, sizeof(float), err),
        lam_alloc(length, sizeof(float), err),
    };
    bool ok = pivots && all.sums && all.squares && all.missing && all.least && all.most;
    if (ok) {
        find_pivots(table, pivots);
        uint64_t checksum = 0;
#pragma omp parallel for reduction(+ : checksum) num_threads(lam_threads_for((double)table->rows * table->features))
        for (size_t part = 0; part < parts; part++)
            checksum +=
                sum_part(table, table->rows * part / parts, table->rows * (part + 1) / parts,
                         pivots, part_of(all, part, features));
        if (table->wants_fingerprint)
            table->fingerprint = checksum;
        table->wants_fingerprint = false;
        join_parts(table, all, parts, pivots, moments);
    }
    free(pivots);
    free(all.sums);
    free(all.squares);
    free(all.missing);
    free(all.least);
    free(all.most);
    return ok;
}

static void join_shares(lam_table *table, const lam_share *share,
                        double *const moments[MOMENT_COUNT])
{
    size_t features = table->features;
    lam_share_sum(share, moments[COUNTS], features);
    lam_share_sum(share, moments[TOTALS], features);
    lam_share_combine(share, moments[LEASTS], features, LAM_REDUCE_MIN);
    lam_share_combine(share, moments[MOSTS], features, LAM_REDUCE_MAX);
    for (size_t feature = 0; feature < features; feature++) {
        double mean = moments[TOTALS][feature] / fmax(moments[COUNTS][feature], 1);
        double shift = moments[OWN_MEANS][feature] - mean;
        moments[SPREADS][feature] += moments[OWN_COUNTS][feature] * shift * shift;
    }
    lam_share_sum(share, moments[SPREADS], features);

    table->missing = 0;
    for (size_t feature = 0; feature < features; feature++) {
        double count = moments[COUNTS][feature];
        lam_summary *summary = &table->summaries[feature];
        *summary = (lam_summary){.missing = table->total_rows - (uint64_t)count};
        table->missing += summary->missing;
        if (count == 0)
            continue;
        summary->least = moments[LEASTS][feature];
        summary->most = moments[MOSTS][feature];
        bool is_constant = summary->least == summary->most;
        summary->mean = is_constant ? summary->least : moments[TOTALS][feature] / count;
        summary->deviation = is_constant ? 0 : sqrt(fmax(moments[SPREADS][feature], 0) / count);
    }
}

bool lam_table_summarize(lam_table *table, const lam_share *share, lam_error *err)
{
    if (table->sparse.starts)
        return lam_sparse_summarize(table, share, err);
    if (!table->summaries)
        table->summaries = lam_alloc(table->features, sizeof *table->summaries, err);
    double *block = lam_alloc((uint64_t)MOMENT_COUNT * table->features, sizeof *block, err);
    double *moments[MOMENT_COUNT] = {0};
    for (size_t i = 0; block && i < MOMENT_COUNT; i++)
        moments[i] = block + i * table->features;
    bool ok = table->summaries && block && measure_share(table, moments, err);
    ok = lam_share_agree(share, ok, err) && ok;
    if (ok)
        join_shares(table, share, moments);
    free(block);
    return ok && (!table->row_weights || lam_table_weigh_summaries(table, share, err));
}
