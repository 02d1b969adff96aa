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
    bool inhibits; // by the strength that it starts with
    int source; // which afferent it is, or -1 for a lateral one
    ivec2 source_size;
    uint channels, channel;
};

const uint UNITS = SHEET_SIZE * SHEET_SIZE;
const uint INVOCATIONS = TEAMS * TEAM;
layout(local_size_x = INVOCATIONS) in;

uint team_index()
{
    return gl_LocalInvocationIndex / TEAM;
}

uint lane_index()
{
    return gl_LocalInvocationIndex % TEAM;
}

const uint RUN = 8; // of invocations, whose numbers are added first
shared float lane_parts[INVOCATIONS], run_parts[INVOCATIONS / RUN];

// Every lane gets the same sum, taken in a fixed order. The whole workgroup must call it.
float team_sum(float part)
{
#if TEAM == 1
    return part;
#else
    lane_parts[gl_LocalInvocationIndex] = part;
    barrier();
    float sum = 0.0;
    if (gl_LocalInvocationIndex < run_parts.length()) {
        [[unroll]] for (uint lane = 0; lane < RUN; lane++)
            sum += lane_parts[RUN * gl_LocalInvocationIndex + lane];
        run_parts[gl_LocalInvocationIndex] = sum;
    }
    barrier();
    sum = 0.0;
    [[unroll]] for (uint run = 0; run < TEAM / RUN; run++)
        sum += run_parts[team_index() * TEAM / RUN + run];
    return sum;
#endif
}

uint span_of(const Projection projection)
{
    return uint(2 * projection.radius + 1);
}

// Those of its square.
uint cells_of(const Projection projection)
{
    return span_of(projection) * span_of(projection);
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

uint field_index(const Projection projection, uvec2 neuron)
{
    return ((neuron.y - params.first_row) * SHEET_SIZE + neuron.x) * WEIGHT_STRIDE +
           projection.offset;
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
