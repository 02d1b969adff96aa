// Each team of lanes reduces the terms of one result: lane by lane, and then as a tree. The order
// follows from the shape alone. Extremes pass over NaN, and a tie goes to the lowest index.
#include "common/index.glsl"
#include "field.glsl"

const uint LANES = CUSTOM_REDUCE_LANES, NONE = 0xffffffffu;
layout(local_size_x = LANES) in;

struct Part {
    float value;
    uint index; // of the extreme, or NONE
};

shared Part parts[LANES];

bool adds()
{
    return params.operation <= CUSTOM_REDUCE_MEAN;
}

Part join(Part first, Part second)
{
    if (adds())
        return Part(first.value + second.value, 0);
    if (first.index == NONE || second.index == NONE)
        return first.index == NONE ? second : first;
    if (first.value == second.value)
        return first.index < second.index ? first : second;
    bool wants_most = params.operation == CUSTOM_REDUCE_MAX || params.operation == CUSTOM_REDUCE_ARGMAX;
    return (first.value > second.value) == wants_most ? first : second;
}

void store(uint result, Part whole)
{
    uint index = result * params.terms, place = params.result_offset;
    [[unroll]] for (int axis = CUSTOM_MAX_RANK - 1; axis >= 0; axis--) {
        if (axis < params.rank - 1)
            place += index % params.shape[axis] * params.result_stride[min(axis, CUSTOM_MAX_RANK - 2)];
        if (axis < params.rank)
            index /= params.shape[axis];
    }
    if (params.operation == CUSTOM_REDUCE_MEAN)
        whole.value /= float(params.terms);
    if (params.operation >= CUSTOM_REDUCE_ARGMAX)
        results.words[place] = whole.index == NONE ? 0 : whole.index;
    else
        results.words[place] = whole.index == NONE ? 0x7fc00000u : floatBitsToUint(whole.value);
}

void main()
{
    uint own = gl_LocalInvocationIndex, lane = own % params.team;
    uint result = lam_group_index() * (LANES / params.team) + own / params.team;
    Part part = Part(0.0, NONE);
    for (uint term = lane; result < params.count && term < params.terms; term += params.team) {
        float value = field_value(result * params.terms + term);
        part = join(part, Part(value, is_nan(value) ? NONE : term));
    }
    for (uint gap = params.team / 2; gap > 0; gap /= 2) {
        parts[own] = part;
        barrier();
        if (lane < gap)
            part = join(part, parts[own + gap]);
        barrier();
    }
    if (lane == 0 && result < params.count)
        store(result, part);
}
