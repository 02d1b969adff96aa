/* Where a model's work runs. */
#ifndef LAM_MODEL_DEVICE_H
#define LAM_MODEL_DEVICE_H

#include <pthread.h>

#include "data/table/table.h"
#include "gpu/gpu.h"

typedef enum lam_device_wish {
    LAM_WISH_AUTO,
    LAM_WISH_CPU,
    LAM_WISH_VULKAN,
    LAM_WISH_ANY_VULKAN, /* as `auto`, but software is as good as hardware */
} lam_device_wish;

typedef struct lam_device_choice {
    lam_device_wish wish;
    char *name; /* a number or part of a name; NULL for the best */
    lam_gpu_desc desc;
    bool is_chosen;

    /* Under `auto`. */
    bool is_weighed;   /* the work is known, and so is the next */
    bool prefers_host; /* for that work */
    bool is_spared;    /* no GPU was looked for, so greater work may still move to one */

    /* Opening a device takes as long as reading a data set, so a thread does it meanwhile. */
    bool has_tried, is_opening;
    pthread_t opener;
    lam_gpu *opened;
    lam_error failure;
} lam_device_choice;

bool lam_device_prefer(lam_device_choice *choice, const lam_options *options, lam_error *err);
void lam_device_release(lam_device_choice *choice);

/* Under `auto`, asks for the kind of device that a checkpoint was trained on. */
void lam_device_follow(lam_device_choice *choice, const char *kind);

/* Each of these two starts to open the device if it is clear by now that one is wanted. */

/* Before anything is known of the data. Calling it is optional. */
bool lam_device_open_early(lam_model *model, lam_error *err);
/* By a guess at the size of the data, which has no say in the choice. */
void lam_device_forecast(uint64_t rows, lam_shape shape, void *model);

/* Weighs the work on a table that the model is about to learn from, or to answer. */
void lam_device_expect(lam_model *model, const lam_table *table);

/* Sets the model's `gpu`, or leaves it NULL for the native path. A run keeps to that choice. After
 * it, a model that was spared the GPU may move there, and never moves back. */
bool lam_device_choose(lam_model *model, lam_error *err);

/* A Vulkan device for work that comes before the choice, whichever way that goes. What is made on
 * it must be destroyed by then. */
bool lam_device_borrow(lam_model *model, lam_gpu **gpu, lam_error *err);

const char *lam_device_kind(const lam_model *model); /* "cpu" or "vulkan" */
const char *lam_device_name(const lam_model *model);

#endif
