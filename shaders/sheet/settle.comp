// One step of settling, for a tile of neurons with a team each.
//
// Few neurons are active, and in patches. So the workgroup first lists the active ones that its
// fields reach, in the order of the rows, and a team reads only their weights, which lie in runs.
// A neuron that is below its threshold before the inhibition reads none of those, and a tile of
// such neurons makes no list for it.
#include "common/unroll.glsl"
#include "projection.glsl"

const uint TILE = 4;
const uint TILES_ACROSS = (SHEET_SIZE + TILE - 1) / TILE;
#if TEAMS != 16
#error A tile has 16 neurons.
#endif

// The most cells that one invocation looks at for one list. They fit a word, and the list 12 KiB.
const uint MAX_STRIP = 3072 / INVOCATIONS < 32 ? 3072 / INVOCATIONS : 32;

shared uint sources[MAX_STRIP * INVOCATIONS]; // the row, times 65,536, plus the column
shared uint lane_counts[INVOCATIONS], team_counts[TEAMS];
shared uint wanted[SHEET_PASS_PROJECTIONS]; // whether some neuron of the tile needs the projection

ivec2 tile_corner;
uvec2 neuron;
uint map_start;
float input_sum, divisor;
bool fires; // it exists, is not silent, and may still pass its threshold

float activity_at(ivec2 place)
{
    return before.values[map_start + uint(place.y) * SHEET_SIZE + uint(place.x)];
}

// The square of cells that the tile's fields cover.
uint apron_side(const Projection projection)
{
    return TILE + 2 * uint(projection.radius);
}

ivec2 apron_place(const Projection projection, uint cell)
{
    const uint side = apron_side(projection);
    return tile_corner - projection.radius + ivec2(cell % side, cell / side);
}

// The sum of the counts of all earlier invocations, and of all.
uvec2 scan(uint count)
{
    uint earlier = 0, in_team = count;
#if TEAM > 1
    lane_counts[gl_LocalInvocationIndex] = count;
    barrier();
    in_team = 0;
    for (uint lane = 0; lane < TEAM; lane++) {
        earlier = lane == lane_index() ? in_team : earlier;
        in_team += lane_counts[team_index() * TEAM + lane];
    }
#endif
    if (lane_index() == 0)
        team_counts[team_index()] = in_team;
    barrier();
    uint total = 0;
    for (uint team = 0; team < TEAMS; team++) {
        earlier += team == team_index() ? total : 0;
        total += team_counts[team];
    }
    return uvec2(earlier, total);
}

// Lists the active ones among `strip` cells for each invocation, and returns their count. The
// barrier in scan() comes after all reading of the last list; the one here, after that of the counts.
uint list_sources(const Projection projection, uint first_cell, const uint strip)
{
    const uint cells = apron_side(projection) * apron_side(projection);
    uint own_first = first_cell + gl_LocalInvocationIndex * strip, marks = 0;
    UNROLL_ON_GPU for (uint i = 0; i < strip; i++) {
        ivec2 place = apron_place(projection, own_first + i);
        float activity = 0.0;
        if (own_first + i < cells && is_in_source(projection, place))
            activity = activity_at(place);
        marks |= uint(floatBitsToUint(activity) != 0) << i;
    }
    uvec2 counts = scan(uint(bitCount(marks)));
    for (uint slot = counts.x; marks != 0; marks &= marks - 1) {
        ivec2 place = apron_place(projection, own_first + uint(findLSB(marks)));
        sources[slot++] = uint(place.y) << 16 | uint(place.x);
    }
    barrier();
    return counts.y;
}

float sum_sources(const Projection projection, uint count)
{
    float sum = 0.0;
    for (uint first = lane_index(); first < count; first += BURST * TEAM) {
        float weights[BURST], values[BURST];
        [[unroll]] for (uint i = 0; i < BURST; i++) {
            uint slot = first + i * TEAM, source = sources[min(slot, count - 1)];
            ivec2 place = ivec2(source & 0xffff, source >> 16), gap = place - ivec2(neuron);
            weights[i] = values[i] = 0.0;
            if (slot < count && is_in_disc(projection, gap)) {
                weights[i] = weight_at(projection, neuron, gap);
                values[i] = activity_at(place);
            }
        }
        [[unroll]] for (uint i = 0; i < BURST; i++)
            sum += weights[i] * values[i];
    }
    return sum;
}

void add_lateral(const Projection projection)
{
    if ((params.lowering >> projection.index & 1) != 0 && input_sum <= 0.0)
        fires = false;
    if (fires && lane_index() == 0)
        atomicOr(wanted[projection.index], 1);
    barrier();
    if (wanted[projection.index] == 0) // alike in the whole workgroup
        return;
    const uint cells = apron_side(projection) * apron_side(projection);
    const uint strip = min((cells + INVOCATIONS - 1) / INVOCATIONS, MAX_STRIP);
    float part = 0.0;
    for (uint first = 0; first < cells; first += strip * INVOCATIONS) {
        uint count = list_sources(projection, first, strip);
        part += sum_sources(projection, fires ? count : 0);
    }
    float sum = team_sum(part) * gain_of(projection, neuron);
    input_sum += projection.divides ? 0.0 : sum;
    divisor += projection.divides ? sum : 0.0;
}

void main()
{
    uint tiles = (params.rows + TILE - 1) / TILE * TILES_ACROSS, tile = lam_group_index() % tiles;
    if (lam_group_index() / tiles >= params.samples)
        return;
    map_start = (params.first_sample + lam_group_index() / tiles) * UNITS;
    tile_corner = ivec2(tile % TILES_ACROSS * TILE, params.first_row + tile / TILES_ACROSS * TILE);
    uvec2 place = uvec2(tile_corner) + uvec2(team_index() % TILE, team_index() / TILE);
    neuron = min(place, SHEET_SIZE - 1);
    uint index = map_start + neuron.y * SHEET_SIZE + neuron.x;

    SheetNeuron state = sheet.neurons[neuron.y][neuron.x];
    input_sum = drives.values[index] - state.threshold;
    divisor = params.divisor;
    fires = neuron == place && !state.is_silent;
    if (gl_LocalInvocationIndex < SHEET_PASS_PROJECTIONS)
        wanted[gl_LocalInvocationIndex] = 0;
    barrier();
#define ADD(projection) add_lateral(projection);
    LATERALS(ADD)
    if (neuron == place && lane_index() == 0)
        after.values[index] = fires ? rectify(input_sum, divisor) : 0.0;
}
