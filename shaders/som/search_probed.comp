/* The half-precision search for short rows that are sorted by their nearest probe. The rows stay in
 * registers while they first mark patches, as in mark_direct.comp, and then search those. */
#include "som/keys.glsl"

#include "som/columns.glsl"

#if PROBES != PATCHES
#error "each patch must have a probe of its own"
#endif

const uint PROBE_BUNDLES = (PATCHES + SIDE - 1) / SIDE, SEGMENT_WORDS = TAGS / 32;

shared float row_bounds[MAP_NARROW_ROWS];
/* Whole 16 bytes: a driver packs shared arrays, and then misplaces a matrix in the next one. */
shared uint marks[(PATCH_WORDS + 3) / 4 * 4];
shared uint listed[TAGS]; /* the marked patches of one segment */

bool is_marking;
uint listed_count;

uint scored_row(uint position)
{
    return order.entries[position].row;
}

uint scored_unit(uint bundle, uint slot)
{
    if (is_marking)
        return probe_of(bundle * SIDE + slot);
    return unit_in_patch(listed[min(bundle * TILES + slot / 16, listed_count - 1)], slot % 16);
}

vec2 bias_terms(uint unit)
{
    return vec2(unit_norms.squares[unit], is_marking ? slacks.squares[unit - SOM_UNITS] : 0);
}

float scored_bias(vec2 terms)
{
    return score_offset + 0.5 * (terms.y - terms.x);
}

void mark_bundle(uint bundle, lam_sums thresholds[TILES])
{
    UNROLL_ON_GPU for (uint j = 0; j < TILES; j++) {
        lam_sums scores[TILES];
        score_tile(bundle, j, scores);
        UNROLL_ON_GPU for (uint i = 0; i < TILES; i++)
            UNROLL_ON_GPU for (uint k = 0; k < lam_sums_length(); k++) {
                float lead = scores[i][k] - thresholds[i][k];
                scores[0][k] = i == 0 ? lead : max(scores[0][k], lead);
            }
        uint first = bundle * SIDE + j * 16, patches = leading_probes(scores[0], first);
        if (patches != 0 && subgroupElect())
            atomicOr(marks[first / 32], patches << first % 32);
    }
}

void mark_patches()
{
    is_marking = true;
    fetch_bundle(0);
    lam_sums thresholds[TILES];
    UNROLL_ON_GPU for (uint i = 0; i < TILES; i++)
        lam_load_sums(thresholds[i], row_bounds, gl_SubgroupID * SIDE + i * 16, 0, true);
    [[dont_unroll]] for (uint bundle = 0; bundle < PROBE_BUNDLES; bundle++) {
        stage_bundle(bundle);
        mark_bundle(bundle, thresholds);
    }
    is_marking = false;
}

void list_segment(uint first_word)
{
    barrier();
    listed_count = 0;
    for (uint word = first_word; word < min(first_word + SEGMENT_WORDS, PATCH_WORDS); word++) {
        uint bits = marks[word];
        for (uint bit = gl_LocalInvocationIndex; bit < 32; bit += WORKGROUP)
            if ((bits >> bit & 1) != 0)
                listed[listed_count + bitCount(bits & ((1u << bit) - 1))] = word * 32 + bit;
        listed_count += bitCount(bits);
    }
    barrier();
}

void main()
{
    uint first = (params.first_group + lam_group_index()) * MAP_NARROW_ROWS;
    if (first >= params.count)
        return;
    begin_keys();
    /* Whatever rounding does, one patch is searched. */
    uint guess = patch_of(order.entries[first].unit);
    for (uint word = gl_LocalInvocationIndex; word < PATCH_WORDS; word += WORKGROUP)
        marks[word] = word == guess / 32 ? 1u << guess % 32 : 0;
    for (uint row = gl_LocalInvocationIndex; row < MAP_NARROW_ROWS; row += WORKGROUP)
        row_bounds[row] = bounds.scores[scored_row(min(first + row, params.count - 1))];
    hold_rows(first);
    mark_patches();

    uint searched = 0;
    for (uint first_word = 0; first_word < PATCH_WORDS; first_word += SEGMENT_WORDS) {
        list_segment(first_word);
        if (listed_count == 0)
            continue;
        fetch_bundle(0);
        search_segment(0, (listed_count + TILES - 1) / TILES);
        searched += listed_count;
    }
    barrier();
    for (uint row = gl_LocalInvocationIndex; row < MAP_NARROW_ROWS; row += WORKGROUP)
        if (first + row < params.count)
            winners.units[scored_row(first + row)] = best_of_row[row].y;
    if (gl_LocalInvocationIndex == 0)
        atomicAdd(status.surviving_tiles, searched * (MAP_NARROW_ROWS / MAP_BLOCK_ROWS));
}
