/* Configs, through the public API, against the reference: epoch by epoch, on both engines. */
#include <float.h>
#include <jansson.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/memory.h"
#include "base/random.h"
#include "reference/som.h"
#include "support/device.h"

enum { WIDTH = 7, HEIGHT = 4, UNITS = WIDTH * HEIGHT, FEATURES = 5, ROWS = 90, EPOCHS = 3 };
enum { WEIGHTS = UNITS * FEATURES };

typedef struct variant {
    const char *keys;
    lam_grid_kind kind;
    lam_wrap wrap;
    lam_neighborhood_kind neighborhood;
    lam_distance distance;
    double sigmas[EPOCHS];
    bool is_masked, is_online;
} variant;

static const variant variants[] = {
    {"", .sigmas = {1.75, 1.1067971810589328, 0.7}},
    {"grid: hex, wrap: torus, sigma: [4, 1], distance: cosine", LAM_GRID_HEX, LAM_WRAP_TORUS,
     LAM_GAUSSIAN, LAM_COSINE, .sigmas = {4, 2, 1}, .is_masked = true},
    {"grid: hex, neighborhood: bubble, distance: manhattan, decay: linear, sigma: [3, 1]",
     LAM_GRID_HEX, LAM_WRAP_NONE, LAM_BUBBLE, LAM_MANHATTAN, .sigmas = {3, 2, 1}},
    {"wrap: cylinder, neighborhood: triangle, distance: chebyshev, sigma: 1.5", LAM_GRID_RECT,
     LAM_WRAP_CYLINDER, LAM_TRIANGLE, LAM_CHEBYSHEV, .sigmas = {1.5, 1.5, 1.5}},
    {"wrap: torus, decay: linear, sigma: [2, 1]", LAM_GRID_RECT, LAM_WRAP_TORUS,
     .sigmas = {2, 1.5, 1}, .is_masked = true, .is_online = true},
};

typedef struct session {
    const variant *variant;
    float values[ROWS * FEATURES];
    lam_rows rows;
    double weights[WEIGHTS];
    uint32_t winners[ROWS];
    ref_som som;
    lam_model *model;
} session;

static void draw_rows(session *run)
{
    lam_random random = lam_random_stream(3, "rows", 0);
    for (size_t i = 0; i < LAM_COUNT(run->values); i++) {
        bool is_missing = run->variant->is_masked && (i % 7 == 3 || i / FEATURES == 11);
        run->values[i] = is_missing ? NAN : (float)lam_random_normal(&random);
    }
    run->rows = (lam_rows){run->values, ROWS, FEATURES};
}

static void create_model(session *run, const char *device)
{
    char yaml[512];
    snprintf(yaml, sizeof yaml,
             "layers: [{type: som, size: [%d, %d], init: random, %s}]\n"
             "train: {epochs: %d, seed: 5, precision: exact, %s}\n",
             WIDTH, HEIGHT, run->variant->keys, EPOCHS,
             run->variant->is_online ? "algorithm: online, rate: [0.4, 0.1]" : "");
    lam_config *config;
    const lam_options options = {.size = sizeof options, .device = device, .rows = &run->rows};
    assert_ok(lam_config_parse(yaml, &config, &err));
    assert_ok(lam_model_create(config, &options, &run->model, &err));
    lam_config_destroy(&config);
}

static void read_field(const session *run, const char *field, double *values)
{
    lam_tensor *tensor;
    assert_ok(lam_model_read(run->model, field, &tensor, &err));
    for (uint64_t i = 0; i < tensor->count; i++)
        values[i] = lam_tensor_at(tensor, i);
    lam_tensor_destroy(&tensor);
}

static void assert_field(const session *run, const char *field, const double *wanted, size_t count)
{
    lam_tensor *tensor;
    assert_ok(lam_model_read(run->model, field, &tensor, &err));
    assert_int_equal(tensor->count, count);
    for (size_t i = 0; i < count; i++) {
        if (!(fabs(lam_tensor_at(tensor, i) - wanted[i]) <= 2e-5))
            fail_msg("{%s} %s[%zu] is %g, expected %g", run->variant->keys, field, i,
                     lam_tensor_at(tensor, i), wanted[i]);
    }
    lam_tensor_destroy(&tensor);
}

/* A bubble of this radius holds a unit's 8 neighbours, or its 6 on hex. */
static bool are_neighbors(ref_som som, uint32_t first, uint32_t second)
{
    som.neighborhood = LAM_BUBBLE;
    return ref_som_neighborhood(&som, first, second, 1.5) > 0;
}

typedef struct errors {
    double quantization, topographic, hits[UNITS], of_unit[UNITS];
    double undecided; /* the share of rows whose second nearest unit is a matter of rounding */
} errors;

static bool has_tie_for_second(const ref_som *som, const float *row, ref_winner winner)
{
    int near = 0;
    for (uint32_t unit = 0; unit < UNITS; unit++)
        near += ref_som_distance(som, row, unit) < winner.second_distance + 2e-6;
    return near > 2;
}

/* A wide bubble gives several units the same mean, up to rounding, and any of them may then win. */
static void settle_winners(session *run)
{
    lam_tensor *found;
    assert_ok(lam_model_apply(run->model, &run->rows, &found, &err));
    for (size_t row = 0; row < ROWS; row++) {
        const float *values = run->values + row * FEATURES;
        ref_winner best = ref_som_search(&run->som, values);
        run->winners[row] = best.unit;
        if (best.unit == LAM_NO_UNIT)
            continue;
        uint32_t unit =
            (uint32_t)(lam_tensor_at(found, 3 * row) * WIDTH + lam_tensor_at(found, 3 * row + 1));
        assert_true(ref_som_distance(&run->som, values, unit) <=
                    best.distance * (1 + 4 * FLT_EPSILON));
        run->winners[row] = unit;
    }
    lam_tensor_destroy(&found);
}

static errors measure_errors(session *run)
{
    settle_winners(run);
    errors found = {0};
    double rows = 0;
    for (size_t row = 0; row < ROWS; row++) {
        ref_winner winner = ref_som_search(&run->som, run->values + row * FEATURES);
        if (winner.unit == LAM_NO_UNIT)
            continue;
        rows++;
        found.quantization += winner.distance;
        found.topographic += !are_neighbors(run->som, winner.unit, winner.second);
        found.undecided += has_tie_for_second(&run->som, run->values + row * FEATURES, winner);
        found.hits[run->winners[row]]++;
        found.of_unit[run->winners[row]] += winner.distance;
    }
    found.quantization /= rows;
    found.topographic /= rows;
    found.undecided /= rows;
    for (size_t unit = 0; unit < UNITS; unit++)
        found.of_unit[unit] /= fmax(1, found.hits[unit]);
    return found;
}

/* `report` is the metrics, or the history with the entry to check at its end. */
static void assert_errors(char *report, const errors *wanted)
{
    json_t *whole = json_loads(report, 0, NULL);
    json_t *entry =
        json_is_array(whole) ? json_array_get(whole, json_array_size(whole) - 1) : whole;
    double quantization, topographic;
    assert_int_equal(json_unpack(entry, "{s:f, s:f}", "quantization_error", &quantization,
                                 "topographic_error", &topographic),
                     0);
    if (!(fabs(quantization - wanted->quantization) < 1e-5 &&
          fabs(topographic - wanted->topographic) < 1e-8 + wanted->undecided))
        fail_msg("expected the errors %g and %g in %s", wanted->quantization, wanted->topographic,
                 report);
    json_decref(whole);
    lam_free(report);
}

static void learn_row_by_row(session *run, uint32_t epoch)
{
    uint32_t order[ROWS];
    for (uint32_t i = 0; i < ROWS; i++)
        order[i] = i;
    lam_random random = lam_random_stream(5, "shuffle", epoch);
    lam_random_shuffle(&random, order, ROWS);
    for (uint32_t i = 0; i < ROWS; i++)
        ref_som_train_online(&run->som, run->values + (size_t)order[i] * FEATURES,
                             0.4 - 0.3 * (epoch * ROWS + i) / (EPOCHS * ROWS - 1),
                             run->variant->sigmas[epoch]);
}

static void check_links(const session *run)
{
    enum { LINKS = UNITS * 8 };
    double is_used[LINKS], x[LINKS], y[LINKS], weights[LINKS] = {0};
    read_field(run, "som.neurons.neighbors.is_used", is_used);
    read_field(run, "som.neurons.neighbors.index_x", x);
    read_field(run, "som.neurons.neighbors.index_y", y);
    for (uint32_t unit = 0; unit < UNITS; unit++) {
        float own[FEATURES];
        for (size_t i = 0; i < FEATURES; i++)
            own[i] = (float)run->weights[(size_t)unit * FEATURES + i];
        uint32_t linked = 0, wanted = 0;
        for (uint32_t link = unit * 8; link < (unit + 1) * 8 && is_used[link] != 0; link++) {
            uint32_t other = (uint32_t)(y[link] * WIDTH + x[link]);
            linked |= 1U << other;
            weights[link] = ref_som_distance(&run->som, own, other);
        }
        for (uint32_t other = 0; other < UNITS; other++)
            wanted |= (uint32_t)(other != unit && are_neighbors(run->som, unit, other)) << other;
        assert_int_equal(linked, wanted);
    }
    assert_field(run, "som.neurons.neighbors.weight", weights, LINKS);
}

static void check_variant(const variant *chosen, const char *device)
{
    session run = {.variant = chosen};
    run.som = (ref_som){{WIDTH, HEIGHT, chosen->kind, chosen->wrap},
                        chosen->neighborhood,
                        chosen->distance,
                        FEATURES,
                        run.weights};
    lam_error failure;
    draw_rows(&run);
    create_model(&run, device);
    read_field(&run, "som.weights", run.weights);
    for (uint32_t epoch = 0; epoch < EPOCHS; epoch++) {
        errors before = measure_errors(&run);
        if (chosen->is_online)
            learn_row_by_row(&run, epoch);
        else
            ref_som_batch(&run.som,
                          &(lam_batch){.values = run.values, .count = ROWS, .features = FEATURES},
                          run.winners, chosen->sigmas[epoch]);
        assert_ok(lam_model_step(run.model, &err));
        assert_field(&run, "som.weights", run.weights, WEIGHTS);
        assert_errors(lam_model_history(run.model, &failure), &before);
        /* The reference goes on from the rounded weights, so that near ties fall alike. */
        read_field(&run, "som.weights", run.weights);
        errors shown = epoch + 1 < EPOCHS ? before : measure_errors(&run);
        assert_field(&run, "som.neurons.hits", shown.hits, UNITS);
        assert_field(&run, "som.neurons.error", shown.of_unit, UNITS);
    }
    errors last = measure_errors(&run);
    assert_errors(lam_model_metrics(run.model, &failure), &last);
    check_links(&run);
    lam_model_destroy(&run.model);
}

static void on_the_cpu(void **state)
{
    (void)state;
    for (size_t i = 0; i < LAM_COUNT(variants); i++)
        check_variant(&variants[i], "cpu");
}

static void on_vulkan(void **state)
{
    (void)state;
    if (!test_device_is_wanted())
        skip();
    const char *device = getenv("LAMINA_TEST_DEVICE");
    for (size_t i = 0; i < LAM_COUNT(variants); i++)
        check_variant(&variants[i], device ? device : "vulkan");
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(on_the_cpu), cmocka_unit_test(on_vulkan)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
