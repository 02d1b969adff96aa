/* Turns a tile of the codebook, a few features of one panel, into runs of 16-bit weights.
 * Neighbouring invocations read neighbouring features, and the crews write neighbouring octets. */
#include "common/index.glsl"
#include "som/sparse/weights.glsl"

const uint CREWS = 4, TILES = (SOM_FEATURES + SPARSE_TILE_FEATURES - 1) / SPARSE_TILE_FEATURES;
const float LEAST = 1e-30; /* a weight below this counts as 0 */

layout(local_size_x = SPARSE_TILE_FEATURES, local_size_y = CREWS) in;

shared float largest_of[CREWS][SPARSE_TILE_FEATURES];

/* Spare places repeat the last unit. */
float scored_weight(uint octet, uint place, uint feature)
{
    uint unit = min(8 * octet + place, SOM_UNITS - 1);
    return lengths.of_unit[unit].gain * weight_of(unit, feature);
}

void main()
{
    uint panel = lam_group_index() / TILES, lane = gl_LocalInvocationID.x;
    uint crew = gl_LocalInvocationID.y;
    uint wanted = lam_group_index() % TILES * SPARSE_TILE_FEATURES + lane;
    uint feature = min(wanted, SOM_FEATURES - 1), run = panel * SOM_FEATURES + feature;
    if (8 * OCTETS * panel >= SOM_UNITS)
        return;

    float largest = LEAST;
    for (uint octet = crew; octet < OCTETS; octet += CREWS)
        [[unroll]] for (uint place = 0; place < 8; place++)
            largest = max(largest, abs(scored_weight(panel * OCTETS + octet, place, feature)));
    largest_of[crew][lane] = largest;
    barrier();
    [[unroll]] for (uint other = 0; other < CREWS; other++)
        largest = max(largest, largest_of[other][lane]);
    if (wanted != feature)
        return;

    if (crew == 0)
        steps.of_run[run] = largest > LEAST ? largest / SPARSE_MOST_STEPS : 0;
    float per_step = SPARSE_MOST_STEPS / largest;
    for (uint octet = crew; octet < OCTETS; octet += CREWS) {
        uvec4 words = uvec4(0);
        [[unroll]] for (uint place = 0; place < 8; place++) {
            float weight = per_step * scored_weight(panel * OCTETS + octet, place, feature);
            words[place % 4] |= uint(weight + 32768.5) << (16 * (place / 4));
        }
        panels.octets[run * OCTETS + octet] = words;
    }
}
