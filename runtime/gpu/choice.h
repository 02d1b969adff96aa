/* Which of a machine's devices a process takes. */
#ifndef LAM_GPU_CHOICE_H
#define LAM_GPU_CHOICE_H

#include "gpu/gpu.h"

enum { LAM_MAX_DEVICES = 64, LAM_UUID_LENGTH = 36 };

typedef enum lam_device_class {
    LAM_CLASS_SOFTWARE,
    LAM_CLASS_VIRTUAL,
    LAM_CLASS_INTEGRATED,
    LAM_CLASS_DISCRETE
} lam_device_class;

typedef struct lam_candidate {
    char name[256];
    lam_device_class class;
    uint64_t gibibytes; /* so coarse that twin cards tie */
    /* NVIDIA's devices, and what its tools know them by. */
    bool is_nvidia;
    uint64_t bus_address;
    char uuid[LAM_UUID_LENGTH + 1];
} lam_candidate;

typedef struct lam_candidates {
    lam_candidate items[LAM_MAX_DEVICES];
    uint32_t count;
} lam_candidates;

/* `visible` is the value of CUDA_VISIBLE_DEVICES, or NULL. A device that it hides is taken only
 * where `desc` asks for no other. */
bool lam_candidate_pick(const lam_candidates *list, const lam_gpu_desc *desc, const char *visible,
                        uint32_t *index, lam_error *err);

#endif
