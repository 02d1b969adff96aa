/* Times a map's Vulkan engine under several tunings, pass by pass.
 *
 *   bench_map ROWS.npy WEIGHTS.npy [TUNING...]
 *
 * WEIGHTS has the shape (height, width, features). A TUNING is a list such as
 * "exact=1,chunk_rows=1000000,profile=1", with the names of the `knobs` below. */
#include <math.h>
#include <string.h>

#include "base/clock.h"
#include "base/memory.h"
#include "base/random.h"
#include "data/formats/arrays/npy.h"
#include "layers/som/answers/statistics.h"
#include "layers/som/vulkan/state.h"
#include "support/check.h"
#include "support/map_rig.h"

enum { EPOCHS = 20, REPEATS = 2 };

typedef struct trial {
    lam_map_tuning tuning;
    uint32_t exact, profile, trace, screening, filtering, probing;
    uint32_t afresh; /* no epoch starts from the last one's order */
    uint32_t distance, hex_torus;
    uint32_t missing; /* of a hundred values */
} trial;

static trial parse_trial(char *text)
{
    trial chosen = {0};
    lam_map_tuning *tuning = &chosen.tuning;
    const struct {
        const char *name;
        uint32_t *value;
    } knobs[] = {
        {"exact", &chosen.exact},
        {"profile", &chosen.profile},
        {"screening", &chosen.screening},
        {"filtering", &chosen.filtering},
        {"probing", &chosen.probing},
        {"trace", &chosen.trace},
        {"afresh", &chosen.afresh},
        {"distance", &chosen.distance},
        {"hex_torus", &chosen.hex_torus},
        {"missing", &chosen.missing},
        {"chunk_rows", &tuning->chunk_rows},
        {"busy_groups", &tuning->busy_groups},
        {"narrow_depth", &tuning->narrow_depth},
    };
    for (char *item = strsep(&text, ","); item; item = strsep(&text, ",")) {
        const char *name = strsep(&item, "=");
        size_t i = 0;
        while (i < LAM_COUNT(knobs) && strcmp(knobs[i].name, name) != 0)
            i++;
        if (i == LAM_COUNT(knobs) || !item)
            fail_now("a tuning is NAME=NUMBER, with a name from bench_map.c");
        *knobs[i].value = (uint32_t)strtoul(item, NULL, 10);
    }
    tuning->screening = chosen.screening;
    tuning->filtering = chosen.filtering;
    tuning->probing = chosen.probing;
    return chosen;
}

static void print_epoch(const map_rig *rig, double seconds)
{
    const lam_vulkan_engine *engine = (const lam_vulkan_engine *)rig->engine;
    double found = 0;
    double best = 0;
    for (uint32_t i = 0; i < rig->desc.sample_count; i++) {
        found += engine->audit[i];
        best += rig->epoch.sample[i].distance;
    }
    printf("\n    %7.2f ms, share %.3f, loss %7.4f%%, next reach %3d, %s", seconds * 1e3,
           engine->planner.share, found > 0 ? 100 * (found / best - 1) : 0,
           rig->epoch.steering.reach, engine->search_name);
}

/* Fills `seconds` for each epoch, and returns their sum. */
static double train(map_rig *rig, lam_gpu *gpu, bool traces, double *seconds)
{
    double first_sigma = LAM_MAX(rig->desc.grid.width, rig->desc.grid.height) / 4.0;
    double start = lam_clock_seconds();
    double last = start;
    for (int epoch = 0; epoch < EPOCHS; epoch++) {
        map_rig_epoch(rig, first_sigma * pow(0.7 / first_sigma, epoch / (EPOCHS - 1.0)));
        if (epoch == EPOCHS - 1)
            assert_ok(lam_gpu_finish(gpu, &err));
        seconds[epoch] = lam_clock_seconds() - last;
        last += seconds[epoch];
        if (traces)
            print_epoch(rig, seconds[epoch]);
    }
    return last - start;
}

static void print_profile(const lam_gpu *gpu)
{
    size_t count;
    const lam_pass_time *passes = lam_gpu_profile(gpu, &count);
    printf("by pass:\n");
    for (size_t i = 0; i < count; i++)
        printf("    %-26s %5llu calls %8.1f us/epoch %7.1f TFLOP/s %7.0f GB/s\n", passes[i].name,
               (unsigned long long)passes[i].calls, passes[i].seconds / EPOCHS * 1e6,
               passes[i].flops / passes[i].seconds * 1e-12,
               passes[i].bytes / passes[i].seconds * 1e-9);
}

static void print_ceilings(lam_gpu *gpu)
{
    lam_gpu_rates rates;
    assert_ok(lam_gpu_measure(gpu, &rates, &err));
    printf("%s: %.0f GB/s, %.1f TFLOP/s, %.1f with matrices\n", lam_gpu_describe(gpu)->name,
           rates.bytes * 1e-9, rates.flops * 1e-12, rates.matrix_flops * 1e-12);
}

/* Of the final weights, by the exact search. */
static void print_errors(const map_rig *rig, const lam_gpu *gpu)
{
    uint64_t count = rig->desc.rows.count;
    lam_winner *winners = test_allocate(count, sizeof *winners);
    memset(winners, 1, count * sizeof *winners); /* so that no page fault is timed */
    double start = lam_clock_seconds();
    assert_ok(rig->engine->ops->search(rig->engine, winners, &err));
    double seconds = lam_clock_seconds() - start;
    double distance = 0;
    double apart = 0;
    for (uint64_t row = 0; row < count; row++) {
        distance += winners[row].distance;
        apart += lam_winner_is_apart(&rig->desc.grid, winners[row]);
    }
    printf("errors %.5f %.4f in %.1f ms, %.0f MiB\n", distance / (double)count,
           apart / (double)count, seconds * 1e3, (double)lam_gpu_memory_use(gpu).used / LAM_MIB);
    free(winners);
}

static void run_trial(lam_gpu *gpu, lam_batch rows, const lam_array *weights, trial chosen)
{
    const lam_grid grid = {.width = (uint32_t)weights->shape.lengths[1],
                           .height = (uint32_t)weights->shape.lengths[0],
                           .kind = chosen.hex_torus ? LAM_GRID_HEX : LAM_GRID_RECT,
                           .wrap = chosen.hex_torus ? LAM_WRAP_TORUS : LAM_WRAP_NONE};
    const uint32_t sample_count = (uint32_t)LAM_MIN(LAM_MAX(rows.count / 256, 256), 4096);
    const int repeats = chosen.profile || chosen.trace ? 1 : REPEATS;
    for (int repeat = 0; repeat < repeats; repeat++) {
        map_rig rig = {.desc = {.grid = grid,
                                .distance = chosen.distance,
                                .rows = rows,
                                .allow_half = !chosen.exact,
                                .may_keep_order = !chosen.afresh,
                                .sample_count = sample_count},
                       .tuning = chosen.tuning};
        assert_ok(map_rig_open(&rig, gpu, weights->values, &err));
        lam_gpu_profile_reset(gpu);
        double seconds[EPOCHS];
        printf(" %.3f", train(&rig, gpu, chosen.trace, seconds) / EPOCHS * 1e3);
        if (repeat == repeats - 1) {
            printf(" ms/epoch (1st %.2f, 10th %.2f, last %.2f), %s, ", seconds[0] * 1e3,
                   seconds[9] * 1e3, seconds[EPOCHS - 1] * 1e3,
                   rig.engine->ops->kernel(rig.engine));
            if (chosen.profile)
                print_profile(gpu);
            else
                print_errors(&rig, gpu);
        }
        map_rig_close(&rig);
    }
}

/* A copy, to free(). */
static float *with_missing(lam_batch rows, uint32_t percent)
{
    size_t count = rows.count * rows.features;
    float *values = test_allocate(count, sizeof *values);
    lam_random random = lam_random_stream(1, "missing", 0);
    for (size_t i = 0; i < count; i++)
        values[i] = lam_random_below(&random, 100) < percent ? NAN : rows.values[i];
    return values;
}

int main(int argc, char **argv)
{
    if (argc < 3) {
        fputs("usage: bench_map ROWS.npy WEIGHTS.npy [TUNING...]\n", stderr);
        return 2;
    }
    lam_array rows;
    lam_array weights;
    lam_gpu *gpus[2];
    assert_ok(lam_npy_read(argv[1], &rows, &err));
    assert_ok(lam_npy_read(argv[2], &weights, &err));
    assert_ok(lam_gpu_create(&(lam_gpu_desc){0}, &gpus[0], &err));
    assert_ok(lam_gpu_create(&(lam_gpu_desc){.profile = true}, &gpus[1], &err));
    setvbuf(stdout, NULL, _IONBF, 0);
    print_ceilings(gpus[1]);
    for (int i = 3; i < argc; i++) {
        printf("%s:", argv[i]);
        trial chosen = parse_trial(argv[i]);
        lam_batch batch = {.values = rows.values,
                           .count = rows.shape.lengths[0],
                           .features = (uint32_t)rows.shape.lengths[1],
                           .has_missing = chosen.missing > 0};
        float *gapped = chosen.missing ? with_missing(batch, chosen.missing) : NULL;
        batch.values = gapped ? gapped : batch.values;
        run_trial(gpus[chosen.profile != 0], batch, &weights, chosen);
        free(gapped);
    }
    lam_gpu_destroy(&gpus[0]);
    lam_gpu_destroy(&gpus[1]);
    free(rows.values);
    free(weights.values);
    return 0;
}
