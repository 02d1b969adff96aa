/* A map's windows and their whitening, in plain double precision. */
#ifndef TESTS_REFERENCE_SOM_ROWS_H
#define TESTS_REFERENCE_SOM_ROWS_H

#include "base/shape.h"
#include "base/window.h"

/* Every window of every picture, or with a window of size 0 the pictures, to free(). */
float *ref_cut_windows(const float *pictures, uint64_t count, lam_shape shape, lam_window window,
                       uint64_t *rows);

/* The rows whitened as fitted to themselves, to free(). It finds no eigenvectors. */
double *ref_whiten(const float *rows, uint64_t count, uint32_t features, bool are_windows);

#endif
