/* The figures of an orientation map, as Stevens, Law, Antolik and Bednar (2013) take them. */
#ifndef LAM_LAYERS_SHEET_PINWHEELS_H
#define LAM_LAYERS_SHEET_PINWHEELS_H

#include "base/error.h"

/* A square part of a map. The angles are in radians, from 0 to pi. */
typedef struct lam_angle_map {
    const float *angles;
    uint32_t side, stride;
} lam_angle_map;

/* +1 or -1 if a pinwheel lies between this cell and those to its right and below, and else 0. */
int lam_pinwheel_at(lam_angle_map map, uint32_t row, uint32_t column);
uint32_t lam_pinwheel_count(lam_angle_map map);

/* 1 for equal maps, and about 0 for unrelated ones. */
double lam_map_similarity(lam_angle_map first, lam_angle_map second);

enum { LAM_FIT_TERMS = 6 };

typedef struct lam_spectrum {
    float *magnitudes; /* side x side, in 0..1, with zero frequency in the middle */
    double *rings;     /* their means, by the whole part of the distance from there */
    uint32_t ring_count;
    double fit[LAM_FIT_TERMS]; /* of the rings */
    bool is_fitted;
    double peak; /* hypercolumns along the map's side */
} lam_spectrum;

/* The side must be odd, and 3 or more. Release the spectrum whether or not this succeeds. */
bool lam_spectrum_take(lam_angle_map map, lam_spectrum *spectrum, lam_error *err);
void lam_spectrum_release(lam_spectrum *spectrum);
/* The fitted curve: a Gaussian on a parabola. */
double lam_spectrum_curve(const double fit[LAM_FIT_TERMS], double ring);

#endif
