/* Multiplies rows, less their mean, by the whitening matrix, whose rows take the place of units. */
#include "common/index.glsl"
#include "som/rows.glsl"
#include "som/staging.glsl"

const uint BUNDLES = (SOM_FEATURES + TAKEN_UNITS - 1) / TAKEN_UNITS;

uint first_row, first_feature;
float products[TILE][TILE];

uint staged_row(uint row_in_block)
{
    return params.first + min(first_row + row_in_block, params.count - 1);
}

vec4 staged_row_pack(uint row, uint pack)
{
    vec4 values = row_pack(row, pack);
    [[unroll]] for (uint lane = 0; lane < 4; lane++)
        if (4 * pack + lane < SOM_FEATURES)
            values[lane] -= whitening.mean[4 * pack + lane];
    return values;
}

uint staged_unit(uint slot)
{
    return min(first_feature + slot, SOM_FEATURES - 1);
}

vec4 staged_unit_pack(uint unit, uint pack)
{
    vec4 values = vec4(0);
    [[unroll]] for (uint lane = 0; lane < 4; lane++)
        if (4 * pack + lane < SOM_FEATURES)
            values[lane] = whitening.matrices[unit][4 * pack + lane];
    return values;
}

float staged_scale()
{
    return 1;
}

float add_products(float sum, vec4 x, vec4 w)
{
    return fma(x.w, w.w, fma(x.z, w.z, fma(x.y, w.y, fma(x.x, w.x, sum))));
}

void multiply_staged(uint pack)
{
    vec4 w[TILE];
    [[unroll]] for (uint j = 0; j < TILE; j++)
        w[j] = staged_units[pack][unit_lane + j * UNIT_LANES];
    [[unroll]] for (uint i = 0; i < TILE; i++) {
        vec4 x = staged_rows[pack][row_lane + i * ROW_LANES];
        [[unroll]] for (uint j = 0; j < TILE; j++)
            products[i][j] = add_products(products[i][j], x, w[j]);
    }
}

void main()
{
    first_row = lam_group_index() / BUNDLES * MAP_BLOCK_ROWS;
    first_feature = lam_group_index() % BUNDLES * TAKEN_UNITS;
    if (first_row >= params.count)
        return;
    begin_staging();
    [[unroll]] for (uint i = 0; i < TILE; i++)
        [[unroll]] for (uint j = 0; j < TILE; j++)
            products[i][j] = 0;
    fetch(0);
    [[dont_unroll]] for (uint first = 0; first < PACKS; first += STEP_PACKS) {
        stage();
        fetch(first + STEP_PACKS);
        [[dont_unroll]] for (uint pack = 0; pack < STEP_PACKS; pack++)
            multiply_staged(pack);
    }
    [[unroll]] for (uint i = 0; i < TILE; i++) {
        uint row = first_row + row_lane + i * ROW_LANES;
        [[unroll]] for (uint j = 0; j < TILE; j++) {
            uint feature = first_feature + unit_lane + j * UNIT_LANES;
            if (row < params.count && feature < SOM_FEATURES)
                made.values[(params.first_made + row) * SOM_FEATURES + feature] = products[i][j];
        }
    }
}
