// Sums the afferent fields of a tile's neurons, a team for each, and takes the first step of
// settling, which has no lateral input.
#include "projection.glsl"

#include "team.glsl"
#include "tile.glsl"

// Of loads that are issued together, so that their latencies overlap.
const uint MAX_BURST = TEAM == 1 ? 1 : 20;

// A neuron that gets this share of its threshold may well fire once its neighbours excite it.
const float NEARLY = 0.85;

// A neuron's own weights are read only where the source is active.
float sum_burst(const Projection projection, Column column, uint first)
{
    const uint burst = min(turns_of(projection).y, MAX_BURST);
    float weights[MAX_BURST], values[MAX_BURST], sum = 0.0;
    [[unroll]] for (uint i = 0; i < burst; i++) {
        weights[i] = values[i] = 0.0;
        if (is_connected(projection, column, first + i)) {
            ivec2 gap = gap_at(projection, column, first + i);
            weights[i] = projection.kernel < 0 ? 0.0 : kernel_at(projection, gap);
            values[i] = afferent_at(projection, source_index(projection, column, first + i));
        }
    }
    [[unroll]] for (uint i = 0; i < burst; i++)
        if (projection.kernel < 0 && values[i] != 0.0)
            weights[i] = own.weights[weight_index(projection, column, first + i)];
    [[unroll]] for (uint i = 0; i < burst; i++)
        sum += weights[i] * values[i];
    return sum;
}

float sum_field(const Projection projection, uvec2 neuron)
{
    const uvec2 turns = turns_of(projection);
    float sum = 0.0;
    for (uint across = 0; across < turns.x; across++) {
        Column column = column_of(projection, neuron, sample_index, across);
        for (uint down = 0; down < turns.y; down += MAX_BURST)
            sum += sum_burst(projection, column, down);
    }
    return sum * gain_of(projection, neuron);
}

// A tile that fires takes several times as long to settle. If those start first, a device spreads
// them evenly over its processors. The order changes no result.
void enqueue(uint tile, bool may_fire)
{
    uint slot = atomicAdd(queue.taken[may_fire ? 0 : 1], 1);
    queue.tiles[may_fire ? slot : queue.tiles.length() - 1 - slot] = tile;
}

void main()
{
    uint tile = lam_group_index();
    if (tile >= queue.tiles.length())
        return;
    take_tile(tile);
    uvec2 neuron;
    bool exists = find_neuron(team_index(), neuron);
    SheetNeuron state = sheet.neurons[neuron.y][neuron.x];
    float part = 0.0;
#define ADD(projection) part += sum_field(projection, neuron);
    AFFERENTS(ADD)
    float drive = team_sum(part);

    if (exists && lane_index() == 0) {
        drives.values[map_index(ivec2(neuron))] = drive;
        after.values[map_index(ivec2(neuron))] =
            state.is_silent ? 0.0 : rectify(drive - state.threshold, params.divisor);
    }
    bool may_fire = any_in_tile(drive > NEARLY * state.threshold);
    if (params.settles && gl_LocalInvocationIndex == 0)
        enqueue(tile, may_fire);
}
