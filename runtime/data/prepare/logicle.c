/* The standard gives the value at a position y as a e^(b y) - c e^(-d y) - f, mirrored about the
 * position of zero. With s = b (y - zero) and the ratio r = d / b, that is a factor times
 *
 *     expm1(s) - expm1(-r s) / r^2,
 *
 * whose terms do not cancel near zero. */
#include "data/prepare/logicle.h"

#include <math.h>

enum { MAX_STEPS = 50 };

/* The error after a step of Halley's method is about the cube of the step. */
#define LAST_STEP 1e-5

static double biexponential(double ratio, double s)
{
    return expm1(s) - expm1(-ratio * s) / (ratio * ratio);
}

/* Solves 2 ln r + W ln 10 (1 + r) = 0, by Newton's method on ln r. */
static double find_ratio(double width)
{
    double logarithm = 0;
    for (int step = 0; step < MAX_STEPS; step++) {
        const double ratio = exp(logarithm);
        logarithm -= (2 * logarithm + width * M_LN10 * (1 + ratio)) / (2 + width * M_LN10 * ratio);
    }
    return exp(logarithm);
}

bool lam_logicle_prepare(lam_logicle *scale)
{
    if (!(scale->top > 0 && scale->width >= 0 && scale->decades > 0 &&
          2 * scale->width <= scale->decades && scale->decades <= LAM_MAX_DECADES &&
          scale->negative >= -scale->width && scale->negative <= scale->decades - 2 * scale->width))
        return false;
    scale->ratio = find_ratio(scale->width);
    scale->factor =
        scale->top / biexponential(scale->ratio, (scale->decades - scale->width) * M_LN10);
    return isnormal(scale->factor);
}

/* Both guesses lie above the root, as the function is convex. */
static double solve(double ratio, double wanted)
{
    double s = fmin(log1p(wanted), wanted / (1 + 1 / ratio));
    for (int i = 0; i < MAX_STEPS; i++) {
        const double rising = expm1(s), falling = expm1(-ratio * s);
        const double slope = rising + 1 + (falling + 1) / ratio;
        const double newton = (rising - falling / (ratio * ratio) - wanted) / slope;
        const double step = newton / (1 - newton * (rising - falling) / (2 * slope));
        s -= step;
        if (!(fabs(step) > LAST_STEP))
            break;
    }
    return s;
}

double lam_logicle_apply(const lam_logicle *scale, double value)
{
    if (!isfinite(value))
        return value;
    const double decades =
        copysign(solve(scale->ratio, fabs(value) / scale->factor), value) / M_LN10;
    return (decades + scale->width + scale->negative) / (scale->decades + scale->negative);
}

double lam_logicle_undo(const lam_logicle *scale, double position)
{
    const double decades =
        position * (scale->decades + scale->negative) - scale->width - scale->negative;
    return copysign(scale->factor * biexponential(scale->ratio, fabs(decades) * M_LN10), decades);
}

double lam_logicle_cofactor(const lam_logicle *scale)
{
    return scale->factor * (1 + 1 / scale->ratio);
}
