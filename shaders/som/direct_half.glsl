/* The pairs of direct.glsl in half precision, two features at a time, for the distances that are no
 * product. Manhattan's sums go on in single precision after every 16 features. */

const uint TURN_OCTETS = DISTANCE == MANHATTAN ? 2 : 1;

f16vec2 greatest_gaps[TILE][TILE];

uvec4 staged_row_pack(uint row, uint octet)
{
    return row_halves.octets[row * OCTETS + octet];
}

uvec4 staged_unit_pack(uint unit, uint octet)
{
    return unit_halves.octets[unit * OCTETS + octet];
}

f16vec2 join_gaps(f16vec2 first, f16vec2 second)
{
    return DISTANCE == MANHATTAN ? first + second : max(first, second);
}

f16vec2 gaps_between(uvec4 x[TURN_OCTETS], uvec4 w[TURN_OCTETS])
{
    f16vec2 joined;
    [[unroll]] for (uint k = 0; k < 4 * TURN_OCTETS; k++) {
        f16vec2 gaps = abs(unpackFloat2x16(x[k / 4][k % 4]) - unpackFloat2x16(w[k / 4][k % 4]));
        joined = k == 0 ? gaps : join_gaps(joined, gaps);
    }
    return joined;
}

void tally_staged(uint first)
{
    uvec4 w[TILE][TURN_OCTETS], x[TURN_OCTETS];
    [[unroll]] for (uint j = 0; j < TILE; j++)
        [[unroll]] for (uint k = 0; k < TURN_OCTETS; k++)
            w[j][k] = staged_units[first + k][unit_lane + j * UNIT_LANES];
    UNROLL_PAIRS for (uint i = 0; i < TILE; i++) {
        [[unroll]] for (uint k = 0; k < TURN_OCTETS; k++)
            x[k] = staged_rows[first + k][row_lane + i * ROW_LANES];
        [[unroll]] for (uint j = 0; j < TILE; j++) {
            f16vec2 gaps = gaps_between(x, w[j]);
            if (DISTANCE == MANHATTAN)
                totals[i][j] += float(gaps.x + gaps.y);
            else
                greatest_gaps[i][j] = max(greatest_gaps[i][j], gaps);
        }
    }
}

/* Fills `totals` and `facts`. The whole workgroup calls it. */
void tally_pairs()
{
    UNROLL_PAIRS for (uint i = 0; i < TILE; i++) {
        facts[i] = vec2(0);
        [[unroll]] for (uint j = 0; j < TILE; j++) {
            totals[i][j] = 0;
            greatest_gaps[i][j] = f16vec2(0);
        }
    }
    fetch(0);
    [[dont_unroll]] for (uint first = 0; first < STAGED_PACKS; first += STEP_PACKS) {
        stage();
        fetch(first + STEP_PACKS);
        uint end = min(STAGED_PACKS - first, STEP_PACKS);
        [[dont_unroll]] for (uint octet = 0; octet < end; octet += TURN_OCTETS)
            tally_staged(octet);
    }
    if (DISTANCE == CHEBYSHEV)
        UNROLL_PAIRS for (uint i = 0; i < TILE; i++)
            [[unroll]] for (uint j = 0; j < TILE; j++)
                totals[i][j] = max(greatest_gaps[i][j].x, greatest_gaps[i][j].y);
}
