// Homeostasis, and Hebbian learning with divisive normalization. A neuron that is not active keeps
// its weights, which add up to 1 already, so they are not read.
//
// Active neurons lie in patches. So a pool takes its neurons, one for each invocation, from all
// over the band. POOL_GROUPS workgroups each list the pool's active neurons, and share them out.
#include "projection.glsl"

#include "team.glsl"

#if TEAMS > 1 && TEAM > 1
#error The teams get unequal numbers of learners, so they must not meet at barriers.
#endif

// Grown weights that a lane keeps until their sum is known. Any others it computes again.
const uint HELD = 16;

const uint FLAG_WORDS = divide_up(INVOCATIONS, 32);
shared uint is_active[FLAG_WORDS], learners[INVOCATIONS];
shared float learner_activities[INVOCATIONS];

uvec2 neuron;
float activity;
float held[HELD];

float old_weight(const Projection projection, Column column, uint turn)
{
    uint index = weight_index(projection, column, turn);
    return is_connected(projection, column, turn) ? own.weights[index] : 0.0;
}

float growth(const Projection projection, Column column, uint turn)
{
    uint index = source_index(projection, column, turn);
    float source = 0.0;
    if (is_connected(projection, column, turn))
        source = projection.source < 0 ? before.values[index] : afferent_at(projection, index);
    return params.rates[projection.index] * activity * source;
}

// A cell belongs to one lane throughout, so no lane reads what another writes. The square's other
// cells get their 0, in case they were written from outside.
void store(const Projection projection, Column column, uint turn, float weight)
{
    if (gap_at(projection, column, turn).y <= projection.radius)
        own.weights[weight_index(projection, column, turn)] = weight;
}

// These return this lane's part of the grown weights' sum, or else store them, times `scale`.

float grow_held(const Projection projection, const uint first, const bool stores, float scale)
{
    const uint turns = min(turns_of(projection).y, HELD);
    Column column = column_of(projection, neuron, params.first_sample, 0);
    float sum = 0.0;
    [[unroll]] for (uint turn = 0; turn < turns; turn++)
        if (stores)
            store(projection, column, turn, held[first + turn] * scale);
        else
            held[first + turn] = old_weight(projection, column, turn);
    [[unroll]] for (uint turn = 0; turn < turns; turn++)
        if (!stores)
            sum += abs(held[first + turn] += growth(projection, column, turn));
    return sum;
}

float grow_afresh(const Projection projection, const bool stores, float scale)
{
    float sum = 0.0;
    for (uint across = 0; across < turns_of(projection).x; across++) {
        Column column = column_of(projection, neuron, params.first_sample, across);
        for (uint turn = 0; turn < turns_of(projection).y; turn++) {
            float weight = old_weight(projection, column, turn) + growth(projection, column, turn);
            sum += abs(weight);
            if (stores)
                store(projection, column, turn, weight * scale);
        }
    }
    return sum;
}

float grow(const Projection projection, inout uint taken, const bool stores, float scale)
{
    const uvec2 turns = turns_of(projection);
    if (!projection.learns)
        return 0.0;
    if (turns.x > 1 || taken + turns.y > HELD)
        return grow_afresh(projection, stores, scale);
    taken += turns.y;
    return grow_held(projection, taken - turns.y, stores, scale);
}

// The whole team must call it.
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

// An item is a neuron's number in the band.
uvec2 neuron_of(uint item)
{
    return uvec2(item % SHEET_SIZE, params.first_row + item / SHEET_SIZE);
}

float activity_of(uint item)
{
    return before.values[params.first_sample * UNITS + params.first_row * SHEET_SIZE + item];
}

// In the order of the invocations, so that each of a pool's workgroups makes the same list. Returns
// its length.
uint list_learners(uint item, bool exists)
{
    uint own = gl_LocalInvocationIndex, bit = 1u << own % 32;
    float own_activity = exists ? activity_of(item) : 0.0;
    if (own < FLAG_WORDS)
        is_active[own] = 0;
    barrier();
    if (own_activity != 0.0)
        atomicOr(is_active[own / 32], bit);
    barrier();
    uint slot = 0, count = 0;
    [[unroll]] for (uint word = 0; word < FLAG_WORDS; word++) {
        slot = word == own / 32 ? count : slot;
        count += bitCount(is_active[word]);
    }
    if (own_activity != 0.0) {
        slot += bitCount(is_active[own / 32] & bit - 1);
        learners[slot] = item;
        learner_activities[slot] = own_activity;
    }
    barrier();
    return count;
}

void main()
{
    uint band = params.rows * SHEET_SIZE, pools = divide_up(band, INVOCATIONS);
    uint pool = lam_group_index() / POOL_GROUPS, member = lam_group_index() % POOL_GROUPS;
    if (pool >= pools)
        return;
    uint item = gl_LocalInvocationIndex * pools + pool;
    uint count = list_learners(item, item < band);
    for (uint slot = member * TEAMS + team_index(); slot < count; slot += POOL_GROUPS * TEAMS) {
        neuron = neuron_of(learners[slot]);
        activity = learner_activities[slot];
        learn();
    }

    // The last member has the fewest learners. It adapts as many neurons, but neighbouring ones.
    item = pool * INVOCATIONS + gl_LocalInvocationIndex;
    if (member == POOL_GROUPS - 1 && item < band) {
        neuron = neuron_of(item);
        activity = activity_of(item);
        adapt();
    }
}
