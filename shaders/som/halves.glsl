/* The range of half precision. A score is x.w - |w|^2 / 2, which the nearest unit maximizes. */
#ifndef SOM_HALVES_GLSL
#define SOM_HALVES_GLSL

const float LARGEST_HALF = 65504;

/* Whether a vector of this squared length may have been clamped. Differences need room too, and
 * Manhattan's sums of 16 of them. */
bool overflows(float square)
{
    const float longest = LARGEST_HALF / (DISTANCE == MANHATTAN ? 8 : DISTANCE == CHEBYSHEV ? 2 : 1);
    return square > 0.9 * longest * longest;
}

uvec2 to_halves(vec4 values)
{
    values = clamp(values, -LARGEST_HALF, LARGEST_HALF);
    return uvec2(packHalf2x16(values.xy), packHalf2x16(values.zw));
}

vec4 from_halves(uvec2 halves)
{
    return vec4(unpackHalf2x16(halves.x), unpackHalf2x16(halves.y));
}

/* Rounding moves twice the lead of a unit over the guess, between the screen and either search, by
 * less than this share of |x|^2 + |w|^2 + |guess|^2: each rounding to half precision is worth
 * 1 / 2048, at most four add up, one is to spare, and the sums have their own. */
const float SCREEN_MARGIN = 5.0 / 2048 + float(SOM_FEATURES) / (1 << 21);

/* And by this much where small values are flushed to zero. For the cosine, single precision also
 * moves a vector of length 1 by some e, and that a lead by at most 8 e l for the longest length l,
 * which is less than l^2 / 2048, the share to spare, plus 2^15 e^2. */
float screen_floor()
{
    float moved = params.half_scale * (SOM_FEATURES / 16 + 16.0) / (1 << 23);
    return float(SOM_FEATURES) / (1 << 16) + (DISTANCE == COSINE ? (1 << 15) * moved * moved : 0);
}

/* A unit's bias, with its part of the margin. */
float screen_bias(float unit_square)
{
    return overflows(unit_square) ? 1e30 : -0.5 * (1 - SCREEN_MARGIN) * unit_square;
}

#endif
