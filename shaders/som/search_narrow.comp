/* The half-precision search for short rows, among all the units or all the probes. */
#include "som/keys.glsl"

uint first_target, targets;

uint scored_row(uint position)
{
    return position;
}

uint scored_unit(uint bundle, uint slot)
{
    return first_target + min(bundle * SIDE + slot, targets - 1);
}

vec2 bias_terms(uint unit)
{
    return vec2(unit_norms.squares[unit], 0);
}

float scored_bias(vec2 terms)
{
    return score_offset - 0.5 * terms.x;
}

void report(uint row, uint row_in_group)
{
    uint unit = best_of_row[row_in_group].y;
    winners.units[row] = params.is_probing ? unit_for_probe(unit) : unit;
    if (params.is_probing)
        bounds.scores[row] = best_score(row_in_group);
}

void main()
{
    uint first_row = (params.first_group + lam_group_index()) * MAP_NARROW_ROWS;
    if (first_row >= params.count)
        return;
    first_target = params.is_probing ? SOM_UNITS : 0;
    targets = params.is_probing ? PROBES : SOM_UNITS;
    begin_keys();
    hold_rows(first_row);
    fetch_bundle(0);
    uint bundles = (targets + SIDE - 1) / SIDE;
    for (uint first = 0; first < bundles; first += SEGMENT_BUNDLES)
        search_segment(first, min(first + SEGMENT_BUNDLES, bundles));
    barrier();
    for (uint row = gl_LocalInvocationIndex; row < MAP_NARROW_ROWS; row += WORKGROUP)
        if (first_row + row < params.count)
            report(first_row + row, row);
}
