/* The GPU layer's own costs: opening, recording, waiting and moving data. LAMINA_TEST_DEVICE picks
 * the device. Transfers are held against memcpy() on one core, in the same run. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/memory.h"
#include "gpu/gpu.h"
#include "shaders/gpu/layout.h"
#include "support/check.h"

enum { CHAIN = 25, CHAINS = 400, GROUP_SIZE = 128, TRANSFER_REPEATS = 3 };

typedef struct bench {
    lam_gpu *gpu;
    lam_kernel *copy;
    lam_buffer *buffers[2];
    uint64_t bytes;
    char *host;
} bench;

static void finish(const bench *self)
{
    assert_ok(lam_gpu_finish(self->gpu, &err));
}

/* Each dispatch reads what the one before wrote. */
static void record_chain(const bench *self, int length)
{
    const BenchmarkParams params = {.items = GROUP_SIZE};
    for (int i = 0; i < length; i++)
        lam_dispatch(self->gpu, self->copy,
                     &(lam_dispatch_desc){.reads = {{self->buffers[i % 2], 0, 4096}},
                                          .writes = {{self->buffers[(i + 1) % 2], 0, 4096}},
                                          .params = &params,
                                          .items = GROUP_SIZE});
}

static void time_chains(const bench *self, int length)
{
    double recording = 0;
    const double start = lam_clock_seconds();
    for (int i = 0; i < CHAINS; i++) {
        const double before = lam_clock_seconds();
        record_chain(self, length);
        recording += lam_clock_seconds() - before;
        lam_download(self->gpu, self->host, (lam_slice){self->buffers[0], 0, 64});
        finish(self);
    }
    printf("%2d dependent dispatches and a download: %8.1f us, recording %.2f us a dispatch\n",
           length, (lam_clock_seconds() - start) / CHAINS * 1e6, recording / CHAINS / length * 1e6);
}

static void upload(const bench *self)
{
    lam_upload(self->gpu, (lam_slice){.buffer = self->buffers[0]}, self->host);
    finish(self);
}

static void download(const bench *self)
{
    lam_download(self->gpu, self->host, (lam_slice){.buffer = self->buffers[0]});
    finish(self);
}

static void copy_on_host(const bench *self)
{
    memcpy(self->host + self->bytes, self->host, self->bytes);
}

static double best_rate(const bench *self, void (*move)(const bench *))
{
    double best = 0;
    for (int i = 0; i < TRANSFER_REPEATS; i++) {
        const double start = lam_clock_seconds();
        move(self);
        const double rate = (double)self->bytes / (lam_clock_seconds() - start) * 1e-9;
        best = LAM_MAX(best, rate);
    }
    return best;
}

static void prepare(bench *self)
{
    lg_schema *schema = NULL;
    assert_ok(lam_schema_load("gpu/layout.yaml", NULL, &schema, &err));
    const lam_kernel_desc desc = {.shader = "gpu/copy.comp",
                                  .schemas = {schema},
                                  .reads = {"BenchmarkSource"},
                                  .writes = {"BenchmarkTarget"},
                                  .params = "BenchmarkParams",
                                  .defines = {{"GROUP_SIZE", GROUP_SIZE}}};
    assert_ok(lam_kernel_load(self->gpu, &desc, &self->copy, &err));
    lg_schema_destroy(&schema);
    self->bytes = (lam_gpu_describe(self->gpu)->software ? 128 : 1024) * LAM_MIB;
    self->host = test_allocate(2, self->bytes);
    memset(self->host, 1, 2 * self->bytes);
    for (size_t i = 0; i < LAM_COUNT(self->buffers); i++)
        assert_ok(lam_buffer_create(self->gpu, &(lam_buffer_desc){"a benchmark", self->bytes},
                                    &self->buffers[i], &err));
    record_chain(self, CHAIN);
    finish(self);
}

int main(void)
{
    bench self = {0};
    const double start = lam_clock_seconds();
    assert_ok(
        lam_gpu_create(&(lam_gpu_desc){.device = getenv("LAMINA_TEST_DEVICE")}, &self.gpu, &err));
    printf("%s, opened in %.0f ms\n", lam_gpu_describe(self.gpu)->name,
           (lam_clock_seconds() - start) * 1e3);
    prepare(&self);
    printf("first kernel loaded in %.1f ms\n", lam_gpu_compile_seconds(self.gpu) * 1e3);
    time_chains(&self, 1);
    time_chains(&self, CHAIN);
    printf("GB/s: upload %.1f, download %.1f, memcpy %.1f\n", best_rate(&self, upload),
           best_rate(&self, download), best_rate(&self, copy_on_host));
    lam_gpu_rates rates;
    assert_ok(lam_gpu_measure(self.gpu, &rates, &err));
    printf("ceilings: %.0f GB/s, %.0f GFLOP/s in float32, %.0f GFLOP/s in matrices\n",
           rates.bytes * 1e-9, rates.flops * 1e-9, rates.matrix_flops * 1e-9);
    for (size_t i = 0; i < LAM_COUNT(self.buffers); i++)
        lam_buffer_destroy(&self.buffers[i]);
    lam_gpu_destroy(&self.gpu);
    free(self.host);
    return 0;
}
