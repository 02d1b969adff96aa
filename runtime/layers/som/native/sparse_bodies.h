/* The kernel for sparse rows, for kernel_bodies.h. */

typedef uint32_t lane_bits __attribute__((vector_size(sizeof(ints))));

/* Both halves of a word are converted where they stand as the high one, and so count 2^16 times.
 * Returns the sum of the factors' magnitudes. */
INLINE float score_sparse_words(lam_sparse_row row, lam_sparse_row next,
                                const lam_unit_panel *panel, size_t first, float *scores)
{
    floats lows[PANEL_VECTORS] = {{0}}, highs[PANEL_VECTORS] = {{0}};
    float magnitudes = 0;
    for (uint32_t i = 0; i < row.count; i++) {
        const uint32_t feature = row.indices[i];
        const int32_t *run = panel->words + (size_t)feature * LAM_PANEL_WORDS + first;
        const float factor = row.values[i] * panel->steps[feature];
        magnitudes += fabsf(factor);
        if (i < next.count) {
            const int32_t *ahead = panel->words + (size_t)next.indices[i] * LAM_PANEL_WORDS + first;
            UNROLLED
            for (size_t k = 0; k < PANEL; k += LAM_MAX_LANES)
                __builtin_prefetch(ahead + k, 0, 2);
        }
        UNROLLED
        for (size_t k = 0; k < PANEL_VECTORS; k++) {
            const ints high = (ints)load(run + k * LANES), low = (ints)((lane_bits)high << 16);
            lows[k] = multiply_add(splat(factor), __builtin_convertvector(low, floats), lows[k]);
            highs[k] = multiply_add(splat(factor), __builtin_convertvector(high, floats), highs[k]);
        }
    }
    UNROLLED
    for (size_t k = 0; k < PANEL_VECTORS; k++) {
        const size_t low = first + k * LANES, high = low + LAM_PANEL_WORDS;
        store(scores + low, load(panel->biases + low) - lows[k] * 0x1p-16F);
        store(scores + high, load(panel->biases + high) - highs[k] * 0x1p-16F);
    }
    return magnitudes;
}

TARGET static float score_sparse(lam_sparse_row row, lam_sparse_row next,
                                 const lam_unit_panel *panel, float *scores)
{
    float magnitudes = 0;
    for (size_t first = 0; first < LAM_PANEL_WORDS; first += PANEL)
        magnitudes = score_sparse_words(row, next, panel, first, scores);
    return magnitudes;
}
