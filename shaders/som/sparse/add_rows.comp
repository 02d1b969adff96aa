/* Adds each row to its winner's sums. These are fixed-point integers, whose sum is the same in any
 * order. So the rows need no sorting, and a crowded unit holds nobody up. */
#include "common/index.glsl"

layout(local_size_x = 128) in;

const float WORD = 4294967296.0;

/* As a 64-bit integer: the low word, then the high. */
uvec2 to_fixed(float value)
{
    float high = floor(abs(value) * (1 / WORD));
    uvec2 words = uvec2(abs(value) - high * WORD, high);
    return value >= 0 ? words : uvec2(-words.x, ~words.y + uint(words.x == 0));
}

void main()
{
    uint row = lam_item_index() / SPARSE_ROW_LANES, lane = lam_item_index() % SPARSE_ROW_LANES;
    if (row >= params.count || matches.of_row[row].units[0] >= SOM_UNITS)
        return;
    uint first = matches.of_row[row].units[0] * SOM_FEATURES, end = starts.of_row[row + 1];
    float weight = WEIGHTED != 0 ? weights.of_row[row] : 1;
    for (uint entry = starts.of_row[row] + lane; entry < end; entry += SPARSE_ROW_LANES) {
        uint feature = indices.of_entry[entry];
        precise float value =
            params.scale * values.of_entry[entry] * weight * gains.of_feature[feature];
        uvec2 words = to_fixed(value);
        /* Whichever addition wraps the low word carries into the high one. */
        uint before = words.x != 0 ? atomicAdd(lows.words[first + feature], words.x) : 0;
        atomicAdd(highs.words[first + feature], words.y + uint(before + words.x < before));
    }
}
