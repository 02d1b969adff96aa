/* In training, the target helps a row to its winner, so neighbouring units split the rows by
 * their targets in a way that the features cannot repeat. A unit therefore predicts from the rows
 * that it wins by its weights alone. These may be few, so it also leans on its neighbours' rows, as
 * far as that lowers the leave-one-out error. */
#include "layers/som/supervised/targets.h"

#include "base/memory.h"

/* The neighbours count as 2^n rows, for an n in this range. */
enum { LEAST_PRIOR_POWER = -4, MOST_PRIOR_POWER = 6 };
/* What training left in a unit counts as so many rows, for a unit with no neighbours to lean on. */
static const double trained_rows = 0.01;

/* Targets are standardized here, so that several weigh alike and no sum loses its digits. */
typedef struct estimator {
    const lam_map *map;
    size_t units, count;
    lam_target_moments moments;
    float *targets;
    double *rows, *squares, *sums; /* one block: per unit, per unit, and units x count */
    double *priors;                /* units x count */
} estimator;

static double origin_of(const estimator *self, size_t target)
{
    return self->map->som->predicts_classes ? 0 : self->moments.means[target];
}

static double scale_of(const estimator *self, size_t target)
{
    const double variance = self->moments.variances[target];
    return self->map->som->predicts_classes || variance == 0 ? 1 : sqrt(variance);
}

static void add_rows(estimator *self)
{
    const lam_som *som = self->map->som;
    const lam_matched *data = &self->map->data;
    for (uint64_t row = 0; row < data->rows.count; row++) {
        const size_t unit = data->winners[row].unit;
        if (unit == LAM_NO_UNIT || !lam_has_target(som, data->table, row))
            continue;
        const double weight = lam_batch_weight(&data->rows, row) * som->hits_per_weight;
        self->rows[unit] += weight;
        if (som->predicts_classes) {
            self->sums[unit * self->count + data->table->labels.of_row[row]] += weight;
            self->squares[unit] += weight;
        }
        for (size_t i = 0; !som->predicts_classes && i < self->count; i++) {
            const double value =
                (data->table->targets.values[row * self->count + i] - origin_of(self, i)) /
                scale_of(self, i);
            self->sums[unit * self->count + i] += weight * value;
            self->squares[unit] += weight * value * value;
        }
    }
    lam_share_sum(&data->share, self->rows, self->units * (2 + self->count));
}

static void find_prior(estimator *self, uint32_t unit)
{
    uint32_t others[LAM_MAX_NEIGHBORS];
    const uint32_t neighbors = lam_grid_neighbors(&self->map->som->grid, unit, others);
    for (size_t i = 0; i < self->count; i++) {
        const size_t at = unit * self->count + i;
        double rows = trained_rows;
        double sum = trained_rows * (self->targets[at] - origin_of(self, i)) / scale_of(self, i);
        for (uint32_t k = 0; k < neighbors; k++) {
            rows += self->rows[others[k]];
            sum += self->sums[others[k] * self->count + i];
        }
        self->priors[at] = sum / rows;
    }
}

/* Without a row y, its unit would predict (sum - y + k prior) / (rows - 1 + k), k = prior_rows. */
static double leave_one_out_error(const estimator *self, double prior_rows)
{
    double error = 0;
    for (size_t unit = 0; unit < self->units; unit++) {
        const double rows = self->rows[unit], mass = rows + prior_rows;
        if (rows < 1)
            continue;
        double squares = mass * mass * self->squares[unit];
        for (size_t at = unit * self->count; at < (unit + 1) * self->count; at++) {
            const double total = self->sums[at] + prior_rows * self->priors[at];
            squares += total * (rows * total - 2 * mass * self->sums[at]);
        }
        error += squares / ((mass - 1) * (mass - 1));
    }
    return error;
}

static double choose_prior_rows(const estimator *self)
{
    double best = 0, least = INFINITY;
    for (int power = LEAST_PRIOR_POWER; power <= MOST_PRIOR_POWER; power++) {
        const double prior_rows = ldexp(1, power), error = leave_one_out_error(self, prior_rows);
        best = error < least ? prior_rows : best;
        least = fmin(least, error);
    }
    return best;
}

static void estimate(estimator *self)
{
    /* Then a unit with no rows has targets that suit its weights, as a blend of the same rows. */
    const bool has_learned = self->map->target_weight > 0 && self->map->epochs > 0;
    add_rows(self);
    for (uint32_t unit = 0; unit < self->units; unit++)
        find_prior(self, unit);
    const double prior_rows = choose_prior_rows(self);
    for (size_t at = 0; at < self->units * self->count; at++) {
        const double rows = self->rows[at / self->count];
        const double value = (self->sums[at] + prior_rows * self->priors[at]) / (rows + prior_rows);
        if (rows > 0 || !has_learned)
            self->targets[at] = (float)(origin_of(self, at % self->count) +
                                        value * scale_of(self, at % self->count));
    }
}

bool lam_targets_estimate(lam_map *map, lam_error *err)
{
    const lam_som *som = map->som;
    estimator self = {.map = map, .units = lam_grid_units(&som->grid), .count = som->target_count};
    self.targets = lam_som_targets(som, err);
    self.rows = lam_alloc(self.units * (2 + self.count), sizeof(double), err);
    self.priors = lam_alloc(self.units * self.count, sizeof(double), err);
    bool ok = self.targets && self.rows && self.priors &&
              lam_target_moments_take(som, &map->data, &self.moments, err);
    if (ok) {
        self.squares = self.rows + self.units;
        self.sums = self.squares + self.units;
        estimate(&self);
        ok = lam_block_put(som->targets, "targets", self.targets, err);
    }
    free(self.moments.means);
    free(self.targets);
    free(self.rows);
    free(self.priors);
    return ok;
}
