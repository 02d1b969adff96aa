/* The rows' side of the product. halve_units.comp says what the partners are for. */
#include "som/halve.glsl"
#include "som/rows.glsl"

vec4 source_pack(uint row, uint pack)
{
    return row_pack(row, pack);
}

uvec4 paired(vec4 source, vec4 centred, out vec4 kept)
{
    bvec4 gaps = MASKED != 0 ? is_missing(source) : bvec4(false);
    uvec2 halves = to_halves(mix(centred, vec4(0), gaps));
    kept = from_halves(halves);
    missing += dot(vec4(gaps), vec4(1));
    return uvec4(halves, MASKED != 0 ? to_halves(vec4(gaps)) : halves);
}
