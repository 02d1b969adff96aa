// One step of settling, for a tile of neurons.
//
// Few neurons are active, and in patches. So the workgroup first lists the active ones that its
// fields reach, in the order of the rows. Its invocations share out the list, and each reads a
// source's weight in every neuron of the tile. A neuron that is below its threshold before the
// inhibition cannot fire, and a tile of those skips it.
#include "common/unroll.glsl"
#include "projection.glsl"

const uint TILE = 4;
const uint TILES_ACROSS = (SHEET_SIZE + TILE - 1) / TILE;
#if TEAMS != 16
#error A tile has 16 neurons.
#endif
const int OUT_OF_REACH = 1 << 29; // as a squared gap

const uint MAX_STRIP = 24;        // cells of a row that one invocation looks at for one list

// The list of sources: each a row times 65,536, plus a column. After it, for each neuron, each
// invocation's part of its sum; there the spare one spreads them over the banks.
shared uint words[MAX_STRIP * INVOCATIONS];
const uint PARTS_STRIDE = INVOCATIONS + 1;
shared uint lane_counts[INVOCATIONS], team_counts[TEAMS];
shared uint wanted[SHEET_PASS_PROJECTIONS]; // a bit for each neuron that needs the projection

ivec2 tile_corner;
uvec2 neuron; // the team's
uint map_start;
float input_sum, divisor;
bool fires; // it exists, is not silent, and may still pass its threshold

mat4 sums; // by the neurons' rows and columns
ivec4 idle_rows, idle_columns; // OUT_OF_REACH where no neuron fires

// The apron is the square of cells that the tile's fields cover. Its rows are cut into strips.
uint apron_side(const Projection projection)
{
    return TILE + 2 * uint(projection.radius);
}

uint strips_across(const Projection projection)
{
    const uint side = apron_side(projection);
    return max((side + MAX_STRIP - 1) / MAX_STRIP, INVOCATIONS / side);
}

uint cell_index(ivec2 place)
{
    return map_start + uint(place.y * SHEET_SIZE + place.x);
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

// Lists the active cells of a strip for each invocation, and returns their count. The barrier in
// scan() comes after all reading of the last list; the one here, after that of the counts.
uint list_sources(const Projection projection, uint strip)
{
    const uint side = apron_side(projection), across = strips_across(projection);
    const uint cells = (side + across - 1) / across;
    ivec2 corner = tile_corner - projection.radius;
    ivec2 start = corner + ivec2(strip % across * cells, strip / across);
    bool has_row = strip < side * across && uint(start.y) < SHEET_SIZE;
    uint end = has_row ? min(corner.x + int(side), SHEET_SIZE) : 0;
    uint first = cell_index(start), marks = 0;
    UNROLL_ON_GPU for (uint i = 0; i < cells; i++) {
        float activity = 0.0;
        if (uint(start.x) + i < end)
            activity = before.values[first + i];
        marks |= uint(floatBitsToUint(activity) != 0) << i;
    }
    uvec2 counts = scan(uint(bitCount(marks)));
    for (uint slot = counts.x; marks != 0; marks &= marks - 1)
        words[slot++] = uint(start.y) << 16 | uint(start.x + findLSB(marks));
    barrier();
    return counts.y;
}

void add_source(const Projection projection, ivec2 place)
{
    float activity = before.values[cell_index(place)];
    ivec2 gap = place - tile_corner;
    ivec4 across = gap.x - ivec4(0, 1, 2, 3), down = gap.y - ivec4(0, 1, 2, 3);
    ivec4 taken = across * across + idle_columns;
    ivec4 room = squared_reach(projection) - down * down - idle_rows;
    // A compiler would not find that the neurons' weights lie at fixed distances from the first's.
    uint first = weight_index(projection, uvec2(tile_corner), gap);
    const uvec2 apart = uvec2(WEIGHT_STRIDE - 1, SHEET_SIZE * WEIGHT_STRIDE - span_of(projection));
    mat4 weights = mat4(0.0);
    [[unroll]] for (int y = 0; y < TILE; y++)
        [[unroll]] for (int x = 0; x < TILE; x++)
            if (taken[x] <= room[y])
                weights[y][x] = projection.kernel < 0
                                    ? own.weights[first + (x * apart.x + y * apart.y)]
                                    : kernel_at(projection, gap - ivec2(x, y));
    sums += weights * activity;
}

// Returns the sum of the team's neuron. The whole workgroup must call it.
float sum_fields(const Projection projection, uint neurons)
{
    [[unroll]] for (uint i = 0; i < TILE; i++) {
        idle_rows[i] = (neurons & 0xfu << TILE * i) == 0 ? OUT_OF_REACH : 0;
        idle_columns[i] = (neurons & 0x1111u << i) == 0 ? OUT_OF_REACH : 0;
    }
    sums = mat4(0.0);
    uint sources = 0;
    const uint strips = apron_side(projection) * strips_across(projection);
    for (uint first = 0; first < strips; first += INVOCATIONS) {
        uint count = list_sources(projection, first + gl_LocalInvocationIndex);
        [[dont_unroll]] for (uint slot = gl_LocalInvocationIndex; slot < count; slot += INVOCATIONS)
            add_source(projection, ivec2(words[slot] & 0xffff, words[slot] >> 16));
        sources += count;
    }
    if (sources == 0)
        return 0.0;
    barrier();
    [[unroll]] for (uint i = 0; i < TEAMS; i++)
        words[i * PARTS_STRIDE + gl_LocalInvocationIndex] =
            floatBitsToUint(sums[i / TILE][i % TILE]);
    barrier();
    float part = 0.0;
    UNROLL_ON_GPU for (uint i = 0; i < TEAMS; i++)
        part += uintBitsToFloat(words[team_index() * PARTS_STRIDE + lane_index() * TEAMS + i]);
    return team_sum(part);
}

void add_lateral(const Projection projection)
{
    if ((params.lowering >> projection.index & 1) != 0 && input_sum <= 0.0)
        fires = false;
    if (fires && lane_index() == 0)
        atomicOr(wanted[projection.index], 1u << team_index());
    barrier();
    if (wanted[projection.index] == 0) // alike in the whole workgroup
        return;
    float sum = sum_fields(projection, wanted[projection.index]) * gain_of(projection, neuron);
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
