// A tile's sums over a lateral field that all neurons share: a convolution in shared memory, one
// block of the kernel at a time. An invocation takes a column of that, for a column of neurons.

const uint MAX_BLOCK = 21; // along each axis; with its apron it fits in LEAST_WORDS

uint block_side(const Projection projection)
{
    return divide_up(span_of(projection), divide_up(span_of(projection), MAX_BLOCK));
}

// Of `count` cells, the one that this invocation takes from `first` on. Spare ones repeat the last.
uint own_cell(uint first, const uint count)
{
    uint cell = first + gl_LocalInvocationIndex;
    return first + INVOCATIONS <= count ? cell : min(cell, count - 1);
}

// The column and row of a cell. A compiler's division would allow for any cell, in twice the steps.
ivec2 place_in_rows(uint cell, const uint width)
{
    uint row = cell * divide_up(1 << 16, width) >> 16;
    return ivec2(cell - row * width, row);
}

// Puts the activity under a block into `words`, and after it the block. Returns false if none of
// those cells is active.
bool stage_block(const Projection projection, ivec2 first_gap)
{
    const uint side = block_side(projection), apron = side + TILE - 1;
    uint any_bits = 0;
    UNROLL_ON_GPU for (uint first = 0; first < apron * apron; first += INVOCATIONS) {
        uint cell = own_cell(first, apron * apron);
        ivec2 place = tile_corner + first_gap + place_in_rows(cell, apron);
        float activity = is_in_source(projection, place) ? before.values[map_index(place)] : 0.0;
        any_bits |= words[cell] = floatBitsToUint(activity);
    }
    UNROLL_ON_GPU for (uint first = 0; first < side * side; first += INVOCATIONS) {
        uint cell = own_cell(first, side * side);
        ivec2 gap = first_gap + place_in_rows(cell, side);
        bool is_spare = side < span_of(projection) && max(gap.x, gap.y) > projection.radius;
        words[apron * apron + cell] = is_spare ? 0 : floatBitsToUint(kernel_at(projection, gap));
    }
    return any_in_tile(any_bits != 0);
}

// By the neurons' rows.
vec4 convolve_block(const Projection projection)
{
    const uint side = block_side(projection), apron = side + TILE - 1;
    vec4 sums = vec4(0);
    uint own = gl_LocalInvocationIndex;
    for (uint column = own / TILE; column < side; column += INVOCATIONS / TILE) {
        uint top = column + own % TILE;
        vec4 window =
            uintBitsToFloat(uvec4(0, words[top], words[top + apron], words[top + 2 * apron]));
        [[unroll]] for (uint row = 0; row < side; row++) {
            window = vec4(window.yzw, uintBitsToFloat(words[top + (row + 3) * apron]));
            sums += uintBitsToFloat(words[apron * apron + row * side + column]) * window;
        }
    }
    return sums;
}

// Each of the first invocations gets the sum of its neuron. The whole workgroup must call it.
float sum_shared_field(const Projection projection)
{
    const uint side = block_side(projection), own = gl_LocalInvocationIndex;
    vec4 sums = vec4(0);
    bool has_sums = false;
    const uint blocks = divide_up(span_of(projection), side);
    uint block = 0;
    do {
        ivec2 first_gap = place_in_rows(block, blocks) * int(side) - projection.radius;
        if (stage_block(projection, first_gap)) {
            sums += convolve_block(projection);
            has_sums = true;
        }
        barrier();
    } while (has_next(block, blocks * blocks));
    if (!has_sums)
        return 0.0;
    [[unroll]] for (uint y = 0; y < TILE; y++)
        words[own / TILE * NEURONS + y * TILE + own % TILE] = floatBitsToUint(sums[y]);
    barrier();
    float sum = 0.0;
    if (own < NEURONS)
        [[unroll]] for (uint part = 0; part < min(side, INVOCATIONS / TILE); part++)
            sum += uintBitsToFloat(words[part * NEURONS + own]);
    return sum;
}
