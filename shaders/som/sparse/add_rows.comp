/* Adds each row to its winner's sums. These are fixed-point integers, whose sum is the same in any
 * order. So the rows need no sorting, and a crowded unit holds nobody up.
 *
 * The sums of all units would not stay in a cache. So workgroups go through the blocks of rows once
 * for each band of units, and take the rows whose winners are in it. */
#include "common/index.glsl"

layout(local_size_x = SPARSE_BLOCK_ROWS) in;

const uint ROW_LANES = 32, BAND_UNITS = (SOM_UNITS + BANDS - 1) / BANDS;
const float WORD = 4294967296.0;

shared uint taken_count, taken_rows[SPARSE_BLOCK_ROWS];

/* As a 64-bit integer: the low word, then the high. */
uvec2 to_fixed(float value)
{
    float high = floor(abs(value) * (1 / WORD));
    uvec2 words = uvec2(abs(value) - high * WORD, high);
    return value >= 0 ? words : uvec2(-words.x, ~words.y + uint(words.x == 0));
}

void add_row(uint row, uint lane)
{
    uint first = matches.of_row[row].units[0] * SOM_FEATURES, end = starts.of_row[row + 1];
    float weight = WEIGHTED != 0 ? weights.of_row[row] : 1;
    for (uint entry = starts.of_row[row] + lane; entry < end; entry += ROW_LANES) {
        uint feature = indices.of_entry[entry];
        precise float value =
            params.scale * values.of_entry[entry] * weight * gains.of_feature[feature];
        uvec2 words = to_fixed(value);
        /* Whichever addition wraps the low word carries into the high one. */
        uint before = words.x != 0 ? atomicAdd(lows.words[first + feature], words.x) : 0;
        atomicAdd(highs.words[first + feature], words.y + uint(before + words.x < before));
    }
}

void main()
{
    uint blocks = (params.count + SPARSE_BLOCK_ROWS - 1) / SPARSE_BLOCK_ROWS;
    uint row = lam_group_index() % blocks * SPARSE_BLOCK_ROWS + gl_LocalInvocationIndex;
    uint unit = row < params.count ? matches.of_row[row].units[0] : SOM_UNITS;
    if (gl_LocalInvocationIndex == 0)
        taken_count = 0;
    barrier();
    if (unit < SOM_UNITS && unit / BAND_UNITS == lam_group_index() / blocks)
        taken_rows[atomicAdd(taken_count, 1)] = row;
    barrier();
    for (uint i = gl_LocalInvocationIndex / ROW_LANES; i < taken_count;
         i += SPARSE_BLOCK_ROWS / ROW_LANES)
        add_row(taken_rows[i], gl_LocalInvocationIndex % ROW_LANES);
}
