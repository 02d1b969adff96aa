/* Keeps each short row's best unit, where comparing scores costs more than computing them.
 *
 * An offset puts every score between two neighbouring powers of two, so its mantissa alone orders
 * it. That leaves the rest of a word for the tile's number, and one integer maximum keeps both. */
#include "common/unroll.glsl"
#include "som/narrow.glsl"
#include "som/probes.glsl"

const uint TAGS = 1 << MAP_TAG_BITS;
const uint SEGMENT_BUNDLES = TAGS / TILES;

shared float tile_scores[SUBGROUPS * 256];
shared uvec2 best_of_row[MAP_NARROW_ROWS]; /* the score's mantissa, and the unit */

float score_offset;
lam_sums best_keys[TILES];

/* A barrier must follow before the first search. */
void begin_keys()
{
    float longest_row = sqrt(uintBitsToFloat(row_norms.largest_bits));
    float longest_unit = sqrt(uintBitsToFloat(unit_norms.largest_bits));
    int exponent;
    frexp(1.01 * longest_unit * (longest_row + 0.5 * longest_unit), exponent);
    score_offset = ldexp(3.0, exponent);
    for (uint row = gl_LocalInvocationIndex; row < MAP_NARROW_ROWS; row += WORKGROUP)
        best_of_row[row] = uvec2(0);
}

/* With its offset. */
float best_score(uint row)
{
    return uintBitsToFloat((floatBitsToUint(score_offset) & 0xff800000u) | best_of_row[row].x);
}

/* Multiplying, unlike shifting, runs beside the maximum on a unit of its own. */
uint key_of(float score, uint tile_in_segment)
{
    return floatBitsToUint(score) * params.tag_range + (TAGS - 1 - tile_in_segment);
}

void search_bundle(uint bundle)
{
    uint first_tile = bundle % SEGMENT_BUNDLES * TILES;
    /* Two tiles at a time, for devices that take the maximum of three numbers at once. */
    UNROLL_ON_GPU for (uint j = 0; j < TILES; j += 2) {
        lam_sums even[TILES], odd[TILES];
        score_tile(bundle, j, even);
        score_tile(bundle, j + 1, odd);
        [[unroll]] for (uint i = 0; i < TILES; i++)
            [[unroll]] for (uint k = 0; k < lam_sums_length(); k++) {
                uint best = floatBitsToUint(best_keys[i][k]);
                best = max(best, key_of(even[i][k], first_tile + j));
                best = max(best, key_of(odd[i][k], first_tile + j + 1));
                best_keys[i][k] = uintBitsToFloat(best);
            }
    }
}

void keep_best(uint row, uint row_in_tile, uint first_bundle)
{
    uint best = 0, column = 0;
    UNROLL_ON_GPU for (uint k = 0; k < 16; k++) {
        uint key = floatBitsToUint(tile_scores[gl_SubgroupID * 256 + k * 16 + row_in_tile]);
        column = key > best ? k : column;
        best = max(best, key);
    }
    uint unit = scored_unit(first_bundle, (TAGS - 1 - best % TAGS) * 16 + column);
    if (best / TAGS > best_of_row[row].x)
        best_of_row[row] = uvec2(best / TAGS, unit);
}

/* A segment is at most as many bundles as the tags can tell apart. The first has been fetched. */
void search_segment(uint first_bundle, uint end)
{
    UNROLL_ON_GPU for (uint i = 0; i < TILES; i++)
        best_keys[i] = lam_sums_of(0.0);
    [[dont_unroll]] for (uint bundle = first_bundle; bundle < end; bundle++) {
        stage_bundle(bundle);
        search_bundle(bundle);
    }
    UNROLL_ON_GPU for (uint i = 0; i < TILES; i++) {
        lam_store_sums(best_keys[i], tile_scores, gl_SubgroupID * 256, 16, true);
        subgroupBarrier();
        for (uint row = gl_SubgroupInvocationID; row < 16; row += LAM_SUBGROUP_SIZE)
            keep_best(gl_SubgroupID * SIDE + i * 16 + row, row, first_bundle);
        subgroupBarrier();
    }
}
