// A tile's sums over lateral fields that are each neuron's own.
//
// Few neurons are active, and in patches. So the workgroup first lists the active cells of its
// apron. Its invocations share out the list, and each reads a source's weight in every neuron.

// For one list, the invocations lie over the apron in rows of LANES. Each looks at LIST_ROWS cells
// in each of two columns, and has 16 marks for a column.
const uint LANES = INVOCATIONS < 32 ? INVOCATIONS : 32, LANE_ROWS = INVOCATIONS / LANES;
const uint LIST_ROWS = 12, RUNS = INVOCATIONS / RUN;
const int OUT_OF_REACH = 1 << 29; // as a squared gap

shared uint counts[RUNS * NEURONS], run_counts[RUNS];

mat4 sums;                     // by the neurons' rows and columns
ivec4 idle_rows, idle_columns; // OUT_OF_REACH where no neuron needs its sum

uint apron_side(const Projection projection)
{
    return TILE + 2 * uint(projection.radius);
}

ivec2 start_of(uint invocation)
{
    return ivec2(invocation % LANES, invocation / LANES);
}

ivec2 offset_of(uint mark)
{
    return ivec2(mark / 16 * LANES, mark % 16 * LANE_ROWS);
}

// The marks in one column of those rows that lie before `end`.
uint marks_before(int end, int first_row)
{
    return (1u << min(uint(max(end - first_row, 0) + LANE_ROWS - 1) / LANE_ROWS, LIST_ROWS)) - 1;
}

// Marks this invocation's active cells. Reading past the edges takes fewer steps than not to.
uint mark_sources(const Projection projection, ivec2 start)
{
    uint first = map_start + uint(start.y * SHEET_SIZE + start.x), marks = 0;
    [[unroll]] for (uint mark = 0; mark < 32; mark++) {
        const ivec2 offset = offset_of(mark);
        if (mark % 16 >= LIST_ROWS || max(offset.x, offset.y) >= apron_side(projection))
            continue;
        uint index = min(first + uint(offset.y * SHEET_SIZE + offset.x), map_start + UNITS - 1);
        marks += min(floatBitsToUint(before.values[index]), 1) << mark;
    }
    ivec2 end = min(tile_corner + int(TILE) + projection.radius, SHEET_SIZE);
    uint rows = marks_before(end.y, start.y) & ~marks_before(0, start.y);
    uint left = uint(start.x) < end.x ? rows : 0, right = start.x + LANES < end.x ? rows : 0;
    return marks & (left | right << 16);
}

// The sum of the counts of all earlier invocations, and of all.
uvec2 scan(uint count)
{
    uint own = gl_LocalInvocationIndex;
    counts[own] = count;
    if (!has_activity(count > 0))
        return uvec2(0);
    uint earlier = 0, total = 0;
    [[unroll]] for (uint i = 0; i < RUN; i++) {
        earlier = i == own % RUN ? total : earlier;
        total += counts[own / RUN * RUN + i];
    }
    if (own % RUN == 0)
        run_counts[own / RUN] = total;
    barrier();
    uvec2 runs = uvec2(0);
    [[unroll]] for (uint run = 0; run < RUNS; run++)
        runs = uvec2(run == own / RUN ? runs.y : runs.x, runs.y + run_counts[run]);
    return runs + uvec2(earlier, 0);
}

// Lists this invocation's marks from its `slot` on, as far as there is room.
void list_sources(inout uint marks, inout uint slot)
{
    for (; marks != 0 && slot < words.length(); slot++) {
        uint mark = findMSB(marks);
        words[slot] = 32 * gl_LocalInvocationIndex + mark;
        marks ^= 1u << mark;
    }
    slot -= words.length();
    barrier();
}

void add_source(const Projection projection, ivec2 place)
{
    ivec2 gap = place - tile_corner;
    ivec4 across = gap.x - ivec4(0, 1, 2, 3), down = gap.y - ivec4(0, 1, 2, 3);
    ivec4 taken = across * across + idle_columns;
    ivec4 room = squared_reach(projection) - down * down - idle_rows;
    // A compiler would not find that the neurons' weights lie at fixed distances from the first's.
    const uint span = span_of(projection);
    const uvec2 apart = uvec2(WEIGHT_STRIDE - 1, SHEET_SIZE * WEIGHT_STRIDE - span);
    ivec2 cell = gap + projection.radius;
    uint first = field_index(projection, uvec2(tile_corner)) + cell.y * span + cell.x;
    mat4 weights = mat4(0.0);
    [[unroll]] for (int y = 0; y < TILE; y++)
        [[unroll]] for (int x = 0; x < TILE; x++)
            if (taken[x] <= room[y])
                weights[y][x] = own.weights[first + (x * apart.x + y * apart.y)];
    sums += weights * activity_at(place);
}

// Those of one list, from this corner on. Returns their count.
uint add_sources(const Projection projection, ivec2 corner)
{
    uint marks = mark_sources(projection, corner + start_of(gl_LocalInvocationIndex));
    uvec2 slots = scan(bitCount(marks));
    for (uint first = 0; first < slots.y; first += words.length()) {
        if (first > 0)
            barrier();
        list_sources(marks, slots.x);
        uint count = min(slots.y - first, words.length());
        [[dont_unroll]] for (uint i = gl_LocalInvocationIndex; i < count; i += INVOCATIONS)
            add_source(projection, corner + start_of(words[i] / 32) + offset_of(words[i] % 32));
    }
    barrier();
    return slots.y;
}

// Adds the invocations' parts in two steps. The runs' sums take the place of the counts.
float join_sums()
{
    uint own = gl_LocalInvocationIndex;
    [[unroll]] for (uint i = 0; i < NEURONS; i++)
        words[i * PARTS_STRIDE + own] = floatBitsToUint(sums[i / TILE][i % TILE]);
    barrier();
    [[unroll]] for (uint first = 0; first < RUNS; first += INVOCATIONS / NEURONS) {
        uint run = first + own / NEURONS;
        float sum = 0.0;
        [[unroll]] for (uint i = 0; i < RUN; i++)
            sum += uintBitsToFloat(words[own % NEURONS * PARTS_STRIDE + run * RUN + i]);
        counts[run * NEURONS + own % NEURONS] = floatBitsToUint(sum);
    }
    barrier();
    float sum = 0.0;
    if (own < NEURONS)
        [[unroll]] for (uint run = 0; run < RUNS; run++)
            sum += uintBitsToFloat(counts[run * NEURONS + own]);
    return sum;
}

// Each of the first invocations gets the sum of its neuron, if `neurons` has a bit for that. The
// whole workgroup must call it.
float sum_own_fields(const Projection projection, uint neurons)
{
    [[unroll]] for (uint i = 0; i < TILE; i++) {
        bvec2 exists = lessThan(uvec2(tile_corner) + i, uvec2(SHEET_SIZE));
        idle_rows[i] = exists.y && (neurons & 0xfu << TILE * i) != 0 ? 0 : OUT_OF_REACH;
        idle_columns[i] = exists.x && (neurons & 0x1111u << i) != 0 ? 0 : OUT_OF_REACH;
    }
    sums = mat4(0.0);
    uint sources = 0;
    for (uint top = 0; top < apron_side(projection); top += LIST_ROWS * LANE_ROWS)
        for (uint left = 0; left < apron_side(projection); left += 2 * LANES)
            sources += add_sources(projection, tile_corner - projection.radius + ivec2(left, top));
    return sources > 0 ? join_sums() : 0.0;
}
