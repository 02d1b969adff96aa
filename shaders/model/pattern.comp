// Draws stimuli. Each pixel is the largest value that one of its stimulus's shapes has there.
#include "common/index.glsl"
#include "common/random.glsl"

layout(local_size_x = 128) in;

const float PI = 3.14159265;

float picture_pixel(PatternShape shape, ivec2 place)
{
    ivec2 inside = clamp(place, ivec2(0), ivec2(shape.picture_width, shape.picture_height) - 1);
    return pictures.pixels[shape.picture_start + inside.y * shape.picture_width + inside.x];
}

float picture_between(PatternShape shape, vec2 place)
{
    ivec2 corner = ivec2(floor(place));
    vec2 rest = place - vec2(corner);
    float above = mix(picture_pixel(shape, corner), picture_pixel(shape, corner + ivec2(1, 0)), rest.x);
    float below = mix(picture_pixel(shape, corner + ivec2(0, 1)), picture_pixel(shape, corner + 1), rest.x);
    return mix(above, below, rest.y);
}

// How far a gap reaches along the shape, and across it.
vec2 turn(PatternShape shape, vec2 gap)
{
    return vec2(dot(gap, shape.along), gap.y * shape.along.x - gap.x * shape.along.y);
}

// `place` is in pixels from the middle.
float value_of(PatternShape shape, vec2 place, uint pixel)
{
    if (params.kind == PATTERN_NOISE)
        return 0.5 + params.contrast * (lam_random_uniform(uvec4(shape.seed, pixel, 0, 0)) - 0.5);
    if (params.kind == PATTERN_PATCHES)
        return params.contrast * picture_between(shape, shape.centre + turn(shape, place));
    vec2 gap = turn(shape, place * params.cell - shape.centre);
    if (params.kind == PATTERN_GAUSSIAN)
        return params.contrast * exp(-0.5 * dot(gap / params.sigmas, gap / params.sigmas));
    // Vulkan bounds the error of sin() between -PI and PI alone.
    float turns = params.frequency * gap.y + shape.phase;
    return 0.5 + 0.5 * params.contrast * sin(2.0 * PI * (turns - round(turns)));
}

void main()
{
    uint item = lam_item_index();
    if (item >= params.count)
        return;
    uint pixels = params.width * params.height;
    uint stimulus = item / params.channels / pixels, pixel = item / params.channels % pixels;
    vec2 place = vec2(pixel % params.width, pixel / params.width) -
                 0.5 * vec2(params.width - 1, params.height - 1);
    float value = 0.0;
    for (uint i = 0; i < params.shapes; i++) {
        float own = value_of(drawn.shapes[stimulus * params.shapes + i], place, pixel);
        value = i == 0 ? own : max(value, own);
    }
    target.values[item] = value;
}
