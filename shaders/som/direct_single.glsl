/* The pairs of direct.glsl in single precision. */
#include "som/rows.glsl"

vec4 staged_row_pack(uint row, uint pack)
{
    return row_pack(row, pack);
}

vec4 staged_unit_pack(uint unit, uint pack)
{
    return units.packs[unit * PACKS + pack];
}

void tally_staged(uint pack, bool is_measuring)
{
    vec4 w[TILE];
    [[unroll]] for (uint j = 0; j < TILE; j++)
        w[j] = staged_units[pack][unit_lane + j * UNIT_LANES];
    UNROLL_PAIRS for (uint i = 0; i < TILE; i++) {
        RowPack x = unmask(staged_rows[pack][row_lane + i * ROW_LANES]);
        if (is_measuring == (DISTANCE == COSINE))
            facts[i] += row_facts(x);
        [[unroll]] for (uint j = 0; j < TILE; j++)
            totals[i][j] = is_measuring ? measure_pack(totals[i][j], x, w[j])
                                        : tally_pack(totals[i][j], x, w[j]);
    }
}

void walk_features(bool is_measuring)
{
    fetch(0);
    [[dont_unroll]] for (uint first = 0; first < PACKS; first += STEP_PACKS) {
        stage();
        fetch(first + STEP_PACKS);
        [[dont_unroll]] for (uint pack = 0; pack < STEP_PACKS; pack++)
            tally_staged(pack, is_measuring);
    }
}

/* For the cosine. Where the halves have left the lengths, that saves a walk. */
void start_from_lengths()
{
#if DISTANCE == COSINE && defined(KNOWS_LENGTHS) && KNOWS_LENGTHS
    float lengths[TILE];
    [[unroll]] for (uint j = 0; j < TILE; j++) {
        float gain = unit_gains.values[staged_unit(unit_lane + j * UNIT_LANES)];
        lengths[j] = gain > 0 ? 1 / gain : 0;
    }
    UNROLL_PAIRS for (uint i = 0; i < TILE; i++) {
        float gain = row_gains.values[staged_row(row_lane + i * ROW_LANES)];
        facts[i].y = gain > 0 ? 1 / gain / gain : 0;
        [[unroll]] for (uint j = 0; j < TILE; j++)
            totals[i][j].y = lengths[j] * gain;
    }
#else
    walk_features(true);
    UNROLL_PAIRS for (uint i = 0; i < TILE; i++)
        [[unroll]] for (uint j = 0; j < TILE; j++)
            totals[i][j] = tally_from_lengths(totals[i][j], facts[i]);
#endif
}

/* Fills `totals` and `facts`. The whole workgroup calls it. */
void tally_pairs()
{
    UNROLL_PAIRS for (uint i = 0; i < TILE; i++) {
        facts[i] = vec2(0);
        [[unroll]] for (uint j = 0; j < TILE; j++)
            totals[i][j] = tally(0);
    }
    if (DISTANCE == COSINE)
        start_from_lengths();
    walk_features(false);
}
