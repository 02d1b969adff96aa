/* Turns a tile of the codebook, a few features of one panel, into runs of 16-bit weights. They count
 * steps from the feature's least weight, which adds the same to every score and so is left out.
 * Neighbouring invocations read neighbouring features, and the crews write neighbouring strips. */
#include "common/index.glsl"
#include "som/sparse/panels.glsl"
#include "som/sparse/weights.glsl"

const uint CREWS = 4, TILES = (SOM_FEATURES + SPARSE_TILE_FEATURES - 1) / SPARSE_TILE_FEATURES;
const float LEAST = 1e-29; /* a weight below this counts as 0 */
/* Of the largest weight. For the cosine, it keeps the rounding of a unit's gain within 6 steps. */
const float LEAST_RANGE = 1.0 / 256;

layout(local_size_x = SPARSE_TILE_FEATURES, local_size_y = CREWS) in;

shared vec2 extremes_of[CREWS][SPARSE_TILE_FEATURES];

uint panel, feature;

/* Spare places repeat the last unit. */
float scored_weight(uint strip, uint place)
{
    uint unit = min(unit_in_strip(panel, strip, place), SOM_UNITS - 1);
    SparseUnit own = lengths.of_unit[unit];
    precise float weight = own.gain * (own.scale * weight_of(unit, feature));
    return weight;
}

/* The least weight and the greatest. The whole workgroup calls it. */
vec2 find_extremes(uint crew, uint lane)
{
    vec2 extremes = vec2(scored_weight(0, 0));
    for (uint strip = crew; strip < STRIPS; strip += CREWS)
        [[unroll]] for (uint place = 0; place < SPARSE_STRIP_UNITS; place++) {
            float weight = scored_weight(strip, place);
            extremes = vec2(min(extremes.x, weight), max(extremes.y, weight));
        }
    extremes_of[crew][lane] = extremes;
    barrier();
    [[unroll]] for (uint other = 0; other < CREWS; other++)
        extremes = vec2(min(extremes.x, extremes_of[other][lane].x),
                        max(extremes.y, extremes_of[other][lane].y));
    return extremes;
}

void main()
{
    uint lane = gl_LocalInvocationID.x, crew = gl_LocalInvocationID.y;
    uint wanted = lam_group_index() % TILES * SPARSE_TILE_FEATURES + lane;
    panel = lam_group_index() / TILES;
    feature = min(wanted, SOM_FEATURES - 1);
    if (unit_in_strip(panel, 0, 0) >= SOM_UNITS)
        return;
    vec2 extremes = find_extremes(crew, lane);
    if (wanted != feature)
        return;

    uint run = panel * SOM_FEATURES + feature;
    float largest = max(max(-extremes.x, extremes.y), LEAST);
    float step = max(extremes.y - extremes.x, LEAST_RANGE * largest) / SPARSE_STEPS;
    if (crew == 0)
        runs.items[run] = SparseRun(extremes.x, largest > LEAST ? step : 0);
    for (uint strip = crew; strip < STRIPS; strip += CREWS) {
        uvec4 high = uvec4(0), low = uvec4(0);
        [[unroll]] for (uint place = 0; place < SPARSE_STRIP_UNITS; place++) {
            uint whole = uint((scored_weight(strip, place) - extremes.x) / step + 0.5);
            high[place % 4] |= whole >> 8 << 8 * (place / 4);
            low[place % 4] |= (whole & 0xff) << 8 * (place / 4);
        }
        panels.strips[strip_index(run, HIGH_BYTES, strip)] = high;
        panels.strips[strip_index(run, LOW_BYTES, strip)] = low;
    }
}
