/* A queue and its ring of submissions: the host records one while the device runs the others. */
#ifndef LAM_GPU_RING_H
#define LAM_GPU_RING_H

#include "gpu/allocation.h"
#include "gpu/hazards.h"

enum {
    LAM_RING_SUBMISSIONS = 4,
    LAM_MAX_COMMANDS = 128,
    LAM_MAX_STAGING_BYTES = 8 << 20 /* the most that one submission carries each way */
};

/* Host memory that grows to what its submission needs. */
typedef struct lam_staging {
    lam_allocation allocation;
    uint64_t used;
} lam_staging;

/* Downloaded bytes, and where they go when their submission is done. */
typedef struct lam_readback {
    void *target;
    uint64_t offset, bytes;
} lam_readback;

typedef enum lam_submission_state {
    LAM_SUBMISSION_IDLE,
    LAM_SUBMISSION_RECORDING,
    LAM_SUBMISSION_RUNNING
} lam_submission_state;

/* Commands that go to the queue together. */
typedef struct lam_submission {
    lam_submission_state state;
    VkCommandPool pool;
    VkCommandBuffer commands;
    VkFence fence;
    VkDescriptorPool descriptors;
    VkQueryPool timestamps; /* two per command, if they are timed */
    lam_staging uploads, downloads;
    double seconds; /* a cautious estimate */
    uint32_t command_count, access_count, readback_count;
    lam_pass_time passes[LAM_MAX_COMMANDS];
    lam_access accesses[LAM_MAX_COMMANDS * LAM_MAX_ACCESSES];
    lam_readback readbacks[LAM_MAX_COMMANDS];
} lam_submission;

typedef struct lam_ring {
    lam_gpu *gpu;
    VkQueue queue;
    uint32_t current; /* the submission that records now, or will next */
    lam_submission submissions[LAM_RING_SUBMISSIONS];
} lam_ring;

/* Failures stick to the device. Only a ring that `computes` can take dispatches. */
void lam_ring_open(lam_ring *ring, lam_gpu *gpu, uint32_t family, bool computes);
void lam_ring_close(lam_ring *ring);

/* The submission to record in, which may have to be waited for; NULL once the device has failed. */
lam_submission *lam_ring_submission(lam_ring *ring);
/* The same, with `bytes` of room in its uploads or downloads, at most LAM_MAX_STAGING_BYTES. */
lam_submission *lam_ring_submission_with_room(lam_ring *ring, lam_memory_purpose purpose,
                                              uint64_t bytes);

void lam_ring_reserve_staging(lam_ring *ring);

void lam_ring_submit(lam_ring *ring);
void lam_ring_drain(lam_ring *ring);
/* Waits for the commands that conflict with `access`, and leaves later submissions running. */
void lam_ring_await_users(lam_ring *ring, lam_access access);
/* Likewise for the downloads. */
void lam_ring_await_readbacks(lam_ring *ring);

/* memcpy(), on several cores where that pays. */
void lam_copy_bytes(void *target, const void *source, uint64_t bytes);

#endif
