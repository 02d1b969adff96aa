#include "common/index.glsl"
#include "network/chain/backward.glsl"

layout(local_size_x = 128) in;

const uint FACTOR = OUT_WIDTH / IN_WIDTH;

void main()
{
    uint index = lam_item_index();
    if (index >= pass.samples * IN_SAMPLE_PACKS)
        return;
    Cell cell = input_cell(index);
    vec4 error;
    [[unroll]] for (uint lane = 0; lane < 4; lane++) {
        uint source = min(4 * cell.pack + lane, IN_CHANNELS - 1);
        uint channel = source / (FACTOR * FACTOR);
        uint y = cell.y * FACTOR + source / FACTOR % FACTOR, x = cell.x * FACTOR + source % FACTOR;
        uint target = output_index(cell.image, y, x, channel / 4);
        error[lane] = float(output_errors.packs[target][channel % 4]);
    }
    store_input_error(index, error);
}
