// One step of settling, for a tile of neurons. A neuron that is below its threshold before the
// inhibition cannot fire, and a tile of those skips it.
#include "common/unroll.glsl"
#include "tile.glsl"

#include "own_fields.glsl"
#include "shared_field.glsl"

const uint TILES_ACROSS = (SHEET_SIZE + TILE - 1) / TILE;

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
    uint tiles = TILES_ACROSS * ((params.rows + TILE - 1) / TILE), tile = lam_group_index();
    if (tile >= tiles * params.samples)
        return;
    map_start = params.first_sample * UNITS;
    if (tile >= tiles) { // training has one sample, and no time for a division
        map_start += tile / tiles * UNITS;
        tile %= tiles;
    }
    tile_corner = ivec2(tile % TILES_ACROSS * TILE, params.first_row + tile / TILES_ACROSS * TILE);
    uint own = gl_LocalInvocationIndex;
    uvec2 place = uvec2(tile_corner) + uvec2(own % TILE, own / TILE % TILE);
    neuron = min(place, SHEET_SIZE - 1);
    uint index = map_start + neuron.y * SHEET_SIZE + neuron.x;
    bool exists = own < NEURONS && neuron == place;
    if (own < SHEET_PASS_PROJECTIONS)
        wanted[own] = latest_active = 0;
    looks = 0;
    barrier();

    state = sheet.neurons[neuron.y][neuron.x];
    drive = drives.values[index];
    lateral_sum = 0.0;
    divisor = params.divisor;
    may_fire = exists;
#define ADD(projection) add_lateral(projection);
    LATERALS(ADD)
    if (exists)
        after.values[index] = may_fire && !state.is_silent ? rectify(input_sum(), divisor) : 0.0;
}
