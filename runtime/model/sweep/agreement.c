#include "model/sweep/agreement.h"

#include "base/memory.h"

static double count_pairs(const double *sizes, size_t count, double scale)
{
    double pairs = 0;
    for (size_t i = 0; i < count; i++)
        pairs += scale * sizes[i] * (scale * sizes[i] - 1) / 2;
    return pairs;
}

bool lam_adjusted_rand(const lam_batch *rows, const int16_t *first, const int16_t *second,
                       double *index, lam_error *err)
{
    int highest = 0;
    for (uint64_t row = 0; row < rows->count; row++)
        highest = LAM_MAX(highest, LAM_MAX(first[row], second[row]));
    const size_t side = (size_t)highest + 1;
    double *shared = lam_alloc(side * (side + 2), sizeof *shared, err), total = 0, counted = 0;
    if (!shared)
        return false;
    double *firsts = shared + side * side, *seconds = firsts + side;
    for (uint64_t row = 0; row < rows->count; row++) {
        if (first[row] < 0 || second[row] < 0)
            continue;
        const double weight = lam_batch_weight(rows, row);
        shared[(size_t)first[row] * side + (size_t)second[row]] += weight;
        firsts[first[row]] += weight;
        seconds[second[row]] += weight;
        total += weight;
        counted += weight > 0;
    }
    /* Weights that are shares, rather than counts, would leave no pairs. */
    const double scale = fmax(counted / total, 1);
    const double in_first = count_pairs(firsts, side, scale);
    const double in_second = count_pairs(seconds, side, scale);
    const double by_chance = in_first * in_second / count_pairs(&total, 1, scale);
    const double most = (in_first + in_second) / 2 - by_chance;
    *index =
        most > 1e-9 * by_chance ? (count_pairs(shared, side * side, scale) - by_chance) / most : 1;
    free(shared);
    return true;
}
