// A tile's sums over lateral fields that are each neuron's own.
//
// Few neurons are active, and in patches. So the workgroup first lists the active cells of its
// apron, row by row. Its invocations share out the list, and each reads a source's weight in every
// neuron.
#include "list.glsl"

// The invocations lie over a block of the apron, and one list is of at most so many blocks.
const uvec2 BLOCK = uvec2(NEURONS, INVOCATIONS / NEURONS), LIST_BLOCKS = uvec2(3, WORDS_EACH / 3);
const int ROW_STEP = 256; // in an entry of a list; more than the widest apron

const uint BURST = TEAM == 1 ? 1 : 2; // of sources whose loads are issued together
const int OUT_OF_REACH = 0xffff;      // as a squared gap

shared float row_sums[BLOCK.y][NEURONS];

mat4 sums;                     // by the neurons' rows and columns
ivec4 idle_rows, idle_columns; // OUT_OF_REACH where no neuron needs its sum, and else 0

uint apron_side(const Projection projection)
{
    return TILE + 2 * uint(projection.radius);
}

uvec2 blocks_of(const Projection projection)
{
    return min(divide_up(apron_side(projection), BLOCK), LIST_BLOCKS);
}

ivec2 corner_of(const Projection projection, uint block)
{
    return ivec2(uvec2(block % blocks_of(projection).x, block / blocks_of(projection).x) * BLOCK);
}

bool is_in_reach(const Projection projection, ivec2 place)
{
    ivec2 gap = place - clamp(place, tile_corner, tile_corner + int(TILE) - 1);
    bvec2 exists = lessThan(uvec2(place), uvec2(SHEET_SIZE));
    ivec2 squares = mix(ivec2(OUT_OF_REACH), gap * gap, exists);
    return squares.x <= squared_reach(projection) - squares.y;
}

// A bit for each block in which this invocation's cell is a source. Reading some other cell past
// an edge takes fewer steps than not to read.
uint mark_sources(const Projection projection, ivec2 first_cell)
{
    const uvec2 blocks = blocks_of(projection);
    uint marks = 0;
    [[unroll]] for (uint block = 0; block < blocks.x * blocks.y; block++) {
        ivec2 place = tile_corner - projection.radius + first_cell + corner_of(projection, block);
        float activity = before.values[min(map_index(place), map_index(ivec2(SHEET_SIZE - 1)))];
        marks |= all(bvec2(activity != 0.0, is_in_reach(projection, place))) ? 1u << block : 0;
    }
    return marks;
}

// Puts the sources' cells into `words`, and returns their count.
uint list_sources(const Projection projection, ivec2 first_cell)
{
    const uvec2 blocks = blocks_of(projection);
    uint marks = mark_sources(projection, first_cell);
    uvec2 slots = reserve_slots(bitCount(marks));
    [[dont_unroll]] for (uint block = 0; block < blocks.x * blocks.y; block++) {
        ivec2 cell = first_cell + corner_of(projection, block);
        bool is_marked = (marks & 1u << block) != 0;
        uint slot = take_slot(is_marked, slots.x);
        if (is_marked)
            words[slot] = cell.y * ROW_STEP + cell.x;
    }
    barrier();
    return slots.y;
}

// `gap` is from the tile's corner to the source.
mat4 weights_from(const Projection projection, ivec2 gap, bool is_listed)
{
    ivec4 across = gap.x - ivec4(0, 1, 2, 3), down = gap.y - ivec4(0, 1, 2, 3);
    ivec4 taken = across * across + idle_columns;
    ivec4 room = (is_listed ? squared_reach(projection) : -1) - down * down - idle_rows;
    // A compiler would not find that the neurons' weights lie at fixed distances from the first's.
    const uvec2 apart = uvec2(WEIGHT_STRIDE - 1, SHEET_SIZE * WEIGHT_STRIDE - span_of(projection));
    uint first = weight_index(projection, uvec2(tile_corner), gap);
    mat4 weights = mat4(0.0);
    [[unroll]] for (int y = 0; y < TILE; y++)
        [[unroll]] for (int x = 0; x < TILE; x++)
            if (taken[x] <= room[y])
                weights[y][x] = own.weights[first + (x * apart.x + y * apart.y)];
    return weights;
}

void add_sources(const Projection projection, uint count)
{
    const uint stride = BURST * INVOCATIONS;
    [[dont_unroll]] for (uint first = gl_LocalInvocationIndex; first < count; first += stride) {
        mat4 weights[BURST];
        float activities[BURST];
        [[unroll]] for (uint i = 0; i < BURST; i++) {
            uint slot = first + i * INVOCATIONS, cell = words[slot < count ? slot : first];
            ivec2 gap = ivec2(cell % ROW_STEP, cell / ROW_STEP) - projection.radius;
            activities[i] = before.values[map_index(tile_corner + gap)];
            weights[i] = weights_from(projection, gap, slot < count);
        }
        [[unroll]] for (uint i = 0; i < BURST; i++)
            sums += weights[i] * activities[i];
    }
    barrier();
}

// Adds the parts in each row of invocations, and then the rows.
float join_sums()
{
    const uint stride = INVOCATIONS + 1; // so that a row's reads fall into different banks
    uint own = gl_LocalInvocationIndex, neuron = own % NEURONS, row = own / NEURONS;
    [[unroll]] for (uint i = 0; i < NEURONS; i++)
        words[i * stride + own] = floatBitsToUint(sums[i / TILE][i % TILE]);
    barrier();
    float sum = 0.0;
    [[unroll]] for (uint i = 0; i < BLOCK.x; i++)
        sum += uintBitsToFloat(words[neuron * stride + row * BLOCK.x + i]);
    row_sums[row][neuron] = sum;
    barrier();
    sum = 0.0;
    if (own < NEURONS)
        [[unroll]] for (uint i = 0; i < BLOCK.y; i++)
            sum += row_sums[i][own];
    return sum;
}

// OUT_OF_REACH for no neurons, and else 0. As a choice, it would hold a predicate register all
// through the loop over the sources.
int out_of_reach_without(uint neurons)
{
    return int(neurons - 1 >> NEURONS) & OUT_OF_REACH;
}

// Each of the first invocations gets the sum of its neuron, if `neurons` has a bit for that. The
// whole workgroup must call it.
float sum_own_fields(const Projection projection, uint neurons)
{
    [[unroll]] for (uint i = 0; i < TILE; i++) {
        bvec2 exists = lessThan(uvec2(tile_corner) + i, uvec2(SHEET_SIZE));
        idle_rows[i] = out_of_reach_without(exists.y ? neurons & 0xfu << TILE * i : 0);
        idle_columns[i] = out_of_reach_without(exists.x ? neurons & 0x1111u << i : 0);
    }
    sums = mat4(0.0);
    const uvec2 size = LIST_BLOCKS * BLOCK, lists = divide_up(apron_side(projection), size);
    uvec2 own_cell = uvec2(gl_LocalInvocationIndex % BLOCK.x, gl_LocalInvocationIndex / BLOCK.x);
    uint list = 0;
    do {
        uvec2 corner = uvec2(list % lists.x, list / lists.x) * size;
        add_sources(projection, list_sources(projection, ivec2(corner + own_cell)));
    } while (has_next(list, lists.x * lists.y));
    return join_sums();
}
