/* The kernel that gives each row a lane of its own; a part of kernel_bodies.h. Short rows are then
 * sketched and ranked without a single step across a vector. */

enum { MOST_STEPS = LAM_SHORTLIST_FEATURES / 2 };

/* Sketches of rows, which lie in patches as those of units do. */
typedef struct row_panel {
    _Alignas(64) int32_t pairs[LAM_SHORTLIST_ROWS * MOST_STEPS];
    float scales[LAM_SHORTLIST_ROWS], offsets[LAM_SHORTLIST_ROWS];
} row_panel;

/* Fills `columns` with a vector for each feature, and with zeros up to a multiple of LANES. */
INLINE void transpose(const float *const *rows, uint32_t features, floats *columns)
{
    for (uint32_t at = 0; at < features; at += LANES) {
        floats square[LANES], mixed[LANES];
        UNROLLED
        for (size_t i = 0; i < LANES; i++)
            square[i] = at + LANES <= features ? load(rows[i] + at)
                                               : load_first(rows[i] + at, features - at);
        UNROLLED
        for (int round = 0; round < __builtin_ctz(LANES); round++) {
            UNROLLED
            for (size_t i = 0; i < LANES / 2; i++)
                interleave(square[i], square[i + LANES / 2], mixed + 2 * i);
            UNROLLED
            for (size_t i = 0; i < LANES; i++)
                square[i] = mixed[i];
        }
        UNROLLED
        for (size_t i = 0; i < LANES; i++)
            columns[at + i] = square[i];
    }
}

INLINE floats centered(const floats *columns, floats gain, const float *center, size_t feature)
{
    return multiply_add(columns[feature], gain, -splat(center[feature]));
}

/* NaN where no sketch can be made. */
INLINE floats square_of(const floats *columns, floats gain, const float *center, size_t steps)
{
    floats evens = {0}, odds = {0};
    for (size_t step = 0; step < steps; step++) {
        floats even = centered(columns, gain, center, 2 * step);
        floats odd = centered(columns, gain, center, 2 * step + 1);
        evens = multiply_add(even, even, evens);
        odds = multiply_add(odd, odd, odds);
    }
    floats square = evens + odds;
    square = choose(square >= LAM_LEAST_SQUARE, square, splat(NAN));
    return choose(square <= LAM_MOST_SQUARE, square, splat(NAN));
}

INLINE void sketch_lanes(const lam_shortlisting *job, const float *const *rows, size_t first,
                         row_panel *panel)
{
    static const float origin[LAM_SHORTLIST_FEATURES];
    const float *center = job->center;
    size_t steps = job->units.steps, lane = first % LAM_PATCH_UNITS;
    floats columns[LAM_SHORTLIST_FEATURES], gain = splat(1);
    transpose(rows + first, job->units.features, columns);
    if (job->is_cosine)
        gain = 1 / root(square_of(columns, gain, origin, steps));
    floats square = square_of(columns, gain, center, steps), length = root(square * job->stretch);
    floats enlargement = LAM_SKETCH_LENGTH / length;
    int32_t *pairs = panel->pairs + (first - lane) * steps + lane;
    for (size_t step = 0; step < steps; step++) {
        words low = (words)round_product(centered(columns, gain, center, 2 * step), enlargement);
        words high =
            (words)round_product(centered(columns, gain, center, 2 * step + 1), enlargement);
        store(pairs + step * LAM_PATCH_UNITS, (floats)((low & 0xffff) | high << 16));
    }
    lam_reach error = job->error;
    store(panel->scales + first, -job->scale * length);
    store(panel->offsets + first,
          error.constant + error.linear * length + error.quadratic * square - square / 2);
}

/* A key is a score whose lowest bits are replaced by its place. */
INLINE void enter_key(floats lowest_keys[LAM_SHORTLIST_UNITS], floats key)
{
    UNROLLED
    for (size_t rank = 0; rank < LAM_SHORTLIST_UNITS; rank++) {
        floats higher = greater(lowest_keys[rank], key);
        lowest_keys[rank] = lesser(lowest_keys[rank], key);
        key = higher;
    }
}

/* Enters a tile of units, from `place` on, for a panel of rows. Inlined, it runs out of registers.
 */
TARGET __attribute__((noinline)) static void
enter_units(const lam_shortlisting *job, uint32_t place, const row_panel *panel, size_t first,
            floats (*restrict keys)[LAM_SHORTLIST_UNITS])
{
    const lam_segment rows = {.patches = panel->pairs, .steps = job->units.steps};
    const void *units[LAM_TILE_ROWS];
    float biases[LAM_TILE_ROWS];
    uint32_t places[LAM_TILE_ROWS];
    UNROLLED
    for (uint32_t unit = 0; unit < LAM_TILE_ROWS; unit++) {
        bool is_spare = place + unit >= job->count;
        places[unit] = is_spare ? 0 : place + unit;
        units[unit] = vector_of_units(&job->units, places[unit], 0);
        biases[unit] = is_spare ? FLT_MAX / 2 : job->units.biases[place + unit];
    }
    ints dots[LAM_TILE_ROWS][PANEL_VECTORS];
    compare_sketches(LAM_EUCLIDEAN, units, LAM_PATCH_UNITS, &rows, first, PANEL_VECTORS, dots);
    UNROLLED
    for (size_t i = 0; i < PANEL_VECTORS; i++) {
        floats scale = load(panel->scales + first + i * LANES);
        UNROLLED
        for (uint32_t unit = 0; unit < LAM_TILE_ROWS; unit++) {
            floats dot = __builtin_convertvector(dots[unit][i], floats);
            ints score = (ints)multiply_add(dot, scale, splat(biases[unit]));
            enter_key(keys[i], (floats)((score & ~job->place_mask) | (int32_t)places[unit]));
        }
    }
}

TARGET static void shortlist(const lam_shortlisting *job, lam_shortlists *lists)
{
    row_panel panel;
    for (size_t first = 0; first < LAM_SHORTLIST_ROWS; first += LANES)
        sketch_lanes(job, lists->rows, first, &panel);
    size_t fetched = 0, share = 1 + (size_t)PANEL * LAM_TILE_ROWS / job->count;
    for (size_t first = 0; first < LAM_SHORTLIST_ROWS; first += PANEL) {
        floats keys[PANEL_VECTORS][LAM_SHORTLIST_UNITS];
        for (size_t i = 0; i < (size_t)PANEL_VECTORS * LAM_SHORTLIST_UNITS; i++)
            keys[i / LAM_SHORTLIST_UNITS][i % LAM_SHORTLIST_UNITS] = splat(INFINITY);
        for (uint32_t place = 0; place < job->count; place += LAM_TILE_ROWS) {
            for (size_t i = 0; i < share && fetched < lists->next_count; i++, fetched++)
                lam_prefetch_row(lists->next + fetched * job->units.features, job->units.features);
            enter_units(job, place, &panel, first, keys);
        }
        for (size_t i = 0; i < PANEL_VECTORS; i++) {
            size_t at = first + i * LANES;
            for (size_t rank = 0; rank < LAM_SHORTLIST_UNITS; rank++) {
                floats key = keys[i][rank];
                store(lists->places[rank] + at, (floats)((ints)key & job->place_mask));
                store(lists->floors[rank] + at, (key - load(panel.offsets + at)) / job->slope);
            }
        }
    }
}
