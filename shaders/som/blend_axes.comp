/* One step of power iteration: each axis becomes the sum of some rows, weighted by their
 * coordinates on it. A workgroup makes a few packs of eight axes. */
#include "common/index.glsl"
#include "common/random.glsl"
#include "common/unroll.glsl"
#include "som/centred.glsl"
#include "som/halves.glsl"

const uint WORKGROUP = 128, ROW_LANES = WORKGROUP / MAP_BLEND_PACKS;
const uint SKETCH_OCTETS = MAP_SKETCH_FEATURES / 8;

layout(local_size_x = WORKGROUP) in;

shared vec4 parts[WORKGROUP];

/* sketch.comp gives each of its lanes every sixteenth axis, and stores them side by side. */
uint axis_of_element(uint element)
{
    return element / 4 + element % 4 * (MAP_SKETCH_FEATURES / 4);
}

mat2x4 weights_of(uint row, uint octet)
{
    if (!params.is_random) {
        uvec4 halves = row_halves.octets[row * SKETCH_OCTETS + octet];
        return mat2x4(from_halves(halves.xy), from_halves(halves.zw));
    }
    uvec4 bits = uvec4(lam_hash(row * SKETCH_OCTETS + octet)) >> uvec4(0, 2, 4, 6);
    return mat2x4(vec4(bits & 1) - 0.5, vec4(bits >> 1 & 1) - 0.5);
}

void main()
{
    uint octet = lam_group_index() % SKETCH_OCTETS;
    uint first_pack = lam_group_index() / SKETCH_OCTETS * MAP_BLEND_PACKS;
    uint pack = first_pack + gl_LocalInvocationIndex % MAP_BLEND_PACKS;
    uint row_lane = gl_LocalInvocationIndex / MAP_BLEND_PACKS;
    vec4 sums[8];
    UNROLL_ON_GPU for (uint i = 0; i < 8; i++)
        sums[i] = vec4(0);
    for (uint row = row_lane; row < params.count; row += ROW_LANES) {
        vec4 values = centred_pack(row * params.row_step, pack);
        mat2x4 weights = weights_of(row, octet);
        UNROLL_ON_GPU for (uint i = 0; i < 8; i++)
            sums[i] += weights[i / 4][i % 4] * values;
    }
    UNROLL_ON_GPU for (uint i = 0; i < 8; i++) {
        barrier();
        parts[gl_LocalInvocationIndex] = sums[i];
        barrier();
        uint axis = axis_of_element(8 * octet + i);
        if (row_lane == 0 && pack < PACKS && axis < MAP_AXES) {
            for (uint lane = 1; lane < ROW_LANES; lane++)
                sums[i] += parts[gl_LocalInvocationIndex + lane * MAP_BLEND_PACKS];
            basis.packs[axis * PACKS + pack] = sums[i] / params.count;
        }
    }
}
