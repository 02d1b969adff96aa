// For each sample and row, sums weight(row, term) * operand(sample, term) over the terms, and hands
// the sum to deliver(). The includer defines those three. A tile of rows and samples lives in
// registers, and LANES invocations share its terms.

#if LANES > 1
shared vec4 lane_sums[TILE_ROWS][GROUP_SIZE];
#endif

// Leaves the sums of all the tile's lanes in its first.
void join_lanes(inout vec4 totals[TILE_ROWS])
{
#if LANES > 1
    uint local = gl_LocalInvocationIndex, lane = local % LANES;
    [[unroll]] for (uint i = 0; i < TILE_ROWS; i++)
        lane_sums[i][local] = totals[i];
    barrier();
    for (uint gap = LANES / 2; gap > 0; gap /= 2) {
        if (lane < gap)
            [[unroll]] for (uint i = 0; i < TILE_ROWS; i++)
                lane_sums[i][local] = totals[i] += lane_sums[i][local + gap];
        barrier();
    }
#endif
}

void multiply(uint rows, uint terms)
{
    uint lane = lam_item_index() % LANES, tile = lam_item_index() / LANES;
    // Tiles that share their weights run together.
    uint sample_tiles = (pass.samples + TILE_SAMPLES - 1) / TILE_SAMPLES;
    uint first_row = tile / sample_tiles * TILE_ROWS;
    uint first_image = tile % sample_tiles * TILE_SAMPLES;

    vec4 totals[TILE_SAMPLES][TILE_ROWS];
    [[unroll]] for (uint i = 0; i < TILE_SAMPLES * TILE_ROWS; i++)
        totals[i / TILE_ROWS][i % TILE_ROWS] = vec4(0);
    for (uint term = lane; term < terms; term += LANES) {
        vec4 weights[TILE_ROWS];
        [[unroll]] for (uint i = 0; i < TILE_ROWS; i++)
            weights[i] = weight(min(first_row + i, rows - 1), term);
        [[unroll]] for (uint j = 0; j < TILE_SAMPLES; j++) {
            vec4 value = operand(min(first_image + j, pass.samples - 1), term);
            [[unroll]] for (uint i = 0; i < TILE_ROWS; i++)
                totals[j][i] += weights[i] * value;
        }
    }
    [[unroll]] for (uint j = 0; j < TILE_SAMPLES; j++) {
        join_lanes(totals[j]);
        [[unroll]] for (uint i = 0; i < TILE_ROWS; i++)
            if (lane == 0 && first_row + i < rows && first_image + j < pass.samples)
                deliver(first_image + j, first_row + i, totals[j][i]);
    }
}
