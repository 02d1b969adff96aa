// How the matrix kernels see a source. A matrix is 16 pixels in a row by 4 slots, a slot holds one
// pack as float16, and two slots make a pair.
//
// A source of one or two packs would leave most slots empty, so there a pixel's slots hold the
// packs of FOLD pixels in a row, and one product covers as many taps.
#ifndef NETWORK_CONV_MATRIX_SLOTS_GLSL
#define NETWORK_CONV_MATRIX_SLOTS_GLSL

#include "network/conv/geometry.glsl"

const uint FOLD = SOURCE_PACKS <= 2 ? 4 / SOURCE_PACKS : 1;
const uint COLUMNS = divide_up(WINDOW, FOLD);
const uint BLOCK_SOURCE_SLOTS = divide_up(SOURCE_PACKS, CHUNK_SLOTS) * CHUNK_SLOTS;

uint slot_pack(uint slot)
{
    return FOLD > 1 ? slot % SOURCE_PACKS : slot;
}

uint slot_shift(uint slot)
{
    return FOLD > 1 ? slot / SOURCE_PACKS : 0;
}

uvec4 pair_of(vec4 first, vec4 second)
{
    return uvec4(packHalf2x16(first.xy), packHalf2x16(first.zw), packHalf2x16(second.xy),
                 packHalf2x16(second.zw));
}

// Errors are small, and shrink on their way back. Scaled, they keep float16's full precision from
// 1e-6 to 1e3; larger ones are clamped. NaN is caught at the loss, before it gets here.
const float ERROR_SCALE = 64, LARGEST_HALF = 65504;

vec4 scale_errors(vec4 errors)
{
    return clamp(errors * ERROR_SCALE, -LARGEST_HALF, LARGEST_HALF);
}

#endif
