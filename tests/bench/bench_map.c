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
#include "data/formats/arrays/npy.h"
#include "support/check.h"
#include "support/map_rig.h"

enum { EPOCHS = 20, REPEATS = 3 };

typedef struct trial {
    lam_map_tuning tuning;
    uint32_t exact, profile, screening;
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
        {"chunk_rows", &tuning->chunk_rows},
        {"busy_groups", &tuning->busy_groups},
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
    return chosen;
}

/* Fills `seconds` for each epoch, and returns their sum. */
static double train(map_rig *rig, lam_gpu *gpu, double *seconds)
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
    }
    return last - start;
}

static void print_profile(const lam_gpu *gpu)
{
    size_t count;
    const lam_pass_time *passes = lam_gpu_profile(gpu, &count);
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

static void run_trial(lam_gpu *gpu, const lam_array *rows, const lam_array *weights, trial chosen)
{
    uint64_t count = rows->shape.lengths[0];
    for (int repeat = 0; repeat < (chosen.profile ? 1 : REPEATS); repeat++) {
        map_rig rig = {.desc = {.grid = {.width = (uint32_t)weights->shape.lengths[1],
                                         .height = (uint32_t)weights->shape.lengths[0]},
                                .rows = {.values = rows->values,
                                         .count = count,
                                         .features = (uint32_t)rows->shape.lengths[1]},
                                .allow_half = !chosen.exact,
                                .sample_count = (uint32_t)LAM_MIN(LAM_MAX(count / 256, 256), 4096)},
                       .tuning = chosen.tuning};
        assert_ok(map_rig_open(&rig, gpu, weights->values, &err));
        lam_gpu_profile_reset(gpu);
        double seconds[EPOCHS];
        printf(" %.3f", train(&rig, gpu, seconds) / EPOCHS * 1e3);
        if (chosen.profile || repeat == REPEATS - 1) {
            printf(" ms/epoch (1st %.2f, 2nd %.2f, 10th %.2f, last %.2f), error %.5f, %s\n",
                   seconds[0] * 1e3, seconds[1] * 1e3, seconds[9] * 1e3, seconds[EPOCHS - 1] * 1e3,
                   rig.epoch.distance / (double)count, rig.engine->ops->kernel(rig.engine));
            print_profile(gpu);
        }
        map_rig_close(&rig);
    }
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
        run_trial(gpus[chosen.profile != 0], &rows, &weights, chosen);
    }
    lam_gpu_destroy(&gpus[0]);
    lam_gpu_destroy(&gpus[1]);
    free(rows.values);
    free(weights.values);
    return 0;
}
