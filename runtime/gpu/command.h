/* What surrounds every recorded command: its barrier, its timestamps, a submission's time limit. */
#ifndef LAM_GPU_COMMAND_H
#define LAM_GPU_COMMAND_H

#include "gpu/context.h"

typedef struct lam_command {
    const char *name; /* lives as long as the device */
    const lam_access *accesses;
    uint32_t access_count;
    double flops, bytes;
    bool uses_matrices;
    double guessed_flops; /* for the bound alone */
    double pace;          /* multiplies the estimate of its time; 0 stands for 1 */
} lam_command;

double lam_command_seconds(const lam_gpu *gpu, const lam_command *command);

/* Submits what is recorded if the command would make it run too long. Call it before taking the
 * submission that the command goes in. */
void lam_command_submit_if_long(lam_gpu *gpu, const lam_command *command);
void lam_command_begin(lam_gpu *gpu, lam_submission *submission, const lam_command *command);
void lam_command_end(lam_gpu *gpu, lam_submission *submission);

#endif
