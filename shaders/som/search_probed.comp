/* The half-precision search for rows that fit in registers, and are sorted by their own probe.
 * They stay there while they first mark patches, as in mark_direct.comp, and then search those. */
#include "som/keys.glsl"
#include "som/offset.glsl"

#if PROBES != PATCHES
#error "each patch must have a probe of its own"
#endif

shared float column_bits[MAP_NARROW_SUBGROUPS * 16];

bool is_listed; /* or else the tiles follow each other */

/* A small number among floats, with an exponent so that no driver takes it for 0. */
float boxed(uint number)
{
    return uintBitsToFloat(0x3f800000u | number);
}

uint scored_row(uint position)
{
    return order.entries[position].row;
}

uint listed_tile(uint index)
{
    return is_listed ? staged_word(index) : index;
}

uint own_probe(uint position)
{
    return probe_for_unit(order.entries[position].unit) - SOM_UNITS;
}

/* A row's threshold is its best score in the tiles that have the rows' own probes. */
void find_thresholds(uint first_probe, uint last_probe)
{
    is_listed = false;
    forget_best(0);
    search_segment(FIRST_PROBE_TILE + first_probe / 16,
                   min(last_probe / 16 - first_probe / 16 + 1, TAGS));
    uint exponent = floatBitsToUint(score_offset()) & 0xff800000u;
    FOR_OWN_ROWS set_row_value(row, uintBitsToFloat(exponent | best_of_row[own].mantissa));
}

/* Lists the patches of a segment whose probes reach some row's threshold, and returns their count.
 * Whatever rounding does, `guess` is among them. */
uint list_patches(uint first_patch, uint guess)
{
    lam_sums thresholds[HELD_TILES], bits;
    spread_row_values(thresholds);
    lam_load_sums(bits, column_bits, gl_SubgroupID * 16, 0, false);
    uint count = 0, first = first_patch / 16, end = min(first + TAGS / 16, PROBE_TILES);
    fetch_tile(FIRST_SLACK_TILE + first);
    [[dont_unroll]] for (uint tile = first; tile < end; tile++) {
        lam_sums scores[HELD_TILES];
        score_tile(FIRST_SLACK_TILE + min(tile + 1, end - 1), scores);
        uint marks = tile == guess / 16 ? 1u << guess % 16 : 0;
        UNROLL_ON_GPU for (uint k = 0; k < lam_sums_length(); k++)
            marks |= reaches(scores, thresholds, k) ? floatBitsToUint(bits[k]) : 0;
        marks = subgroupOr(marks) & ((1u << min(PROBES - 16 * tile, 16)) - 1);
        [[unroll]] for (uint slot = 0; slot < 16; slot += LAM_SUBGROUP_SIZE) {
            uint column = min(slot + gl_SubgroupInvocationID, 16);
            uint index = count + bitCount(marks & ((1u << column) - 1));
            if ((marks >> column & 1) != 0)
                staged_word(index) = 16 * (tile - first) + column;
        }
        count += bitCount(marks);
    }
    subgroupBarrier();
    return count;
}

void main()
{
    uint first = first_position_of(params.first_group + lam_group_index());
    if (first >= params.count)
        return;
    uint guess = own_probe(first), last_guess = own_probe(min(first + HELD_ROWS, params.count) - 1);
    for (uint column = gl_SubgroupInvocationID; column < 16; column += LAM_SUBGROUP_SIZE)
        column_bits[gl_SubgroupID * 16 + column] = boxed(1u << column);
    hold_rows(first);
    find_thresholds(min(guess, last_guess), max(guess, last_guess));

    is_listed = true;
    forget_best(guess);
    uint searched = 0;
    [[dont_unroll]] for (uint first_patch = 0; first_patch < PATCHES; first_patch += TAGS) {
        uint count = list_patches(first_patch, guess);
        if (count > 0)
            search_segment(first_patch, count);
        searched += count;
    }
    FOR_OWN_ROWS if (first + row < params.count) {
        uint unit = unit_in_patch(best_of_row[own].slot / 16, best_of_row[own].slot % 16);
        /* Scattered writes are slow, and only the audit looks for a winner by its row. */
        uint number = scored_row(first + row);
        if ((sample_bits.words[number % MAP_SAMPLE_BITS / 32] >> number % 32 & 1) != 0)
            winners.units[number] = unit;
        order.entries[first + row] = MapEntry(number, unit);
    }
    /* One subgroup speaks for each block. */
    if (first % MAP_BLOCK_ROWS == 0 && subgroupElect())
        atomicAdd(status.surviving_tiles, searched);
}
