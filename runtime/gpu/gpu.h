/* The GPU layer: devices, buffers, kernels, and one in-order queue of work.
 *
 * Work is recorded and runs later, in order. Barriers follow from what each piece of work says it
 * reads and writes. Recording returns nothing: a failure sticks to the device, and the next call
 * that waits reports it. One thread at a time may use a lam_gpu. */
#ifndef LAM_GPU_GPU_H
#define LAM_GPU_GPU_H

#include <layoutgen.h>

#include "base/error.h"

typedef struct lam_gpu lam_gpu;
typedef struct lam_buffer lam_buffer;
typedef struct lam_kernel lam_kernel;

/* Devices */

/* Which form of cooperative matrices (float16 in, float32 sums) works here. */
typedef enum lam_matrix_form {
    LAM_MATRIX_NONE,
    LAM_MATRIX_NV,
    LAM_MATRIX_KHR,
    LAM_MATRIX_EMULATED /* slow: lets tests run matrix kernels on a software device */
} lam_matrix_form;

/* Each side is 16 or 8. Shaders always see 16 x 16 x 16, which may be made of several. */
typedef struct lam_matrix_shape {
    uint32_t rows, columns, depth;
} lam_matrix_shape;

typedef struct lam_gpu_info {
    char name[256], driver[256];
    const char *kind; /* "discrete", "integrated", "virtual" or "software" */
    bool software;
    uint64_t memory_bytes;    /* what buffers may take: the device's own memory, or the limit */
    uint64_t binding_bytes;   /* the most that one slice may span in a dispatch */
    uint64_t buffer_bytes;    /* the largest buffer */
    uint32_t slice_alignment; /* of a bound slice's offset; at most 256 */
    uint32_t shared_bytes, workgroup_invocations;
    uint32_t subgroup_size;   /* fixed for every kernel, where the device lets us fix it */
    bool subgroup_operations; /* arithmetic, ballot and shuffle */
    bool float16;             /* arithmetic and storage */
    bool keeps_nan;           /* on request, it does not optimize NaN and infinity away */
    lam_matrix_form matrices; /* the form that the device runs */
    bool rewrites_matrices;   /* the compiler has only the NV form, which is rewritten as KHR */
    lam_matrix_shape matrix_shape;
    /* About how many operands of 16 x 16 a subgroup's registers hold; 0 without matrices. */
    uint32_t register_tiles;
} lam_gpu_info;

/* A kernel that keeps 64 x 64 sums in each subgroup needs so many. */
enum { LAM_TILES_FOR_PRODUCTS = 32 };

typedef struct lam_gpu_desc {
    const char *device;    /* NULL for the best, a number from lam_gpu_list(), or part of a name */
    uint32_t spread;       /* picks among the devices of the best kind, modulo their count */
    uint64_t memory_limit; /* 0: none */
    bool profile;          /* times every dispatch */
    bool validate;         /* validation layers, synchronization included; a message is a failure */
    uint64_t binding_limit;  /* lowers binding_bytes, so that small tests reach the chunked paths */
    bool force_staging;      /* stages and flushes even where all memory is coherent */
    bool emulate_matrices;   /* where the device has no form of its own, and small subgroups */
    double longest_dispatch; /* seconds; lets small tests reach the dispatches in parts */
    lam_listener validation_listener; /* also hears each message, even while the device closes */
} lam_gpu_desc;

/* The environment reaches where a test cannot set the above:
 *   LAMINA_VALIDATE=1, LAMINA_BINDING_LIMIT=BYTES   as `validate` and `binding_limit`
 *   LAMINA_MATRICES=none|nv|khr|emulated            allows only this form
 *   LAMINA_KERNEL_STATISTICS=FILE                   see statistics.h
 *   LAMINA_FAULT_SUBMISSION=N                       loses the device at its Nth submission
 *   LAMINA_FAULT_ALLOCATION=N                       fails its Nth allocation */

/* Fills at most `capacity` entries; *count is 0 where there is no driver. */
bool lam_gpu_list(lam_gpu_info *infos, size_t capacity, size_t *count, lam_error *err);
bool lam_gpu_create(const lam_gpu_desc *desc, lam_gpu **gpu, lam_error *err);
/* Its buffers must be destroyed first. */
void lam_gpu_destroy(lam_gpu **gpu);
const lam_gpu_info *lam_gpu_describe(const lam_gpu *gpu);

typedef struct lam_gpu_memory {
    uint64_t used, peak; /* bytes in device buffers */
} lam_gpu_memory;

lam_gpu_memory lam_gpu_memory_use(const lam_gpu *gpu);

/* Buffers */

typedef struct lam_buffer_desc {
    const char *label; /* names it in errors */
    uint64_t bytes;
} lam_buffer_desc;

/* Device-local, and zeroed before any later work. Fails with LAM_E_LIMIT where it does not fit. */
bool lam_buffer_create(lam_gpu *gpu, const lam_buffer_desc *desc, lam_buffer **buffer,
                       lam_error *err);
/* The same, unless *buffer is that large already. A smaller one is destroyed. */
bool lam_buffer_reserve(lam_gpu *gpu, const lam_buffer_desc *desc, lam_buffer **buffer,
                        lam_error *err);
/* Waits for the recorded work that uses it. */
void lam_buffer_destroy(lam_buffer **buffer);
uint64_t lam_buffer_size(const lam_buffer *buffer);

typedef struct lam_slice {
    lam_buffer *buffer;
    uint64_t offset, bytes; /* 0 bytes: to the end */
} lam_slice;

/* Kernels */

enum { LAM_MAX_SCHEMAS = 4, LAM_MAX_BINDINGS = 12, LAM_MAX_DEFINES = 40 };

/* lavapipe silently stops an invocation's loops after 65,535 turns in all. Stay below this. */
enum { LAM_LOOP_BUDGET = 32768 };

typedef struct lam_user_file {
    const char *path, *text;
} lam_user_file;

/* May replace compiled code, which is the caller's to free(), before the driver sees it. */
typedef bool lam_spirv_edit(uint32_t **words, size_t *bytes, void *user, lam_error *err);

/* A shader is a file with no #version and no block declarations. Before its text come the version,
 * the device's features (LAM_SUBGROUP_SIZE, LAM_SUBGROUP_OPERATIONS, LAM_FLOAT16, LAM_MATRIX_KHR,
 * LAM_MATRIX_NV, LAM_SOFTWARE, with their extensions), the defines, and from the schemas all
 * constants and structs and the blocks named here. It may #include "common/index.glsl".
 * Lists end at their first empty entry. */
typedef struct lam_kernel_desc {
    const char *shader;  /* a path under shaders/; with `source`, the name that errors show */
    const char *source;  /* optional: a user's text, whose errors are LAM_E_INPUT */
    const char *library; /* optional: a file of shaders/ that is included before the blocks */
    const char *host;    /* optional: text that surrounds `source`, by #include "lam_source" */
    const lam_user_file *includes; /* optional: what `source` may include, by file name */
    const lg_schema *schemas[LAM_MAX_SCHEMAS];
    const char *reads[LAM_MAX_BINDINGS];  /* buffer blocks, declared readonly */
    const char *writes[LAM_MAX_BINDINGS]; /* blocks that it writes, and may read */
    const char *params;                   /* the push-constant block, if any */
    lg_constant defines[LAM_MAX_DEFINES];
    lam_spirv_edit *edit; /* optional, with `source`; a text that has its kernel gets no call */
    void *edit_user;
} lam_kernel_desc;

/* The device owns the kernel, and gives the same one for the same text. Compiled code is cached on
 * disk. Built-in shaders are compiled side by side, in threads for which a kernel's first dispatch
 * and lam_gpu_finish() wait, so load all before using any. A failure there sticks to the device. */
bool lam_kernel_load(lam_gpu *gpu, const lam_kernel_desc *desc, lam_kernel **kernel,
                     lam_error *err);

/* The time so far in lam_kernel_load(), in those waits, and in a software driver's compiler. */
double lam_gpu_compile_seconds(const lam_gpu *gpu);

/* An embedded file of shaders/, such as "model/feed.yaml"; NULL if there is none. */
const char *lam_shader_text(const char *path);

/* Compiles an embedded schema, such as "model/feed.yaml", with these values for its constants; the
 * list ends at a NULL name. Bindings are assigned. A block past the size limit is LAM_E_LIMIT. */
bool lam_schema_load(const char *path, const lg_constant *constants, lg_schema **schema,
                     lam_error *err);

/* Work */

typedef struct lam_dispatch_desc {
    lam_slice reads[LAM_MAX_BINDINGS], writes[LAM_MAX_BINDINGS]; /* in the kernel's order */
    const void *params; /* the generated struct of its push-constant block */
    /* Optional: it also waits for this slice's writers. A long, narrow dispatch that names what the
     * next one reads thereby runs beside that one, with no barrier between them. */
    lam_slice after;
    /* One of these two gives the size. Workgroups are folded over two axes where they pass the
     * limit, so a shader uses lam_group_index() or lam_item_index() and checks its range. */
    uint64_t items;  /* invocations */
    uint64_t groups; /* workgroups */
    /* Estimates that bound each submission's time, and that profiles turn into rates. A built-in
     * kernel that they show to be slow runs in parts, so no workgroup may wait for another. */
    double flops, bytes;
    double guessed_flops; /* too rough for a profile: it only bounds the submission */
} lam_dispatch_desc;

void lam_dispatch(lam_gpu *gpu, const lam_kernel *kernel, const lam_dispatch_desc *desc);
/* The slice starts on a word, and ends on one or at the end of its buffer. */
void lam_fill(lam_gpu *gpu, lam_slice target, uint32_t word);
/* The size is that of whichever slice gives one, or else the rest of the source. */
void lam_copy(lam_gpu *gpu, lam_slice target, lam_slice source);
/* `bytes` is not kept. Up to 8 MiB are recorded like other work. More than that starts the recorded
 * work, waits only for the part that uses `target`, and is copied beside the rest before this
 * returns: so to stream, upload into one slice after dispatching on another. */
void lam_upload(lam_gpu *gpu, lam_slice target, const void *bytes);
/* `bytes` is filled by the time either wait below returns, and must live until then. */
void lam_download(lam_gpu *gpu, void *bytes, lam_slice source);

/* Starts what is recorded, without waiting. */
void lam_gpu_submit(lam_gpu *gpu);
/* Runs what is recorded and waits for it. */
bool lam_gpu_finish(lam_gpu *gpu, lam_error *err);
/* Runs what is recorded, and waits only until the downloads have arrived. */
bool lam_gpu_await_downloads(lam_gpu *gpu, lam_error *err);
/* Work that never lets the device fall idle passes through every submission. This gives each of
 * them room for small transfers now, rather than when it first comes round. */
void lam_gpu_reserve_staging(lam_gpu *gpu);
/* Fails if a failure has stuck, without waiting. */
bool lam_gpu_report(const lam_gpu *gpu, lam_error *err);

/* Profiles */

typedef struct lam_pass_time {
    const char *name; /* the shader's path, "upload", "download", "fill" or "copy" */
    uint64_t calls;
    double seconds, flops, bytes;
    bool uses_matrices; /* for its flops */
} lam_pass_time;

/* Totals per pass for finished work, under `profile`; valid until more work is recorded. */
const lam_pass_time *lam_gpu_profile(const lam_gpu *gpu, size_t *count);
void lam_gpu_profile_reset(lam_gpu *gpu);

typedef struct lam_gpu_rates {
    double bytes;        /* per second, read plus written, in a large copy */
    double flops;        /* per second, in float32 */
    double matrix_flops; /* 0 without cooperative matrices */
} lam_gpu_rates;

/* Measures the ceilings that a profile is held against. */
bool lam_gpu_measure(lam_gpu *gpu, lam_gpu_rates *rates, lam_error *err);

#endif
