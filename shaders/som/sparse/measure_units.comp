/* Takes the length of a unit in each workgroup. */
#include "common/index.glsl"
#include "som/sparse/weights.glsl"

layout(local_size_x = 128) in;

shared vec2 squares[gl_WorkGroupSize.x];
shared uint largest_bits;

/* Of the unit's weights. The whole workgroup calls it. */
float find_largest(uint unit, uint lane)
{
    largest_bits = 0;
    barrier();
    float largest = 0;
    for (uint feature = lane; feature < SOM_FEATURES; feature += gl_WorkGroupSize.x)
        largest = max(largest, abs(weight_of(unit, feature)));
    atomicMax(largest_bits, floatBitsToUint(largest));
    barrier();
    return uintBitsToFloat(largest_bits);
}

void main()
{
    uint unit = lam_group_index(), lane = gl_LocalInvocationIndex;
    if (unit >= SOM_UNITS)
        return;
    float scale = scale_for(COSINE != 0 ? find_largest(unit, lane) : 0);
    vec2 square = vec2(0);
    for (uint feature = lane; feature < SOM_FEATURES; feature += gl_WorkGroupSize.x)
        square = add_square(square, scale * weight_of(unit, feature));
    squares[lane] = square;
    for (uint apart = gl_WorkGroupSize.x / 2; apart > 0; apart /= 2) {
        barrier();
        if (lane < apart)
            squares[lane] = square = add_precisely(square, squares[lane + apart]);
    }
    if (lane > 0)
        return;
    float whole = square.x + square.y;
    float gain = COSINE == 0 ? 1 : whole > 0 ? inversesqrt(whole) : 0;
    lengths.of_unit[unit] = SparseUnit(square, scale, gain, COSINE == 0 ? whole / 2 : 0);
}
