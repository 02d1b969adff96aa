/* Times rows of layers on one device, and prints a line of JSON for each:
 *
 *     bench_layers LAYERS SAMPLESxHEIGHTxWIDTHxCHANNELS MODE ...
 *     bench_layers '{type: pool, op: max, size: 2}' 1x4096x4096x4 forward
 *
 * MODE holds any of the words backward, exact, half and sparse (19 inputs in 20 are zero). Inputs
 * are seeded noise. The first line gives the device and its copy rate. */
#include <stdio.h>
#include <string.h>

#include "base/clock.h"
#include "base/random.h"
#include "layers/network/chain/chain.h"
#include "support/check.h"
#include "support/stack.h"

enum { ROUNDS = 5 };

static const double ROUND_SECONDS = 0.01;

typedef struct workload {
    lam_gpu *gpu;
    lam_chain *chain;
    uint32_t samples;
    bool backward;
} workload;

static void fill_with_noise(const workload *work, lam_packed_tensor tensor, double zeros)
{
    size_t count = work->samples * lam_shape_size(tensor.shape);
    float *values = test_allocate(count, sizeof *values);
    lam_random random = lam_random_stream(1, "noise", 0);
    for (size_t i = 0; i < count; i++)
        if (zeros == 0 || lam_random_uniform(&random) >= zeros)
            values[i] = (float)(lam_random_uniform(&random) - 0.5);
    assert_ok(lam_chain_write(work->chain, tensor, work->samples, values, &err));
    free(values);
}

static double time_passes(const workload *work, unsigned passes)
{
    double start = lam_clock_seconds();
    for (unsigned i = 0; i < passes; i++) {
        lam_chain_forward(work->chain, work->samples);
        if (work->backward)
            lam_chain_backward(work->chain, work->samples);
    }
    assert_ok(lam_gpu_finish(work->gpu, &err));
    return (lam_clock_seconds() - start) / passes;
}

static int compare_seconds(const void *first, const void *second)
{
    double a = *(const double *)first, b = *(const double *)second;
    return (a > b) - (a < b);
}

/* By the host's clock, so recording, barriers and submission count. */
static double median_seconds(const workload *work)
{
    time_passes(work, 1);
    unsigned passes = (unsigned)(ROUND_SECONDS / time_passes(work, 3)) + 1;
    double seconds[ROUNDS];
    for (size_t i = 0; i < ROUNDS; i++)
        seconds[i] = time_passes(work, passes);
    qsort(seconds, ROUNDS, sizeof *seconds, compare_seconds);
    return seconds[ROUNDS / 2];
}

static uint32_t read_length(char **text)
{
    unsigned long length = strtoul(*text, text, 10);
    if (length == 0 || length > UINT32_MAX)
        fail_now("give the input as SAMPLESxHEIGHTxWIDTHxCHANNELS, such as 1x64x64x4");
    *text += **text == 'x';
    return (uint32_t)length;
}

static double time_layers(lam_gpu *gpu, const char *layers, char *size, const char *mode)
{
    workload work = {gpu, NULL, read_length(&size), strstr(mode, "backward") != NULL};
    lam_shape input;
    input.height = read_length(&size);
    input.width = read_length(&size);
    input.channels = read_length(&size);

    test_stack stack;
    assert_ok(test_stack_create(gpu, layers, input, &stack, &err));
    lam_chain_desc desc = {
        .gpu = gpu,
        .layers = stack.layers,
        .layer_count = stack.count,
        .input = input,
        .samples = work.samples,
        .half = strstr(mode, "half") != NULL,
        .exact = strstr(mode, "exact") != NULL,
        .direction = work.backward ? LAM_BACK_TO_WEIGHTS : LAM_FORWARD_ONLY,
    };
    assert_ok(lam_chain_create(&desc, &work.chain, &err));
    if (work.chain->capacity < work.samples)
        fail_now("the device cannot take that many samples in one pass");
    fill_with_noise(&work, work.chain->entry->output, strstr(mode, "sparse") ? 0.95 : 0);
    if (work.backward)
        fill_with_noise(&work, work.chain->exit->input_errors, 0);

    double seconds = median_seconds(&work);
    lam_chain_destroy(&work.chain);
    test_stack_destroy(&stack);
    return seconds;
}

int main(int count, char **arguments)
{
    if (count < 4 || count % 3 != 1) {
        (void)fputs("usage: bench_layers LAYERS SAMPLESxHEIGHTxWIDTHxCHANNELS MODE ...\n", stderr);
        return 2;
    }
    lam_gpu *gpu;
    lam_gpu_rates rates;
    assert_ok(lam_gpu_create(&(lam_gpu_desc){.device = getenv("LAMINA_TEST_DEVICE")}, &gpu, &err));
    assert_ok(lam_gpu_measure(gpu, &rates, &err));
    printf("{\"device\": \"%s\", \"copy_rate\": %g}\n", lam_gpu_describe(gpu)->name, rates.bytes);

    for (char **row = arguments + 1; *row; row += 3)
        printf("{\"seconds\": %g}\n", time_layers(gpu, row[0], row[1], row[2]));
    lam_gpu_destroy(&gpu);
    return 0;
}
