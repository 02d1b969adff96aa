/* Selection by radix: each pass counts the next byte of the values that match the bytes found so
 * far. Counts add up over processes, which sorted values would not. */
#include "layers/som/clusters/medians.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "base/threads.h"

enum { BAND = 16, ROWS_AHEAD = 8, DIGIT_BITS = 8, DIGITS = 1 << DIGIT_BITS, KEY_BITS = 32 };
static const uint32_t sign_bit = 1U << 31;

/* A band of features in one group of rows; each has two searches, for its two middles. */
typedef struct selection {
    double counts[BAND][2][DIGITS + 1];
    /* The weight that lies below the middle, among the values that match; -1 where there are none.
     */
    double ranks[BAND][2];
    uint32_t prefixes[2][BAND];
} selection;

typedef union pun {
    float value;
    uint32_t bits;
} pun;

/* Keys are in the order of their values. */
static uint32_t key_of(float value)
{
    uint32_t bits = (pun){.value = value}.bits;
    return bits & sign_bit ? ~bits : bits | sign_bit;
}

static float value_of(uint32_t key)
{
    return (pun){.bits = key & sign_bit ? key & ~sign_bit : ~key}.value;
}

/* Values that do not match go to a spare counter, since a branch here would be a coin toss. */
static void count_digits(selection *work, const float *values, uint32_t count, int shift,
                         double weight)
{
    uint32_t digits[2][BAND];
#pragma omp simd
    for (uint32_t i = 0; i < count; i++) {
        uint32_t key = key_of(values[i]) >> shift, absent = isnan(values[i]) != 0;
        digits[0][i] = (key >> DIGIT_BITS ^ work->prefixes[0][i]) | absent ? DIGITS : key % DIGITS;
        digits[1][i] = (key >> DIGIT_BITS ^ work->prefixes[1][i]) | absent ? DIGITS : key % DIGITS;
    }
    for (uint32_t i = 0; i < count; i++) {
        work->counts[i][0][digits[0][i]] += weight;
        work->counts[i][1][digits[1][i]] += weight;
    }
}

static void choose_digit(selection *work, size_t feature, size_t side, bool is_first)
{
    const double *counts = work->counts[feature][side];
    double *rank = &work->ranks[feature][side];
    if (is_first) {
        double total = 0;
        for (size_t digit = 0; digit < DIGITS; digit++)
            total += counts[digit];
        *rank = total > 0 ? total / 2 : -1;
    }
    /* The lower middle is the first value that reaches half the weight, and the upper the first
     * that passes it. Rounded sums must not carry either past the last value. */
    uint32_t digit = 0, last = DIGITS - 1;
    while (last > 0 && counts[last] == 0)
        last--;
    for (; digit < last && (side ? *rank >= counts[digit] : *rank > counts[digit]); digit++)
        *rank -= counts[digit];
    work->prefixes[side][feature] = work->prefixes[side][feature] << DIGIT_BITS | digit;
}

static void select_band(lam_batch rows, const lam_buckets *groups, uint32_t group, uint32_t first,
                        const lam_share *share, lam_middle *middles)
{
    uint32_t count = LAM_MIN(BAND, rows.features - first);
    selection work = {0};
    for (int shift = KEY_BITS - DIGIT_BITS; shift >= 0; shift -= DIGIT_BITS) {
        memset(work.counts, 0, sizeof work.counts);
        const float *band = rows.values + first;
        for (size_t i = groups->starts[group], end = groups->starts[group + 1]; i < end; i++) {
            if (i + ROWS_AHEAD < end)
                __builtin_prefetch(band + (size_t)groups->items[i + ROWS_AHEAD] * rows.features);
            count_digits(&work, band + (size_t)groups->items[i] * rows.features, count, shift,
                         lam_batch_weight(&rows, groups->items[i]));
        }
        lam_share_sum(share, (double *)work.counts, (size_t)count * 2 * (DIGITS + 1));
        for (size_t i = 0; i < (size_t)count * 2; i++)
            choose_digit(&work, i / 2, i % 2, shift == KEY_BITS - DIGIT_BITS);
    }
    for (size_t i = 0; i < count; i++)
        middles[(size_t)group * rows.features + first + i] =
            work.ranks[i][0] < 0
                ? (lam_middle){NAN, NAN}
                : (lam_middle){value_of(work.prefixes[0][i]), value_of(work.prefixes[1][i])};
}

void lam_find_middles(lam_batch rows, const lam_buckets *groups, const lam_share *share,
                      lam_middle *middles)
{
    size_t bands = lam_divide_up(rows.features, BAND);
    /* Processes must reach their reductions in one order. */
#pragma omp parallel for schedule(dynamic) if (share->count <= 1)                                  \
    num_threads(lam_threads_for(8.0 * (double)rows.count * rows.features))
    for (size_t job = 0; job < groups->count * bands; job++)
        select_band(rows, groups, (uint32_t)(job / bands), (uint32_t)(job % bands * BAND), share,
                    middles);
}
