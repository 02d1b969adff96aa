/* What a driver tells of the machine code that it made, such as registers and spills. */
#ifndef LAM_GPU_STATISTICS_H
#define LAM_GPU_STATISTICS_H

#include "gpu/context.h"

/* The file that the environment asks for, or NULL. */
const char *lam_statistics_path(void);

/* Appends a line to that file: the kernel, the event and any NAME=VALUE, with tabs between. */
void lam_statistics_write(const lam_gpu *gpu, const lam_kernel *kernel, const char *event);

#endif
