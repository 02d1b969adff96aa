// Projections, and the teams of invocations that share a neuron's sums.
//
// The host defines AFFERENTS(X) and LATERALS(X), which call X with each of the sheet's projections.
// Those are constants, so that the compiler folds their sizes into the code.
#include "common/index.glsl"

struct Projection {
    uint index; // in the parameters' arrays
    int radius;
    int kernel;  // in given.kernels, or -1 where each neuron has weights of its own
    uint offset; // of those, among the WEIGHT_STRIDE of a neuron
    bool learns, divides;
    int source; // which afferent it is, or -1 for a lateral one
    ivec2 source_size;
    uint channels, channel;
};

const uint UNITS = SHEET_SIZE * SHEET_SIZE;
const uint INVOCATIONS = TEAMS * TEAM;
layout(local_size_x = INVOCATIONS) in;

// Loads that are issued together, so that their latencies overlap.
const uint BURST = TEAM == 1 ? 1 : 4;

uint team_index()
{
    return gl_LocalInvocationIndex / TEAM;
}

uint lane_index()
{
    return gl_LocalInvocationIndex % TEAM;
}

shared float team_parts[INVOCATIONS];

// Every lane gets the same sum, taken in the lanes' order. The whole workgroup must call it.
float team_sum(float part)
{
#if TEAM == 1
    return part;
#else
    team_parts[gl_LocalInvocationIndex] = part;
    barrier();
    float sum = 0.0;
    for (uint lane = 0; lane < TEAM; lane++)
        sum += team_parts[team_index() * TEAM + lane];
    barrier(); // the next call writes the parts again
    return sum;
#endif
}

uint span_of(const Projection projection)
{
    return uint(2 * projection.radius + 1);
}

// A field is a disc, which reaches half a cell past its radius.
int squared_reach(const Projection projection)
{
    return projection.radius * (projection.radius + 1);
}

bool is_in_disc(const Projection projection, ivec2 gap)
{
    return gap.x * gap.x + gap.y * gap.y <= squared_reach(projection);
}

// From the field's centre to one of the cells of its square.
ivec2 gap_of(const Projection projection, uint cell)
{
    return ivec2(cell % span_of(projection), cell / span_of(projection)) - projection.radius;
}

bool is_in_source(const Projection projection, ivec2 place)
{
    return all(lessThan(uvec2(place), uvec2(projection.source_size)));
}

uint weight_index(const Projection projection, uvec2 neuron, ivec2 gap)
{
    uvec2 cell = uvec2(gap + projection.radius);
    return ((neuron.y - params.first_row) * SHEET_SIZE + neuron.x) * WEIGHT_STRIDE +
           projection.offset + cell.y * span_of(projection) + cell.x;
}

float kernel_at(const Projection projection, ivec2 gap)
{
    ivec2 cell = gap + SHEET_KERNEL_SPAN / 2;
    return given.kernels[projection.kernel][cell.y][cell.x];
}

float weight_at(const Projection projection, uvec2 neuron, ivec2 gap)
{
    return projection.kernel < 0 ? own.weights[weight_index(projection, neuron, gap)]
                                 : kernel_at(projection, gap);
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
