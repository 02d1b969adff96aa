/* The kernels that score tiles of rows and scan the scores; a part of kernel_bodies.h. */

enum { PATCH_VECTORS = LAM_PATCH_UNITS / LANES, GROUP = 4 * LANES };

/* The first step of the `index`th vector of units from `first` on. */
INLINE const float *vector_of_units(const lam_segment *segment, size_t first, size_t index)
{
    size_t patch = first / LAM_PATCH_UNITS + index / PATCH_VECTORS;
    return (const float *)segment->patches + patch * LAM_PATCH_UNITS * segment->steps +
           first % LAM_PATCH_UNITS + index % PATCH_VECTORS * LANES;
}

INLINE ints accumulate_pairs(lam_distance distance, int32_t pair, ints pairs, ints total)
{
    enum { ONES = 0x10001 };
    if (distance == LAM_EUCLIDEAN)
        return multiply_pairs_add(pair, pairs, total);
    const ints differences = pair_differences(pair + (ints){0}, pairs);
    return distance == LAM_MANHATTAN ? multiply_pairs_add(ONES, differences, total)
                                     : greater_pairs(differences, total);
}

/* Compares a tile of sketches, whose pairs lie `stride` apart, with some of a segment. */
INLINE void compare_sketches(lam_distance distance, const void *const tile[LAM_TILE_ROWS],
                             size_t stride, const lam_segment *segment, size_t first,
                             size_t vectors, ints totals[LAM_TILE_ROWS][PANEL_VECTORS])
{
    UNROLLED
    for (size_t row = 0; row < LAM_TILE_ROWS; row++) {
        UNROLLED
        for (size_t i = 0; i < vectors; i++)
            totals[row][i] = (ints){0};
    }
    size_t step = 0;
    do {
        UNROLLED
        for (size_t row = 0; row < LAM_TILE_ROWS; row++) {
            int32_t pair;
            memcpy(&pair, (const char *)tile[row] + step * stride * sizeof pair, sizeof pair);
            UNROLLED
            for (size_t i = 0; i < vectors; i++) {
                floats pairs = load(vector_of_units(segment, first, i) + step * LAM_PATCH_UNITS);
                totals[row][i] = accumulate_pairs(distance, pair, (ints)pairs, totals[row][i]);
            }
        }
    } while (++step < segment->steps);
}

INLINE void score_sketch_slice(lam_distance distance, const lam_operand *const *rows,
                               const lam_segment *segment, size_t first, size_t vectors,
                               float *const *scores)
{
    const void *sketches[LAM_TILE_ROWS];
    UNROLLED
    for (size_t row = 0; row < LAM_TILE_ROWS; row++)
        sketches[row] = rows[row]->values;
    ints totals[LAM_TILE_ROWS][PANEL_VECTORS];
    compare_sketches(distance, sketches, 1, segment, first, vectors, totals);
    const float *biases = segment->biases + first;
    UNROLLED
    for (size_t row = 0; row < LAM_TILE_ROWS; row++) {
        floats scale = splat(-rows[row]->scale);
        float *target = scores[row] + first;
        UNROLLED
        for (size_t i = 0; i < vectors; i++) {
            if (distance == LAM_CHEBYSHEV)
                totals[row][i] = greater_pairs(totals[row][i] & UINT16_MAX, totals[row][i] >> 16);
            floats total = __builtin_convertvector(totals[row][i], floats);
            store(target + i * LANES, multiply_add(total, scale, load(biases + i * LANES)));
        }
    }
}

INLINE void discount_slice(const lam_operand *row, const lam_segment *segment, size_t first,
                           size_t vectors, float *scores)
{
    size_t patch_size = (size_t)LAM_PATCH_UNITS * segment->features;
    const float *excesses = segment->excesses + first * segment->features;
    floats sums[4] = {{0}};
    for (size_t gap = 0; gap < row->gap_count; gap++) {
        const float *step = excesses + (size_t)row->gaps[gap] * LAM_PATCH_UNITS;
        UNROLLED
        for (size_t i = 0; i < vectors; i++)
            sums[i] += load(step + i / PATCH_VECTORS * patch_size + i % PATCH_VECTORS * LANES);
    }
    UNROLLED
    for (size_t i = 0; i < vectors; i++)
        store(scores + first + i * LANES, load(scores + first + i * LANES) - sums[i]);
}

TARGET static void discount_gaps(const lam_operand *const *rows, const lam_segment *segment,
                                 float *const *scores)
{
    for (size_t first = 0; first < segment->units;) {
        bool is_wide = first + GROUP <= segment->units;
        for (size_t row = 0; row < LAM_TILE_ROWS; row++) {
            if (rows[row]->gap_count == 0 || (row > 0 && rows[row] == rows[row - 1]))
                continue;
            if (is_wide)
                discount_slice(rows[row], segment, first, 4, scores[row]);
            else
                discount_slice(rows[row], segment, first, PATCH_VECTORS, scores[row]);
        }
        first += is_wide ? GROUP : LAM_PATCH_UNITS;
    }
}

INLINE void score_sketches(lam_distance distance, const lam_operand *const *rows,
                           const lam_segment *segment, float *const *scores)
{
    size_t first = 0;
    for (; first + PANEL <= segment->units; first += PANEL)
        score_sketch_slice(distance, rows, segment, first, PANEL_VECTORS, scores);
    for (; PATCH_VECTORS == 1 && first < segment->units; first += LANES)
        score_sketch_slice(distance, rows, segment, first, 1, scores);
    uint32_t gaps = 0;
    UNROLLED
    for (size_t row = 0; row < LAM_TILE_ROWS; row++)
        gaps |= rows[row]->gap_count;
    if (gaps)
        discount_gaps(rows, segment, scores);
}

INLINE void score_direct_slice(lam_distance distance, const lam_operand *const *rows,
                               const lam_segment *segment, size_t first, size_t vectors,
                               float *const *scores)
{
    floats totals[LAM_TILE_ROWS][2] = {{{0}}}, squares[LAM_TILE_ROWS][2] = {{{0}}};
    size_t step = 0;
    do {
        UNROLLED
        for (size_t row = 0; row < LAM_TILE_ROWS; row++) {
            floats value = splat(((const float *)rows[row]->values)[step]);
            floats known = splat(rows[row]->known[step]);
            UNROLLED
            for (size_t i = 0; i < vectors; i++) {
                floats weight = load(vector_of_units(segment, first, i) + step * LAM_PATCH_UNITS);
                if (distance == LAM_COSINE) {
                    totals[row][i] = multiply_add(value, weight, totals[row][i]);
                    squares[row][i] = multiply_add(known, weight * weight, squares[row][i]);
                } else {
                    floats difference = multiply_add(known, -weight, value);
                    totals[row][i] = accumulate(distance, difference, totals[row][i]);
                }
            }
        }
    } while (++step < segment->steps);
    const float *biases = segment->biases + first;
    UNROLLED
    for (size_t row = 0; row < LAM_TILE_ROWS; row++) {
        UNROLLED
        for (size_t i = 0; i < vectors; i++) {
            floats score = totals[row][i];
            if (distance == LAM_COSINE) /* Where the squares vanish, the score rules nothing out. */
                score = choose(squares[row][i] > FLT_MIN / FLT_EPSILON,
                               -score / root(squares[row][i]), splat(-1));
            store(scores[row] + first + i * LANES, score + load(biases + i * LANES));
        }
    }
}

INLINE void score_directly(lam_distance distance, const lam_operand *const *rows,
                           const lam_segment *segment, float *const *scores)
{
    size_t first = 0;
    for (; first + 2 * LANES <= segment->units; first += 2 * LANES)
        score_direct_slice(distance, rows, segment, first, 2, scores);
    if (PATCH_VECTORS == 1 && first < segment->units)
        score_direct_slice(distance, rows, segment, first, 1, scores);
}

#define DEFINE_SCORE(name, score, distance)                                                        \
    TARGET static void name(const lam_operand *const rows[LAM_TILE_ROWS],                          \
                            const lam_segment *segment, float *const scores[LAM_TILE_ROWS])        \
    {                                                                                              \
        score(distance, rows, segment, scores);                                                    \
    }
DEFINE_SCORE(score_euclidean, score_directly, LAM_EUCLIDEAN)
DEFINE_SCORE(score_cosine, score_directly, LAM_COSINE)
DEFINE_SCORE(score_manhattan, score_directly, LAM_MANHATTAN)
DEFINE_SCORE(score_chebyshev, score_directly, LAM_CHEBYSHEV)
DEFINE_SCORE(score_products, score_sketches, LAM_EUCLIDEAN)
DEFINE_SCORE(score_summed_differences, score_sketches, LAM_MANHATTAN)
DEFINE_SCORE(score_greatest_differences, score_sketches, LAM_CHEBYSHEV)

INLINE floats lowest_of_group(const float *scores)
{
    floats front = lesser(load(scores), load(scores + LANES));
    return lesser(front, lesser(load(scores + 2 * LANES), load(scores + 3 * LANES)));
}

TARGET static float lowest(const float *scores, uint32_t count)
{
    floats lanes = splat(INFINITY);
    size_t at = 0;
    for (; at + GROUP <= count; at += GROUP)
        lanes = lesser(lanes, lowest_of_group(scores + at));
    for (; at < count; at += LANES)
        lanes = lesser(lanes, load(scores + at));
    return lane_least(lanes);
}

/* The two lowest in each lane, and where the vector with the lowest starts. */
typedef struct lane_ranking {
    floats lows, nexts;
    ints starts;
} lane_ranking;

INLINE void rank_lanes(lane_ranking *lanes, floats scores, size_t start)
{
    ints starts = (int32_t)start + (ints){0};
    lanes->starts = (ints)choose(scores < lanes->lows, (floats)starts, (floats)lanes->starts);
    lanes->nexts = lesser(lanes->nexts, greater(lanes->lows, scores));
    lanes->lows = lesser(lanes->lows, scores);
}

/* A long array is ranked by the lowest of each group, and only the best group is looked into. */
TARGET static void rank(const float *scores, uint32_t count, lam_ranking *ranking)
{
    static const int32_t numbers[LAM_MAX_LANES] = {0, 1, 2,  3,  4,  5,  6,  7,
                                                   8, 9, 10, 11, 12, 13, 14, 15};
    lane_ranking lanes = {splat(INFINITY), splat(INFINITY), {0}};
    size_t grouped = count >= 3 * GROUP ? count - count % GROUP : 0;
    for (size_t at = 0; at < grouped; at += GROUP)
        rank_lanes(&lanes, lowest_of_group(scores + at), at);
    for (size_t at = grouped; at < count; at += LANES)
        rank_lanes(&lanes, load(scores + at), at);
    float least = lane_least(lanes.lows);
    int lane = __builtin_ctz(lanes_not_above(lanes.lows, splat(least)));
    float next = lane_least(choose((ints)load(numbers) == lane, lanes.nexts, lanes.lows));
    uint32_t first = (uint32_t)(lanes.starts[lane] + lane), at = first;
    if (first < grouped) {
        float low = scores[first];
        UNROLLED
        for (uint32_t i = LANES; i < GROUP; i += LANES) {
            float score = scores[first + i], higher = score > low ? score : low;
            at += -(uint32_t)(score < low) & (first + i - at);
            next = higher < next ? higher : next;
            low = score < low ? score : low;
        }
    }
    *ranking = (lam_ranking){least, next, at};
}

/* One bit for each of LAM_SCAN_UNITS scores. Without radii, the limit is the constant. */
INLINE uint64_t scan(const float *scores, const float *radii, size_t first, lam_reach reach)
{
    uint64_t bits = 0;
    UNROLLED
    for (size_t at = 0; at < LAM_SCAN_UNITS; at += LANES) {
        floats limit = splat(reach.constant);
        if (radii) {
            floats radius = load(radii + first + at);
            floats slope = multiply_add(radius, splat(reach.quadratic), splat(reach.linear));
            limit = multiply_add(radius, slope, limit);
        }
        bits |= (uint64_t)lanes_not_above(load(scores + first + at), limit) << at;
    }
    return bits;
}

/* Finds come at random places, so a first loop notes the words that have any without a branch. */
INLINE uint32_t list_finds(const float *scores, const float *radii, uint32_t count, lam_reach reach,
                           uint32_t *found)
{
    enum { WORDS = 32 };
    uint32_t total = 0;
    for (uint32_t first = 0; first < count;) {
        uint64_t masks[WORDS];
        uint32_t firsts[WORDS], noted = 0;
        for (; first < count && noted < WORDS; first += LAM_SCAN_UNITS) {
            uint32_t spare = first + LAM_SCAN_UNITS > count ? first + LAM_SCAN_UNITS - count : 0;
            uint64_t bits = scan(scores, radii, first, reach) & UINT64_MAX >> spare;
            masks[noted] = bits;
            firsts[noted] = first;
            noted += bits != 0;
        }
        for (uint32_t word = 0; word < noted; word++) {
            for (uint64_t bits = masks[word]; bits; bits &= bits - 1)
                found[total++] = firsts[word] + (uint32_t)__builtin_ctzll(bits);
        }
    }
    return total;
}

TARGET static uint32_t collect(const float *scores, uint32_t count, float limit, uint32_t *found)
{
    return list_finds(scores, NULL, count, (lam_reach){.constant = limit}, found);
}

TARGET __attribute__((nonnull)) static uint32_t collect_within(const float *scores,
                                                               const float *radii, uint32_t count,
                                                               const lam_reach *reach,
                                                               uint32_t *found)
{
    return list_finds(scores, radii, count, *reach, found);
}
