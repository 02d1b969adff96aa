/* Measures how fast the device can move bytes and multiply. */
#include "base/clock.h"
#include "base/memory.h"
#include "gpu/context.h"
#include "shaders/gpu/layout.h"

enum { GROUP_SIZE = 128, CHAINS = 4, LINKS = 8, VECTOR_BYTES = 16, MAX_REPEATS = 1024 };

/* Long enough that a submission's own cost is lost in it. */
static const double min_seconds = 0.02;

typedef struct benchmark {
    lam_gpu *gpu;
    lg_schema *schema;
    lam_buffer *source, *target;
} benchmark;

/* Runs the shader ever more often, and gives how many times a second it can run. */
static bool measure_rate(const benchmark *self, const char *shader, BenchmarkParams params,
                         double *rate, lam_error *err)
{
    const lam_kernel_desc desc = {
        .shader = shader,
        .schemas = {self->schema},
        .reads = {"BenchmarkSource"},
        .writes = {"BenchmarkTarget"},
        .params = "BenchmarkParams",
        .defines = {{"GROUP_SIZE", GROUP_SIZE}, {"CHAINS", CHAINS}, {"LINKS", LINKS}},
    };
    const lam_dispatch_desc work = {.reads = {{.buffer = self->source}},
                                    .writes = {{.buffer = self->target}},
                                    .params = &params,
                                    .items = params.items};
    lam_kernel *kernel = NULL;
    if (!lam_kernel_load(self->gpu, &desc, &kernel, err))
        return false;
    *rate = 0;
    for (uint32_t repeats = 1; repeats <= MAX_REPEATS; repeats *= 2) {
        const double start = lam_clock_seconds();
        for (uint32_t i = 0; i < repeats; i++)
            lam_dispatch(self->gpu, kernel, &work);
        if (!lam_gpu_finish(self->gpu, err))
            return false;
        const double seconds = lam_clock_seconds() - start;
        *rate = LAM_MAX(*rate, repeats / seconds);
        if (seconds > min_seconds && repeats > 1) /* the first run may include compilation */
            break;
    }
    return true;
}

static bool measure_all(const benchmark *self, lam_gpu_rates *rates, lam_error *err)
{
    const lam_gpu_info *info = lam_gpu_describe(self->gpu);
    const uint64_t bytes = lam_buffer_size(self->source);
    const BenchmarkParams copy = {.items = (uint32_t)(bytes / VECTOR_BYTES)};
    const uint32_t items = LAM_MIN(copy.items - CHAINS, info->software ? 1U << 13 : 1U << 20);
    const BenchmarkParams multiply = {.items = items / GROUP_SIZE * GROUP_SIZE, .turns = 128};
    const double links = (double)multiply.items * multiply.turns * LINKS * CHAINS;
    double rate = 0;
    if (!measure_rate(self, "gpu/copy.comp", copy, &rate, err))
        return false;
    rates->bytes = rate * 2 * (double)bytes;
    if (!measure_rate(self, "gpu/multiply.comp", multiply, &rate, err))
        return false;
    rates->flops = rate * links * 2 * 4;
    if (info->matrices != LAM_MATRIX_NV && info->matrices != LAM_MATRIX_KHR)
        return true;
    if (!measure_rate(self, "gpu/multiply_matrices.comp", multiply, &rate, err))
        return false;
    rates->matrix_flops = rate * links / info->subgroup_size * 2 * 16 * 16 * 16;
    return true;
}

/* Past the device's caches, where there is room for that. */
static uint64_t benchmark_bytes(const lam_gpu *gpu)
{
    const lam_gpu_info *info = lam_gpu_describe(gpu);
    const uint64_t room = LAM_MIN((info->memory_bytes - gpu->memory.used) / 4, info->binding_bytes);
    const uint64_t least = (uint64_t)(GROUP_SIZE + CHAINS) * VECTOR_BYTES;
    return LAM_MAX(LAM_MIN(room, (info->software ? 32 : 512) * LAM_MIB), least);
}

bool lam_gpu_measure(lam_gpu *gpu, lam_gpu_rates *rates, lam_error *err)
{
    *rates = (lam_gpu_rates){0};
    if (!lam_gpu_finish(gpu, err))
        return false;
    /* The measurement is no part of the job, so it stays out of the profile and the peak. */
    const bool was_profiling = gpu->profiling;
    const uint64_t peak = gpu->memory.peak;
    gpu->profiling = false;

    benchmark self = {.gpu = gpu};
    const lam_buffer_desc desc = {"the measurement of the device", benchmark_bytes(gpu)};
    const bool ok = lam_schema_load("gpu/layout.yaml", NULL, &self.schema, err) &&
                    lam_buffer_create(gpu, &desc, &self.source, err) &&
                    lam_buffer_create(gpu, &desc, &self.target, err) &&
                    measure_all(&self, rates, err);
    lam_buffer_destroy(&self.target);
    lam_buffer_destroy(&self.source);
    lg_schema_destroy(&self.schema);
    gpu->memory.peak = peak;
    gpu->profiling = was_profiling;
    return ok;
}
