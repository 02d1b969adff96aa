/* Keeps each held row's best unit, where comparing scores costs as much as computing them.
 *
 * With the offset, a score's mantissa alone orders it. That leaves the rest of a word for the
 * tile's number, and one integer maximum keeps both. A segment is as many tiles as those tags tell
 * apart. The including shader defines the hook. */
#include "som/narrow.glsl"

/* The tiles of a segment to search, counted from its first, in ascending order. */
uint listed_tile(uint index);

const uint TAGS = 1 << MAP_TAG_BITS;
/* Keys pass through `staged` when a segment ends, for so many rows at a time. Until then it is free
 * for a list of the segment's tiles. */
const uint KEY_ROWS = 32;

struct Best {
    uint mantissa; /* of its score */
    uint slot;     /* in MapUnitTiles, which has 16 to a tile */
};

Best best_of_row[(HELD_ROWS + LAM_SUBGROUP_SIZE - 1) / LAM_SUBGROUP_SIZE];

void forget_best(uint first_tile)
{
    FOR_OWN_ROWS best_of_row[own] = Best(0, 16 * first_tile);
}

/* Multiplying, unlike shifting, runs beside the maximum on a unit of its own. */
uint key_of(float score, uint tile)
{
    return floatBitsToUint(score) * params.tag_range + (TAGS - 1 - tile);
}

void keep_best_of_row(inout Best best, uint row, uint first_tile)
{
    uint highest = 0, column = 0;
    UNROLL_ON_GPU for (uint k = 0; k < 16; k++) {
        uint key = lam_packed_word(staged, OWN_STAGED + k * LONGEST_STRIDE, row % KEY_ROWS);
        column = key > highest ? k : column;
        highest = max(highest, key);
    }
    if (highest / TAGS > best.mantissa)
        best = Best(highest / TAGS, 16 * (first_tile + TAGS - 1 - highest % TAGS) + column);
}

void keep_best(lam_sums keys[HELD_TILES], uint first_tile)
{
    UNROLL_ON_GPU for (uint first = 0; first < HELD_ROWS; first += KEY_ROWS) {
        subgroupBarrier();
        UNROLL_ON_GPU for (uint i = 0; i < min(HELD_ROWS, KEY_ROWS); i += 16)
            lam_store_packed_sums(keys[(first + i) / 16], staged, OWN_STAGED + i / 4,
                                  LONGEST_STRIDE, true);
        subgroupBarrier();
        FOR_OWN_ROWS {
            uint known = LAM_SUBGROUP_SIZE > KEY_ROWS ? row : own * LAM_SUBGROUP_SIZE;
            if (known - first < KEY_ROWS)
                keep_best_of_row(best_of_row[own], row, first_tile);
        }
    }
    subgroupBarrier();
}

/* Two tiles at a time suit devices that take the maximum of three numbers at once. */
void search_segment(uint first_tile, uint count)
{
    lam_sums keys[HELD_TILES];
    UNROLL_ON_GPU for (uint i = 0; i < HELD_TILES; i++)
        keys[i] = lam_sums_of(0.0);
    uint tiles[TILES_TOGETHER + 1];
    tiles[TILES_TOGETHER] = listed_tile(0);
    fetch_tile(first_tile + tiles[TILES_TOGETHER]);
    [[dont_unroll]] for (uint index = 0; index < count; index += TILES_TOGETHER) {
        lam_sums scores[TILES_TOGETHER][HELD_TILES];
        tiles[0] = tiles[TILES_TOGETHER];
        [[unroll]] for (uint j = 0; j < TILES_TOGETHER; j++) {
            tiles[j + 1] = listed_tile(min(index + j + 1, count - 1));
            score_tile(first_tile + tiles[j + 1], scores[j]);
        }
        [[unroll]] for (uint i = 0; i < HELD_TILES; i++)
            [[unroll]] for (uint k = 0; k < lam_sums_length(); k++) {
                uint best = floatBitsToUint(keys[i][k]);
                [[unroll]] for (uint j = 0; j < TILES_TOGETHER; j++)
                    best = max(best, key_of(scores[j][i][k], tiles[j]));
                keys[i][k] = uintBitsToFloat(best);
            }
    }
    keep_best(keys, first_tile);
}
