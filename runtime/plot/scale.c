#include "plot/scale.h"

#include <float.h>
#include <math.h>

#include "base/memory.h"

void lam_scale_clear(lam_scale *scale)
{
    scale->least = INFINITY;
    scale->most = -INFINITY;
    scale->has_nan = false;
}

void lam_scale_cover(lam_scale *scale, const float *values, size_t count, size_t stride)
{
    float least = INFINITY;
    float most = -INFINITY;
    size_t finite = 0;
#pragma omp simd reduction(min : least) reduction(max : most) reduction(+ : finite)
    for (size_t i = 0; i < count; i++) {
        float value = values[i * stride];
        bool is_finite = fabsf(value) <= FLT_MAX;
        float low = is_finite ? value : INFINITY;
        float high = is_finite ? value : -INFINITY;
        least = LAM_MIN(least, low);
        most = LAM_MAX(most, high);
        finite += is_finite;
    }
    scale->least = fmin(scale->least, least);
    scale->most = fmax(scale->most, most);
    scale->has_nan |= finite < count;
}

void lam_scale_settle(lam_scale *scale)
{
    if (scale->least > scale->most)
        scale->least = scale->most = 0;
    if (scale->palette == LAM_DIVERGING) {
        scale->most = fmax(fabs(scale->least), fabs(scale->most));
        if (scale->most == 0)
            scale->most = 1;
        scale->least = -scale->most;
    } else if (scale->least == scale->most) {
        scale->most += scale->is_whole || scale->most == 0 ? 1 : fabs(scale->most) / 10;
    }
}

void lam_scale_fit(lam_scale *scale, const float *values, size_t count)
{
    lam_scale_clear(scale);
    lam_scale_cover(scale, values, count, 1);
    lam_scale_settle(scale);
}

static double bent(const lam_scale *scale, double value)
{
    return scale->bend == 0 ? value : asinh(value / scale->bend);
}

double lam_scale_place(const lam_scale *scale, double value)
{
    double least = bent(scale, scale->least);
    return (bent(scale, value) - least) / (bent(scale, scale->most) - least);
}

double lam_scale_value(const lam_scale *scale, double place)
{
    double least = bent(scale, scale->least);
    double value = least + place * (bent(scale, scale->most) - least);
    return scale->bend == 0 ? value : sinh(value) * scale->bend;
}

const char *lam_scale_text(const lam_scale *scale, double value, lam_number_text *number)
{
    if (isnan(value))
        return scale->blank ? scale->blank : "NaN";
    if (scale->names && value >= 0 && value < scale->name_count)
        return scale->names[(size_t)value];
    if (scale->spell) {
        *number = scale->spell(value, scale->user);
        return number->text;
    }
    /* Values far from zero need more digits to tell them apart. */
    double spread = scale->most > scale->least ? fabs(value) / (scale->most - scale->least) : 1;
    int digits = 4 + (int)log10(fmin(fmax(spread, 1), 1e4));
    if (scale->is_whole)
        digits = 10;
    else if (fabs(value) >= 1e4 && fabs(value) < 1e7)
        digits = LAM_MAX(digits, (int)log10(fabs(value)) + 1);
    *number = lam_number_format(value == 0 ? 0 : value, digits); /* never "-0" */
    return number->text;
}

static void add_tick(lam_ticks *ticks, double value, double step)
{
    double size = fabs(value);
    int whole_digits = size >= 1 && size < 1e6 ? (int)log10(size) + 1 : 1;
    int digits = (int)(floor(log10(fmax(size, step))) - floor(log10(step) + 1e-9)) + 1;
    ticks->values[ticks->count] = value;
    ticks->labels[ticks->count++] = lam_number_format(value, LAM_MAX(digits + 1, whole_digits));
}

/* The steps 1, 2, 5, 10, 20 ... in order; 0 gives 1. */
static double round_step(int rank)
{
    static const double leads[] = {1, 2, 5};
    int decade = (int)floor(rank / 3.0);
    return leads[rank - 3 * decade] * pow(10, decade);
}

static void even_ticks(const lam_scale *scale, size_t room, lam_ticks *ticks)
{
    int rank = 3 * (int)floor(log10((scale->most - scale->least) / (double)room)) - 1;
    if (scale->is_whole)
        rank = LAM_MAX(rank, 0);
    double step = 0;
    double first = 0;
    double count = INFINITY;
    for (; count > (double)room; rank++) {
        double next_step = round_step(rank);
        double next_first = ceil(scale->least / next_step - 1e-6);
        double next_count = floor(scale->most / next_step + 1e-6) - next_first + 1;
        if (next_count < 2 && isfinite(count)) {
            /* One tick gives no sense of size, so take the ends of the finer step. */
            add_tick(ticks, first * step + 0.0, step);
            add_tick(ticks, (first + count - 1) * step + 0.0, step);
            return;
        }
        step = next_step;
        first = next_first;
        count = next_count;
    }
    for (int i = 0; i < (int)count; i++)
        add_tick(ticks, (first + i) * step + 0.0, step);
}

static void add_tick_if_clear(const lam_scale *scale, size_t room, lam_ticks *ticks, double value)
{
    double gap = 0.8 / (double)room;
    double place = lam_scale_place(scale, value);
    bool crowds_zero = value != 0 && scale->least <= 0 && scale->most >= 0 &&
                       fabs(place - lam_scale_place(scale, 0)) < gap;
    bool crowds_last =
        ticks->count > 0 && place - lam_scale_place(scale, ticks->values[ticks->count - 1]) < gap;
    if (place >= 0 && place <= 1 && !crowds_zero && !crowds_last && ticks->count < room)
        add_tick(ticks, value, value == 0 ? 1 : fabs(value));
}

/* Zero and powers of ten, or with `stride` 1, their doubles and halves as well. */
static void bent_ticks(const lam_scale *scale, size_t room, int stride, lam_ticks *ticks)
{
    int lowest = 3 * (int)floor(log10(scale->bend));
    int highest = 3 * (int)ceil(log10(fmax(fabs(scale->least), fabs(scale->most))));
    ticks->count = 0;
    for (int rank = highest; rank >= lowest; rank -= stride)
        add_tick_if_clear(scale, room, ticks, -round_step(rank));
    add_tick_if_clear(scale, room, ticks, 0);
    for (int rank = lowest; rank <= highest; rank += stride)
        add_tick_if_clear(scale, room, ticks, round_step(rank));
}

static void place_ticks(const lam_scale *scale, size_t room, lam_ticks *ticks)
{
    ticks->count = 0;
    if (!(scale->most > scale->least))
        return;
    if (scale->palette == LAM_CYCLIC) {
        int parts = scale->cycle_parts > 0 && room > scale->cycle_parts ? (int)scale->cycle_parts
                    : room >= 5                                         ? 4
                                                                        : 2;
        for (int i = 0; i <= parts; i++)
            add_tick(ticks, lam_scale_value(scale, (double)i / parts), scale->most / 100);
        return;
    }
    if (scale->bend != 0) {
        bent_ticks(scale, room, 3, ticks);
        if (ticks->count < 3)
            bent_ticks(scale, room, 1, ticks);
        if (ticks->count >= 2)
            return;
        ticks->count = 0;
    }
    even_ticks(scale, room, ticks);
}

void lam_scale_ticks(const lam_scale *scale, size_t room, lam_ticks *ticks)
{
    place_ticks(scale, LAM_MIN(LAM_MAX(room, 2), LAM_MAX_TICKS), ticks);
    for (size_t i = 0; scale->spell && i < ticks->count; i++)
        ticks->labels[i] = scale->spell(ticks->values[i], scale->user);
}

void lam_ramp_load(lam_ramp *ramp, lam_palette palette, const lam_theme *theme)
{
    for (uint32_t i = 0; i < LAM_RAMP_STEPS; i++)
        ramp->colors[i] = palette == LAM_CATEGORICAL
                              ? lam_category_color(i)
                              : lam_palette_color(palette, theme, i / (LAM_RAMP_STEPS - 1.0));
}

void lam_ramp_stretch(lam_ramp *ramp, const lam_scale *scale, const lam_theme *theme)
{
    bool is_categorical = scale->palette == LAM_CATEGORICAL;
    double least = bent(scale, scale->least);
    ramp->nan = scale->blank ? lam_color_mix(theme->surface, theme->rule, 100) : theme->alarm;
    ramp->least = is_categorical ? 0 : (float)least;
    ramp->gain = is_categorical ? 1 : (float)(LAM_RAMP_STEPS / (bent(scale, scale->most) - least));
    ramp->bend = (float)scale->bend;
    ramp->wraps = is_categorical || scale->palette == LAM_CYCLIC;
}

lam_color lam_ramp_color_slowly(const lam_ramp *ramp, float value)
{
    if (!isfinite(value))
        return ramp->nan;
    float step =
        ((ramp->bend == 0 ? value : asinhf(value / ramp->bend)) - ramp->least) * ramp->gain;
    if (ramp->wraps)
        step -= LAM_RAMP_STEPS * floorf(step / LAM_RAMP_STEPS);
    return ramp->colors[(int)fminf(fmaxf(step, 0), LAM_RAMP_STEPS - 1)];
}
