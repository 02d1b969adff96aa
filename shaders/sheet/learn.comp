// Homeostasis, and Hebbian learning with divisive normalization. A neuron that is not active keeps
// its weights, which add up to 1 already, so they are not read.
//
// Active neurons lie in patches. So a workgroup takes neurons from all over the band, and its teams
// share out the active ones.
#include "projection.glsl"
#include "afferent.glsl"

// Grown weights that a lane keeps until their sum is known. Any others it computes again.
const uint HELD = LAM_SOFTWARE != 0 ? 3 : 16;

shared uint learner_count, learners[GROUP_NEURONS];

uvec2 neuron;
float activity;
float held[HELD];

float activity_of(uint unit)
{
    return before.values[params.first_sample * UNITS + unit];
}

float source_at(const Projection projection, ivec2 place)
{
    return projection.source >= 0 ? afferent_at(projection, params.first_sample, place)
                                  : activity_of(uint(place.y * SHEET_SIZE + place.x));
}

// A cell belongs to one lane throughout, so no lane reads what another writes.
float old_weight_at(const Projection projection, uint turn)
{
    uint cell = turn * TEAM + lane_index();
    return cell < cells_of(projection) ? own.weights[field_index(projection, neuron) + cell] : 0.0;
}

// It takes no branch, so that the loads of several turns overlap.
float grown(const Projection projection, ivec2 centre, uint turn, float weight)
{
    ivec2 gap = gap_of(projection, turn * TEAM + lane_index());
    bool is_inside = is_in_source(projection, centre + gap);
    bool is_used = all(bvec2(is_in_disc(projection, gap), is_inside));
    float source = source_at(projection, mix(ivec2(0), centre + gap, bvec2(is_inside)));
    return mix(0.0, weight + params.rates[projection.index] * activity * source, is_used);
}

void store_at(const Projection projection, uint turn, float weight)
{
    uint cell = turn * TEAM + lane_index();
    if (cell < cells_of(projection))
        own.weights[field_index(projection, neuron) + cell] = weight;
}

// Returns this lane's part of the grown weights' sum, or else `stores` them, times `scale`.
float grow(const Projection projection, inout uint taken, const bool stores, float scale)
{
    const uint turns = projection.learns ? (cells_of(projection) + TEAM - 1) / TEAM : 0;
    const uint first = taken;
    taken = min(first + turns, HELD);
    if (activity == 0.0)
        return 0.0;
    ivec2 centre = centre_of(projection, neuron);
    float sum = 0.0;
    [[unroll]] for (uint turn = 0; turn < min(turns, HELD); turn++)
        if (first + turn < HELD && !stores)
            held[first + turn] = old_weight_at(projection, turn);
    [[unroll]] for (uint turn = 0; turn < min(turns, HELD); turn++)
        if (first + turn < HELD && stores)
            store_at(projection, turn, held[first + turn] * scale);
        else if (first + turn < HELD)
            sum += abs(held[first + turn] = grown(projection, centre, turn, held[first + turn]));
    for (uint turn = HELD - first; turn < turns; turn++) {
        float weight = grown(projection, centre, turn, old_weight_at(projection, turn));
        sum += abs(weight);
        if (stores)
            store_at(projection, turn, weight * scale);
    }
    return sum;
}

// The whole workgroup must call it.
float scale_for(float part)
{
    float total = team_sum(part);
    return total == 0.0 ? 1.0 : 1.0 / total;
}

void learn_alone(const Projection projection)
{
    uint summed = 0, stored = 0;
    if (projection.learns)
        grow(projection, stored, true, scale_for(grow(projection, summed, false, 0.0)));
}

// The afferent fields are normalized jointly, and each lateral one alone.
void learn()
{
    uint summed = 0, stored = 0;
    float part = 0.0;
#define SUM(projection) part += grow(projection, summed, false, 0.0);
    AFFERENTS(SUM)
    float scale = scale_for(part);
#define STORE(projection) grow(projection, stored, true, scale);
    AFFERENTS(STORE)
#define LEARN(projection) learn_alone(projection);
    LATERALS(LEARN)
}

void take_neuron(uint unit)
{
    neuron = uvec2(unit % SHEET_SIZE, unit / SHEET_SIZE);
    activity = activity_of(unit);
}

void adapt()
{
    SheetNeuron state = sheet.neurons[neuron.y][neuron.x];
    if (state.is_silent)
        return;
    float average = params.smoothing * state.average + (1.0 - params.smoothing) * activity;
    sheet.neurons[neuron.y][neuron.x].average = average;
    sheet.neurons[neuron.y][neuron.x].threshold =
        state.threshold + params.adaptation * (average - params.target);
    const uint exponent = 0x7f800000u; // all set in infinity and NaN
    if ((floatBitsToUint(activity) & exponent) == exponent)
        atomicOr(status.has_diverged, 1);
}

void main()
{
    uint band = params.rows * SHEET_SIZE;
    uint groups = (band + GROUP_NEURONS - 1) / GROUP_NEURONS;
    uint item = gl_LocalInvocationIndex * groups + lam_group_index();
    if (gl_LocalInvocationIndex == 0)
        learner_count = 0;
    barrier();
    if (item < band && lam_group_index() < groups) {
        uint unit = params.first_row * SHEET_SIZE + item;
        take_neuron(unit);
        adapt();
        if (activity != 0.0)
            learners[atomicAdd(learner_count, 1)] = unit;
    }
    barrier();
    for (uint first = 0; first < learner_count; first += TEAMS) {
        take_neuron(learners[min(first + team_index(), learner_count - 1)]);
        activity = first + team_index() < learner_count ? activity : 0.0;
        learn();
    }
}
