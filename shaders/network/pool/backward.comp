// Each input gathers the errors of the windows that cover it, so no two invocations write one place.
#include "common/index.glsl"
#include "network/chain/backward.glsl"
#include "network/pool/reduce.glsl"

layout(local_size_x = 128) in;

vec4 share_of(uint window, uint y, uint x, uvec2 within)
{
    if (POOL_REDUCTION == Reduction_average)
        return vec4(window_share(y, x));
    uvec2 cells = winners.cells[window];
    return vec4(equal(uvec4(cells & 0xffffu, cells >> 16), uvec4(within.y * WINDOW + within.x)));
}

void main()
{
    uint index = lam_item_index();
    if (index >= pass.samples * IN_SAMPLE_PACKS)
        return;
    Cell cell = input_cell(index);
    uvec2 padded = uvec2(cell.x + PAD_LEFT, cell.y + PAD_TOP);
    const uint covering = (WINDOW + STRIDE - 1) / STRIDE;
    vec4 error = vec4(0);
    for (uint up = 0; up < covering; up++)
        for (uint left = 0; left < covering; left++) {
            uvec2 place = padded / STRIDE - uvec2(left, up), within = padded - place * STRIDE;
            if (place.x >= OUT_WIDTH || place.y >= OUT_HEIGHT || max(within.x, within.y) >= WINDOW)
                continue;
            uint window = output_index(cell.image, place.y, place.x, cell.pack);
            error += load_output_error(window) * share_of(window, place.y, place.x, within);
        }
    store_input_error(index, error);
}
