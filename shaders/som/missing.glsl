#ifndef SOM_MISSING_GLSL
#define SOM_MISSING_GLSL

/* By the bits, because a driver may assume that arithmetic never sees NaN. */
bvec4 is_missing(vec4 values)
{
    return greaterThan(floatBitsToUint(values) & 0x7fffffffu, uvec4(0x7f800000u));
}

#endif
