/* Takes the length of a unit in each workgroup. */
#include "common/index.glsl"
#include "som/sparse/weights.glsl"

layout(local_size_x = 128) in;

shared vec2 squares[gl_WorkGroupSize.x];

void main()
{
    uint unit = lam_group_index(), lane = gl_LocalInvocationIndex;
    if (unit >= SOM_UNITS)
        return;
    vec2 square = vec2(0);
    for (uint feature = lane; feature < SOM_FEATURES; feature += gl_WorkGroupSize.x)
        square = add_square(square, weight_of(unit, feature));
    squares[lane] = square;
    for (uint apart = gl_WorkGroupSize.x / 2; apart > 0; apart /= 2) {
        barrier();
        if (lane < apart)
            squares[lane] = square = add_precisely(square, squares[lane + apart]);
    }
    if (lane > 0)
        return;
    float whole = square.x + square.y;
    lengths.of_unit[unit] = COSINE != 0 ? SparseUnit(square, whole > 0 ? inversesqrt(whole) : 0, 0)
                                        : SparseUnit(square, 1, whole / 2);
}
