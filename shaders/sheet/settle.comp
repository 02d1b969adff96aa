// One step of settling, for a tile of neurons. A neuron that is below its threshold before the
// inhibition cannot fire, and a tile of those skips it.
#include "common/unroll.glsl"
#include "projection.glsl"

#include "tile.glsl"

#include "apron.glsl"
#include "own_fields.glsl"
#include "shared_field.glsl"

shared uint wanted[SHEET_PASS_PROJECTIONS]; // a bit for each neuron that needs the projection

// Each of the first invocations has a neuron.
uvec2 neuron;
SheetNeuron state;
float drive, lateral_sum, divisor;
bool may_fire;

float input_sum()
{
    return drive + lateral_sum - state.threshold;
}

// A bit for each neuron that needs the projection. The whole workgroup must call it.
uint neurons_for(const Projection projection)
{
    bool only_lowers = projection.inhibits && (params.lowering >> projection.index & 1) != 0;
    if (only_lowers) {
        may_fire = may_fire && !state.is_silent && !(input_sum() <= 0.0);
        if (may_fire)
            atomicOr(wanted[projection.index], 1u << gl_LocalInvocationIndex);
    }
    barrier(); // also ends the last projection's use of shared memory
    return only_lowers ? wanted[projection.index] : (1u << NEURONS) - 1;
}

void add_lateral(const Projection projection)
{
    float gain = gain_of(projection, neuron);
    uint neurons = neurons_for(projection);
    if (neurons == 0)
        return;
    float sum = projection.kernel < 0 ? sum_own_fields(projection, neurons)
                                      : sum_shared_field(projection);
    lateral_sum += projection.divides ? 0.0 : gain * sum;
    divisor += projection.divides ? gain * sum : 0.0;
}

void main()
{
    if (lam_group_index() >= queue.tiles.length())
        return;
    uint own = gl_LocalInvocationIndex;
    if (own < SHEET_PASS_PROJECTIONS)
        wanted[own] = 0;
    take_tile(queue.tiles[lam_group_index()]);
    bool exists = find_neuron(own, neuron);
    uint index = map_index(ivec2(neuron));

    state = sheet.neurons[neuron.y][neuron.x];
    drive = drives.values[index];
    lateral_sum = 0.0;
    divisor = params.divisor;
    may_fire = exists;
#define ADD(projection) add_lateral(projection);
    LATERALS(ADD)
    if (exists)
        after.values[index] = may_fire && !state.is_silent ? rectify(input_sum(), divisor) : 0.0;
    if (own < 2 && lam_group_index() == 0)
        queue.taken[own] = 0; // for the next stimulus
}
