// Finds which cell gave each output; among equals, the first.
#include "common/index.glsl"
#include "network/pool/reduce.glsl"

layout(local_size_x = 128) in;

void main()
{
    uint index = lam_item_index();
    if (index >= pass.samples * OUT_SAMPLE_PACKS)
        return;
    Cell cell = output_cell(index);
    uvec2 corner = window_corner(cell.y, cell.x);
    vec4 best = neutral();
    uvec4 winner = uvec4(0);
    for (uint y = 0; y < WINDOW; y++)
        for (uint x = 0; x < WINDOW; x++) {
            vec4 better = combine(best, input_or_neutral(cell.image, corner + uvec2(x, y), cell.pack));
            winner = mix(winner, uvec4(y * WINDOW + x), notEqual(better, best));
            best = better;
        }
    winners.cells[index] = winner.xy | winner.zw << 16;
}
