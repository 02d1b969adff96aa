/* The units' side of the product.
 *
 * Where values are missing, [x, is missing] . [w, w^2 / 2] gives back to a score what its bias took
 * for those features. Otherwise [x, x] . [w, what rounding took from w] fills the spare lanes of
 * short rows: it is the rounding of units, not of rows, that confuses close neighbours. */
#include "som/halve.glsl"

vec4 source_pack(uint unit, uint pack)
{
    return units.packs[unit * PACKS + pack];
}

/* Rounds by the bits, because a compiler may drop a conversion to half precision and back. */
vec4 leading_digits(vec4 values)
{
    return uintBitsToFloat((floatBitsToUint(values) + 0x1000u) & 0xffffe000u);
}

uvec4 paired(vec4 source, vec4 centred, out vec4 kept)
{
    vec4 high = leading_digits(centred);
    kept = MASKED != 0 ? high : centred;
    return uvec4(to_halves(high), to_halves(MASKED != 0 ? 0.5 * high * high : centred - high));
}
