/* Reads rows a pack at a time. Lanes past the last feature are zero. */
#ifndef SOM_ROWS_GLSL
#define SOM_ROWS_GLSL

#include "som/missing.glsl"

vec4 row_pack(uint row, uint pack)
{
#if SOM_FEATURES % 4 == 0
    return rows_packed.packs[row * PACKS + pack];
#else
    vec4 values = vec4(0);
    [[unroll]] for (uint lane = 0; lane < 4; lane++)
        if (4 * pack + lane < SOM_FEATURES)
            values[lane] = rows.values[row * SOM_FEATURES + 4 * pack + lane];
    return values;
#endif
}

#endif
