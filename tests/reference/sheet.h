/* Sheets in plain double precision: every field is summed whole, and every neuron learns. */
#ifndef TESTS_REFERENCE_SHEET_H
#define TESTS_REFERENCE_SHEET_H

#include <stdbool.h>
#include <stddef.h>

/* Values on a rectangle that is centred on (0, 0). */
typedef struct ref_map {
    int width, height;
    double density; /* cells per length */
    double *values;
} ref_map;

typedef struct ref_projection {
    const ref_map *source; /* the sheet's own `activity` for a lateral one */
    double radius, sigma, surround, strength, rate;
    bool is_pool; /* of gain control */

    int reach, cells;
    double *weights; /* a square for each neuron, which is 0 outside the disc and the source */
} ref_projection;

typedef struct ref_sheet {
    ref_map activity;
    int settle_steps;
    double threshold;
    double constant; /* of gain control, or 1 */
    double target, adaptation, smoothing;
    ref_projection projections[8];
    size_t projection_count;

    double *drives, *thresholds, *averages;
} ref_sheet;

/* Fills in the second group of members. The weights are Gaussians, with nothing random. */
void ref_sheet_create(ref_sheet *sheet);
void ref_sheet_destroy(ref_sheet *sheet);
void ref_sheet_respond(ref_sheet *sheet);
void ref_sheet_learn(ref_sheet *sheet);

/* Stimuli, with y running down and angles in radians. The first keeps what is larger already. */
void ref_add_gaussian(ref_map *map, double x, double y, double angle, double length, double width,
                      double contrast);
void ref_draw_grating(ref_map *map, double frequency, double angle, double phase);

#endif
