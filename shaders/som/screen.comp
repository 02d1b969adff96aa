/* Marks, for each block of rows, the patches in which some unit might beat some row's guess.
 * A score between sketches is never below the true one, so nothing that could win is lost. */
#include "som/narrow.glsl"

uint scored_row(uint position)
{
    return order.entries[position].row;
}

/* One bit for each of 32 patches. The first has been fetched. */
uint surviving_patches(uint first_patch, lam_sums thresholds[HELD_TILES])
{
    uint patches = 0;
    [[dont_unroll]] for (uint bit = 0; bit < min(PATCHES - first_patch, 32); bit++) {
        lam_sums scores[HELD_TILES];
        score_tile(min(first_patch + bit + 1, PATCHES - 1), scores);
        bool survives = false;
        UNROLL_ON_GPU for (uint k = 0; k < lam_sums_length(); k++) {
            bool does = reaches(scores, thresholds, k);
            survives = survives || does;
        }
        patches |= uint(survives) << bit;
    }
    return subgroupOr(patches);
}

void main()
{
    uint group = params.first_group + lam_group_index(), split = group % params.splits;
    uint first = first_position_of(group / params.splits);
    if (first >= params.count)
        return;
    FOR_OWN_ROWS set_row_value(row, bounds.scores[min(first + row, params.count - 1)]);
    hold_rows(first);
    lam_sums thresholds[HELD_TILES];
    spread_row_values(thresholds);

    uint word = split * PATCH_WORDS / params.splits,
         end = (split + 1) * PATCH_WORDS / params.splits;
    fetch_tile(32 * word);
    [[dont_unroll]] for (; word < end; word++) {
        uint patches = surviving_patches(32 * word, thresholds);
        if (patches != 0 && subgroupElect())
            atomicOr(survivors.words[first / MAP_BLOCK_ROWS * PATCH_WORDS + word], patches);
    }
}
