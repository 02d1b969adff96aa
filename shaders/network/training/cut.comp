// An invocation makes one pixel of an input tile, and copies the square of its target. It degrades
// as resize.c and photos.c do, roundings included, so training sees what scoring sees.
#include "common/index.glsl"
#include "common/random.glsl"
#include "network/chain/tensor.glsl"

layout(local_size_x = 128) in;

const uint TILE = CUT_TILE, SCALE = CUT_SCALE, TAPS = 4 * SCALE;
const float TOP_LEVEL = CUT_IS_DEEP != 0 ? 65535 : 255;

vec3 colour_at(uint pixel)
{
    if (CUT_IS_DEEP != 0) {
        uint low = shelf.pixels[2 * pixel];
        return vec3(low & 65535u, low >> 16, shelf.pixels[2 * pixel + 1]);
    }
    uint bytes = shelf.pixels[pixel];
    return vec3(bytes & 255u, bytes >> 8 & 255u, bytes >> 16);
}

vec3 to_levels(vec3 colour)
{
    return clamp(floor(colour + 0.5), 0, TOP_LEVEL);
}

// The filter's weight for a tap, or 0 past the picture's edge.
float tap_weight(uint tap, uint position, uint length)
{
    float x = abs((float(tap) - float(3 * SCALE / 2) + 0.5) / SCALE - 0.5);
    float cubic = x < 1 ? (1.5 * x - 2.5) * x * x + 1 : ((2.5 - 0.5 * x) * x - 4) * x + 2;
    return position < length && x < 2 ? cubic : 0;
}

// The bicubic mean around the square whose first pixel is `corner`.
vec3 shrink(Pick pick, uvec2 corner)
{
    uvec2 start = corner - 3 * SCALE / 2;
    vec4 total = vec4(0);
    for (uint down = 0; down < TAPS; down++) {
        uint y = start.y + down, row = pick.first + min(y, pick.height - 1) * pick.width;
        vec4 line = vec4(0);
        [[unroll]] for (uint across = 0; across < TAPS; across++) {
            uint x = start.x + across;
            line += tap_weight(across, x, pick.width) * vec4(colour_at(row + min(x, pick.width - 1)), 1);
        }
        total += tap_weight(down, y, pick.height) * vec4(to_levels(line.rgb / line.w), 1);
    }
    return to_levels(total.rgb / total.w);
}

vec3 input_at(Pick pick, uvec2 corner)
{
    if (CUT_IS_PAIRED == 0 && SCALE > 1)
        return shrink(pick, corner);
    uint first = pick.first + CUT_IS_PAIRED * pick.width * pick.height;
    return colour_at(first + corner.y / SCALE * (pick.width / SCALE) + corner.x / SCALE);
}

uint turned_index(uint image, uvec2 at, uint side, uint turn)
{
    at = mix(at, side - 1 - at, bvec2(turn & 1u, turn & 2u));
    at = (turn & 4u) != 0 ? at.yx : at;
    return (image * side + at.y) * side + at.x;
}

void main()
{
    Cell cell = cell_at(lam_item_index(), TILE, TILE, 1);
    if (cell.image >= pass.samples)
        return;
    Pick pick = plan.picks[pass.first_pick + cell.image];
    if (pick.shelf != pass.shelf)
        return;
    uvec2 at = uvec2(cell.x, cell.y), origin = uvec2(pick.x, pick.y);

    vec3 colour = input_at(pick, origin + at * SCALE);
    if (pass.noise > 0)
        [[unroll]] for (uint channel = 0; channel < 3; channel++)
            colour[channel] += TOP_LEVEL * pass.noise * lam_random_normal(uvec4(pick.seed, at, channel));
    inputs.packs[turned_index(cell.image, at, TILE, pick.turn)] =
        stored_pack(vec4(to_levels(colour) / TOP_LEVEL, 0));

    for (uint i = 0; i < SCALE * SCALE; i++) {
        uvec2 fine = at * SCALE + uvec2(i % SCALE, i / SCALE);
        colour = colour_at(pick.first + (origin.y + fine.y) * pick.width + origin.x + fine.x);
        outputs.packs[turned_index(cell.image, fine, TILE * SCALE, pick.turn)] =
            stored_pack(vec4(colour / TOP_LEVEL, 0));
    }
}
