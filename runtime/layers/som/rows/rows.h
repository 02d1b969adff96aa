/* The rows of a map, on the host. A raw row is a sample, or one of its windows with features by
 * row, column and channel. The map sees it whitened, if it has `whiten`. No value may be missing
 * where there is a window or whitening. */
#ifndef LAM_LAYERS_SOM_ROWS_ROWS_H
#define LAM_LAYERS_SOM_ROWS_ROWS_H

#include "layers/som/som.h"

/* A 3 x 3 window on 256 channels. The time to fit grows with the cube. */
enum { LAM_MAX_WHITENED_FEATURES = 2304 };

/* Whether the map's rows are other than its samples. */
static inline bool lam_som_makes_rows(const lam_som *som)
{
    return som->layer.window.size > 0 || som->whitens;
}

/* A sample's rows run by the row and then the column of their window's place. */
uint64_t lam_som_rows_per_sample(const lam_som *som);
/* Copies one raw row of a sample. */
void lam_som_cut_window(const lam_som *som, const float *sample, uint64_t place, float *row);
/* The same two, for a sample of another size than the layer's input. */
uint64_t lam_som_rows_in(const lam_som *som, lam_shape input);
void lam_som_cut_window_in(const lam_som *som, lam_shape input, const float *sample, uint64_t place,
                           float *row);

/* These three do nothing to a map without `whiten`. Its blocks may be on a device. */

/* Writes SomWhitening; from no rows, it is the identity. */
bool lam_som_fit_whitening(lam_som *som, lam_batch raw_rows, lam_error *err);
/* From raw rows to what the map sees, in place. */
bool lam_som_whiten(const lam_som *som, float *rows, uint64_t count, lam_error *err);
/* Back again, but a window's own mean and contrast are lost: it comes out around 0, with a
 * deviation of at most about 1. */
bool lam_som_unwhiten(const lam_som *som, float *rows, uint64_t count, lam_error *err);

/* Takes away a window's mean, and divides by sqrt(its variance + least_contrast^2). */
void lam_normalize_contrast(float *window, uint32_t features, float least_contrast);

#endif
