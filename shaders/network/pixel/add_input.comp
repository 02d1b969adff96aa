#include "common/index.glsl"
#include "network/chain/forward.glsl"

layout(local_size_x = 128) in;

const uvec2 SOURCE = uvec2(ADD_INPUT_SOURCE_WIDTH, ADD_INPUT_SOURCE_HEIGHT);

vec4 source_at(Cell cell, uint y, uint x)
{
    return load_network_input(((cell.image * SOURCE.y + y) * SOURCE.x + x) * OUT_PACKS + cell.pack);
}

void main()
{
    uint index = lam_item_index();
    if (index >= pass.samples * OUT_SAMPLE_PACKS)
        return;
    Cell cell = output_cell(index);
    // Pixels line up by their centres, and the edge repeats.
    vec2 place = (vec2(cell.x, cell.y) + 0.5) * (vec2(SOURCE) / vec2(OUT_WIDTH, OUT_HEIGHT)) - 0.5;
    place = clamp(place, vec2(0), vec2(SOURCE - 1));
    uvec2 low = uvec2(place), high = min(low + 1, SOURCE - 1);
    vec2 share = place - vec2(low);
    vec4 above = mix(source_at(cell, low.y, low.x), source_at(cell, low.y, high.x), share.x);
    vec4 below = mix(source_at(cell, high.y, low.x), source_at(cell, high.y, high.x), share.x);
    store_output(index, load_input(index) + mix(above, below, share.y));
}
