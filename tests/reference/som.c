#include "reference/som.h"

#include <math.h>
#include <stdlib.h>

#include "support/check.h"

static uint32_t units_of(const ref_som *som)
{
    return som->grid.width * som->grid.height;
}

double ref_som_distance(const ref_som *som, const float *row, uint32_t unit)
{
    const double *weights = som->weights + (size_t)unit * som->features;
    struct {
        double known, squares, absolute, largest, product, row, unit;
    } sum = {0};
    for (uint32_t feature = 0; feature < som->features; feature++) {
        double x = row[feature];
        double w = weights[feature];
        if (isnan(x))
            continue;
        sum.known++;
        sum.squares += (x - w) * (x - w);
        sum.absolute += fabs(x - w);
        sum.largest = fabs(x - w) > sum.largest ? fabs(x - w) : sum.largest;
        sum.product += x * w;
        sum.row += x * x;
        sum.unit += w * w;
    }
    if (sum.known == 0)
        return NAN;
    switch (som->distance) {
    case LAM_EUCLIDEAN:
        return sqrt(sum.squares * som->features / sum.known);
    case LAM_MANHATTAN:
        return sum.absolute * som->features / sum.known;
    case LAM_CHEBYSHEV:
        return sum.largest;
    default:
        return sum.row * sum.unit > 0 ? 1 - sum.product / sqrt(sum.row * sum.unit) : 1;
    }
}

ref_winner ref_som_search(const ref_som *som, const float *row)
{
    ref_winner best = {LAM_NO_UNIT, LAM_NO_UNIT, INFINITY, INFINITY};
    for (uint32_t unit = 0; unit < units_of(som); unit++) {
        double distance = ref_som_distance(som, row, unit);
        if (distance < best.distance)
            best = (ref_winner){unit, best.unit, distance, best.distance};
        else if (distance < best.second_distance)
            best = (ref_winner){best.unit, unit, best.distance, distance};
    }
    return best;
}

static double shortest(double gap, double period, bool wraps)
{
    return wraps ? fmin(fabs(gap), period - fabs(gap)) : fabs(gap);
}

static double gaussian_factor(double gap, double sigma)
{
    double factor = exp(-gap * gap / (2 * sigma * sigma));
    return factor < 1e-6 ? 0 : factor;
}

double ref_som_neighborhood(const ref_som *som, uint32_t unit, uint32_t winner, double sigma)
{
    const lam_grid *grid = &som->grid;
    bool is_hex = grid->kind == LAM_GRID_HEX;
    uint32_t row = unit / grid->width;
    uint32_t winner_row = winner / grid->width;
    double x = unit % grid->width + (is_hex ? 0.5 * (row % 2) : 0);
    double winner_x = winner % grid->width + (is_hex ? 0.5 * (winner_row % 2) : 0);
    double across = shortest(x - winner_x, grid->width, grid->wrap != LAM_WRAP_NONE);
    double rows = shortest((double)row - winner_row, grid->height, grid->wrap == LAM_WRAP_TORUS);
    double down_square = rows * rows * (is_hex ? 0.75 : 1);
    double distance = sqrt(across * across + down_square);
    switch (som->neighborhood) {
    case LAM_GAUSSIAN:
        return gaussian_factor(across, sigma) * gaussian_factor(sqrt(down_square), sigma);
    case LAM_BUBBLE:
        return distance <= sigma;
    default:
        return fmax(0, 1 - distance / (sigma + 1));
    }
}

static void move_to_mean(ref_som *som, uint32_t unit, const lam_batch *rows,
                         const uint32_t *winners, const double *pull_of_winner)
{
    double *sums = test_allocate(som->features, sizeof *sums);
    double *masses = test_allocate(som->features, sizeof *masses);
    for (uint64_t row = 0; row < rows->count; row++) {
        double pull = winners[row] == LAM_NO_UNIT ? 0 : pull_of_winner[winners[row]];
        pull *= rows->weights ? rows->weights[row] : 1;
        for (uint32_t feature = 0; pull > 0 && feature < som->features; feature++) {
            double value = rows->values[row * som->features + feature];
            sums[feature] += isnan(value) ? 0 : pull * value;
            masses[feature] += isnan(value) ? 0 : pull;
        }
    }
    for (uint32_t feature = 0; feature < som->features; feature++)
        if (masses[feature] > 0)
            som->weights[(size_t)unit * som->features + feature] = sums[feature] / masses[feature];
    free(sums);
    free(masses);
}

void ref_som_batch(ref_som *som, const lam_batch *rows, const uint32_t *winners, double sigma)
{
    uint32_t *chosen = test_allocate(rows->count, sizeof *chosen);
    bool *wins = test_allocate(units_of(som), sizeof *wins);
    double *pulls = test_allocate(units_of(som), sizeof *pulls);
    for (uint64_t row = 0; row < rows->count; row++) {
        chosen[row] =
            winners ? winners[row] : ref_som_search(som, rows->values + row * som->features).unit;
        if (chosen[row] != LAM_NO_UNIT)
            wins[chosen[row]] = true;
    }
    for (uint32_t unit = 0; unit < units_of(som); unit++) {
        for (uint32_t winner = 0; winner < units_of(som); winner++)
            if (wins[winner])
                pulls[winner] = ref_som_neighborhood(som, unit, winner, sigma);
        move_to_mean(som, unit, rows, chosen, pulls);
    }
    free(chosen);
    free(wins);
    free(pulls);
}

void ref_som_train_online(ref_som *som, const float *row, double rate, double sigma)
{
    uint32_t winner = ref_som_search(som, row).unit;
    for (uint32_t unit = 0; winner != LAM_NO_UNIT && unit < units_of(som); unit++) {
        double share = rate * ref_som_neighborhood(som, unit, winner, sigma);
        double *weights = som->weights + (size_t)unit * som->features;
        for (uint32_t feature = 0; feature < som->features; feature++)
            if (!isnan(row[feature]))
                weights[feature] += share * (row[feature] - weights[feature]);
    }
}
