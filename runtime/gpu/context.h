/* What the files of the GPU layer share. Nothing outside runtime/gpu/ includes this. */
#ifndef LAM_GPU_CONTEXT_H
#define LAM_GPU_CONTEXT_H

#include <pthread.h>

#include "gpu/adapter.h"
#include "gpu/compiler.h"
#include "gpu/hazards.h"
#include "gpu/ring.h"
#include "support/table.h"

enum { LAM_MAX_PUSH_BYTES = 128 }; /* what every device offers */

struct lam_buffer {
    lam_gpu *gpu;
    lam_allocation allocation;
    uint64_t bytes;
};

/* A kernel's way from its text to a pipeline. Its thread alone uses the kernel meanwhile. */
typedef struct lam_kernel_build {
    lam_gpu *gpu;
    lam_shader shader;
    pthread_t thread;
    bool is_running; /* the thread is still to be joined */
    bool ok;
    lam_error failure;
} lam_kernel_build;

struct lam_kernel {
    lam_kernel *older;
    lam_kernel_build *build;
    const char *name;
    uint32_t read_count, write_count, params_bytes;
    uint32_t group_size;
    bool uses_matrices;
    bool has_run;
    bool runs_in_parts; /* it knows its place only through common/index.glsl */
    double pace;        /* its time when last measured, over the estimate; at first 1 */
    VkDescriptorSetLayout set_layout;
    VkPipelineLayout layout;
    VkPipeline pipeline;
};

/* A fault that occurs at the nth chance, for tests. With `left` at 0 it never does. */
typedef struct lam_fault {
    uint64_t left;
} lam_fault;

static inline bool lam_fault_occurs(lam_fault *fault)
{
    return fault->left > 0 && --fault->left == 0;
}

struct lam_gpu {
    lam_instance instance;
    lam_adapter adapter;
    VkDevice device;
    lam_error failure; /* the first; once it is set, nothing more is recorded */
    lam_listener validation_listener;
    lam_fault device_loss, memory_shortage;
    bool always_flush;
    double longest_dispatch;
    lam_gpu_memory memory;

    lam_compiler compiler;
    lg_arena arena;   /* kernels and their texts */
    lg_table kernels; /* by their whole text */
    lam_kernel *newest_kernel;
    uint32_t running_builds;
    double compile_seconds;

    lam_ring work;     /* all recorded work, in order */
    lam_ring transfer; /* large uploads, on the copy engine where there is one */
    lam_hazards hazards;

    bool profiling;
    lam_pass_time *passes;
    size_t pass_count, pass_capacity;
};

static inline bool lam_gpu_failed(const lam_gpu *gpu)
{
    return gpu->failure.code != LAM_OK;
}

/* Whether `result` is a success. A failure sticks to the device. */
bool lam_gpu_expect(lam_gpu *gpu, VkResult result, const char *action);
/* Makes a caller's mistake stick to the device, and is false. */
bool lam_gpu_refuse(lam_gpu *gpu, const char *format, ...) LAM_PRINTF(2, 3);

/* The bytes that a slice stands for; refuses a slice that is not inside a buffer. */
bool lam_slice_resolve(lam_gpu *gpu, lam_slice slice, bool writes, const char *user,
                       lam_access *access);

/* Wait for one kernel to be built, or for all. A failure sticks to the device. */
bool lam_kernel_await(lam_gpu *gpu, const lam_kernel *kernel);
void lam_kernels_await(lam_gpu *gpu);
void lam_kernels_release(lam_gpu *gpu);
void lam_profile_add(lam_gpu *gpu, lam_pass_time pass);

#endif
