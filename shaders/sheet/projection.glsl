// What all passes know of a projection.
//
// The host defines AFFERENTS(X) and LATERALS(X), which call X with each of the sheet's projections.
// Those are constants, so that the compiler folds their sizes into the code.
#include "common/divide.glsl"
#include "common/index.glsl"

struct Projection {
    uint index; // in the parameters' arrays
    int radius;
    int kernel;  // in given.kernels, or -1 where each neuron has weights of its own
    uint offset; // of those, among the WEIGHT_STRIDE of a neuron
    bool learns, divides;
    bool inhibits; // by the strength that it starts with
    int source; // which afferent it is, or -1 for a lateral one
    ivec2 source_size;
    uint channels, channel;
};

const uint UNITS = SHEET_SIZE * SHEET_SIZE;
const uint INVOCATIONS = TEAMS * TEAM;
layout(local_size_x = INVOCATIONS) in;

uint span_of(const Projection projection)
{
    return uint(2 * projection.radius + 1);
}

// A field is a disc, which reaches half a cell past its radius.
int squared_reach(const Projection projection)
{
    return projection.radius * (projection.radius + 1);
}

bool is_in_source(const Projection projection, ivec2 place)
{
    return all(lessThan(uvec2(place), uvec2(projection.source_size)));
}

// In own.weights.
uint weight_index(const Projection projection, uvec2 neuron, ivec2 gap)
{
    uint unit = (neuron.y - params.first_row) * SHEET_SIZE + neuron.x;
    uvec2 cell = uvec2(gap + projection.radius);
    return unit * WEIGHT_STRIDE + projection.offset + cell.y * span_of(projection) + cell.x;
}

float kernel_at(const Projection projection, ivec2 gap)
{
    ivec2 cell = gap + SHEET_KERNEL_SPAN / 2;
    return given.kernels[projection.kernel][cell.y][cell.x];
}

// What a field's sum is multiplied by.
float gain_of(const Projection projection, uvec2 neuron)
{
    float strength = params.strengths[projection.index];
    if (projection.kernel < 0)
        return strength;
    return strength * given.kernel_scales[neuron.y][neuron.x][projection.kernel];
}

// Unlike max(), it lets a NaN through, for the learning pass to notice.
float rectify(float input_sum, float divisor)
{
    return input_sum <= 0.0 ? 0.0 : input_sum / divisor;
}
