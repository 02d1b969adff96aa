// Homeostasis, and Hebbian learning with divisive normalization. A neuron that is not active keeps
// its weights, which add up to 1 already, so they are not read.
#include "projection.glsl"
#include "afferent.glsl"

uvec2 neuron;
float activity;

float source_at(const Projection projection, ivec2 place)
{
    if (projection.source >= 0)
        return afferent_at(projection, params.first_sample, place);
    return before.values[params.first_sample * UNITS + uint(place.y) * SHEET_SIZE + uint(place.x)];
}

// Sums this lane's part of the grown weights. If it `stores`, it keeps them too, times `scale`.
// A cell belongs to the same lane in both rounds, so no lane reads what another writes.
float grow(const Projection projection, const bool stores, float scale)
{
    if (!projection.learns || activity == 0.0)
        return 0.0;
    const uint cells = span_of(projection) * span_of(projection);
    ivec2 centre = centre_of(projection, neuron);
    float growth = params.rates[projection.index] * activity, sum = 0.0;
    for (uint first = lane_index(); first < cells; first += BURST * TEAM) {
        float weights[BURST], values[BURST];
        bool is_used[BURST];
        [[unroll]] for (uint i = 0; i < BURST; i++) {
            ivec2 gap = gap_of(projection, first + i * TEAM);
            is_used[i] = is_in_disc(projection, gap) && is_in_source(projection, centre + gap);
            weights[i] = values[i] = 0.0;
            if (is_used[i]) {
                weights[i] = own.weights[weight_index(projection, neuron, gap)];
                values[i] = source_at(projection, centre + gap);
            }
        }
        [[unroll]] for (uint i = 0; i < BURST; i++) {
            float grown = weights[i] + growth * values[i];
            sum += abs(grown);
            if (stores && is_used[i])
                own.weights[weight_index(projection, neuron, gap_of(projection, first + i * TEAM))] =
                    grown * scale;
        }
    }
    return sum;
}

float scale_for(float part)
{
    float total = team_sum(part);
    return total == 0.0 ? 1.0 : 1.0 / total;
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

float activity_of(uint unit)
{
    bool exists = unit < (params.first_row + params.rows) * SHEET_SIZE;
    return exists ? before.values[params.first_sample * UNITS + unit] : 0.0;
}

void main()
{
    uint first = params.first_row * SHEET_SIZE + lam_group_index() * TEAMS;
    uint unit = first + team_index();
    neuron = uvec2(unit % SHEET_SIZE, unit / SHEET_SIZE);
    activity = activity_of(unit);
    if (lane_index() == 0 && neuron.y < params.first_row + params.rows)
        adapt();
#if TEAM > 1
    bool has_work = false; // alike in the whole workgroup
    for (uint team = 0; team < TEAMS; team++)
        has_work = activity_of(first + team) != 0.0 || has_work;
    if (!has_work)
        return;
#endif

    // The afferent fields are normalized jointly, and each lateral one alone.
    float part = 0.0;
#define SUM(projection) part += grow(projection, false, 0.0);
    AFFERENTS(SUM)
    float scale = scale_for(part);
#define STORE(projection) grow(projection, true, scale);
    AFFERENTS(STORE)
#define LEARN(projection)                                                                          \
    if (projection.learns)                                                                         \
        grow(projection, true, scale_for(grow(projection, false, 0.0)));
    LATERALS(LEARN)
}
