// An invocation makes one column of a pixel's square, so neighbours write side by side, and all
// who read a pixel are in one workgroup.
#include "common/index.glsl"
#include "network/chain/forward.glsl"

layout(local_size_x = 256) in;

const uint FACTOR = OUT_WIDTH / IN_WIDTH;

void main()
{
    uint item = lam_item_index();
    if (item >= pass.samples * (OUT_SAMPLE_PACKS / FACTOR))
        return;
    Cell cell = cell_at(item, IN_HEIGHT, OUT_WIDTH, OUT_PACKS);
    uint pixel = input_index(cell.image, cell.y, cell.x / FACTOR, 0);
    [[unroll]] for (uint row = 0; row < FACTOR; row++) {
        vec4 pack = vec4(0);
        [[unroll]] for (uint lane = 0; lane < min(OUT_CHANNELS, 4); lane++) {
            uint channel = min(4 * cell.pack + lane, OUT_CHANNELS - 1);
            if (FACTOR == 2) { // a channel's square is one pack
                vec4 square = load_input(pixel + channel);
                pack[lane] = cell.x % 2 == 0 ? square[2 * row % 4] : square[(2 * row + 1) % 4];
            } else {
                uint source = (channel * FACTOR + row) * FACTOR + cell.x % FACTOR;
                pack[lane] = float(inputs.packs[pixel + source / 4][source % 4]);
            }
        }
        store_output(output_index(cell.image, cell.y * FACTOR + row, cell.x, cell.pack), pack);
    }
}
