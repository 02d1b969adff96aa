// For windows that share no cells, or that are too large for a tile.
#include "common/index.glsl"
#include "network/chain/forward.glsl"
#include "network/pool/reduce.glsl"

layout(local_size_x = 256) in;

void main()
{
    uint index = lam_item_index();
    if (index >= pass.samples * OUT_SAMPLE_PACKS)
        return;
    Cell cell = output_cell(index);
    uvec2 corner = window_corner(cell.y, cell.x);
    vec4 result = neutral();
    for (uint y = 0; y < WINDOW; y++) {
        vec4 row = neutral();
        for (uint x = 0; x < WINDOW; x++)
            row = combine(row, input_or_neutral(cell.image, corner + uvec2(x, y), cell.pack));
        result = combine(result, row);
    }
    store_output(index, result * window_share(cell.y, cell.x));
}
