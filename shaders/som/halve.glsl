/* Makes the half-precision copy of rows or units, and notes their lengths. For the cosine they are
 * first brought to length 1, where the nearest unit is the one at the least angle.
 *
 * An octet holds two packs, or (PAIRED) one pack and a partner that adds a term to the product.
 * The including shader defines the hooks. */
#include "som/halves.glsl"
#include "som/team.glsl"

vec4 source_pack(uint index, uint pack);
/* The octet of a centred pack. `kept` is the pack as the product will see it. */
uvec4 paired(vec4 source, vec4 centred, out vec4 kept);

float missing = 0; /* the values that paired() found to be */

float inverse_length(uint index)
{
    float square = 0;
    for (uint pack = team_lane(); pack < PACKS; pack += TEAM_LANES) {
        vec4 values = source_pack(index, pack) * params.scale;
        square += dot(values, values);
    }
    square = team_total(square);
    barrier();
    return square > 0 ? inversesqrt(square) : 0;
}

vec4 centred(vec4 source, uint pack, float stretch)
{
    if (DISTANCE == COSINE)
        source = source * params.scale * stretch;
    return (source - centre.packs[pack]) * params.half_scale;
}

uvec2 halved_pack(uint index, uint pack, float stretch)
{
    return pack < PACKS ? to_halves(centred(source_pack(index, pack), pack, stretch)) : uvec2(0);
}

/* Adds to the squared lengths of the vector, and of all that its octets hold. Those of the rounded
 * vectors make the search exact for them, which errs least. */
uvec4 make_octet(uint index, uint octet, float stretch, inout vec2 squares)
{
    uvec4 halves = uvec4(0);
    vec4 kept = vec4(0);
    if (PAIRED == 0) {
        halves = uvec4(halved_pack(index, 2 * octet, stretch),
                       halved_pack(index, 2 * octet + 1, stretch));
    } else if (octet < PACKS) {
        vec4 source = source_pack(index, octet);
        halves = paired(source, centred(source, octet, stretch), kept);
    }
    vec4 low = from_halves(halves.xy), high = from_halves(halves.zw);
    float square = dot(low, low) + dot(high, high);
    squares += vec2(PAIRED != 0 ? dot(kept, kept) : square, square);
    return halves;
}

void main()
{
    uint index = team_index();
    float stretch = DISTANCE == COSINE ? inverse_length(min(index, params.count - 1)) : 1;
    vec2 squares = vec2(0);
    for (uint octet = team_lane(); octet < OCTETS && index < params.count; octet += TEAM_LANES)
        row_halves.octets[index * OCTETS + octet] = make_octet(index, octet, stretch, squares);
    squares.x = team_sum(squares.x);
    squares.y = MASKED != 0 ? team_total(squares.y) : squares.x;
    missing = MASKED != 0 ? team_total(missing) : 0;
    if (team_lane() != 0 || index >= params.count)
        return;
    /* A vector of no length is at a right angle to all others. */
    if (stretch == 0)
        squares += params.half_scale * params.half_scale;
    row_norms.squares[index] = squares.x;
    if (DISTANCE == COSINE)
        row_gains.values[index] = stretch;
    if (MASKED != 0)
        row_gains.values[index] =
            missing < SOM_FEATURES ? SOM_FEATURES / (SOM_FEATURES - missing) : 0;
    if (floatBitsToUint(squares.y) > row_norms.largest_bits)
        atomicMax(row_norms.largest_bits, floatBitsToUint(squares.y));
}
