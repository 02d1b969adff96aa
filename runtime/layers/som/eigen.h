/* Eigenvalues and eigenvectors of a symmetric matrix. */
#ifndef LAM_LAYERS_SOM_EIGEN_H
#define LAM_LAYERS_SOM_EIGEN_H

#include "base/error.h"

/* Replaces the rows of `matrix`, which is size x size and finite, by orthonormal eigenvectors, and
 * writes their eigenvalues, in no order. The result does not depend on the number of threads. */
bool lam_eigen_solve(double *matrix, uint32_t size, double *eigenvalues, lam_error *err);

#endif
