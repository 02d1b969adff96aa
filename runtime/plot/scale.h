/* A scale takes values to places along an axis, or to colours. */
#ifndef LAM_PLOT_SCALE_H
#define LAM_PLOT_SCALE_H

#include <stddef.h>

#include "base/number.h"
#include "plot/color.h"

typedef struct lam_scale {
    const char *label; /* may be NULL */
    lam_palette palette;
    double least, most;
    double bend;   /* if not 0, places go with asinh(value / bend): a logarithm that crosses zero */
    bool is_whole; /* ticks fall on integers */
    const char *const *names; /* of the categories; the value is the index */
    uint32_t name_count;
    const char *blank; /* what NaN means, such as "no rows"; if NULL, NaN is shown as a fault */
    bool has_nan;
    /* Optional: the words for a value that is not read as a number, such as a date. */
    lam_number_text (*spell)(double value, const void *user);
    const void *user;
    uint32_t cycle_parts; /* between the ticks of a cyclic palette, where they fit; 0 for four */
} lam_scale;

/* Empties the range, for lam_scale_cover() to widen. */
void lam_scale_clear(lam_scale *scale);
/* Widens the range over the finite ones of `count` values that lie `stride` apart. */
void lam_scale_cover(lam_scale *scale, const float *values, size_t count, size_t stride);
/* Leaves a range that is not empty, and is centred on zero if the palette diverges. */
void lam_scale_settle(lam_scale *scale);
/* All three. */
void lam_scale_fit(lam_scale *scale, const float *values, size_t count);

/* `least` is at 0 and `most` at 1. */
double lam_scale_place(const lam_scale *scale, double value);
double lam_scale_value(const lam_scale *scale, double place);

/* A value as a reader wants it: its category's name, or four digits. `number` holds the text. */
const char *lam_scale_text(const lam_scale *scale, double value, lam_number_text *number);

enum { LAM_MAX_TICKS = 24 };

typedef struct lam_ticks {
    size_t count;
    double values[LAM_MAX_TICKS];
    lam_number_text labels[LAM_MAX_TICKS];
} lam_ticks;

/* Round values within the range, ascending: at most `room`, and two or more if `room` is 3. */
void lam_scale_ticks(const lam_scale *scale, size_t room, lam_ticks *ticks);

enum { LAM_RAMP_STEPS = 256 };

/* A scale made ready to colour many values. */
typedef struct lam_ramp {
    lam_color colors[LAM_RAMP_STEPS];
    lam_color nan;
    float least, gain, bend;
    bool wraps;
} lam_ramp;

/* Load the colours, then stretch them over any scale with that palette. */
void lam_ramp_load(lam_ramp *ramp, lam_palette palette, const lam_theme *theme);
void lam_ramp_stretch(lam_ramp *ramp, const lam_scale *scale, const lam_theme *theme);
lam_color lam_ramp_color_slowly(const lam_ramp *ramp, float value);

static inline lam_color lam_ramp_color(const lam_ramp *ramp, float value)
{
    float step = (value - ramp->least) * ramp->gain;
    if (step >= 0 && step < LAM_RAMP_STEPS && ramp->bend == 0)
        return ramp->colors[(int)step];
    return lam_ramp_color_slowly(ramp, value);
}

#endif
