/* Scoring by sketches, full or projected. */
#include <math.h>
#include <omp.h>
#include <pthread.h>
#include <string.h>

#include "base/memory.h"
#include "layers/som/native/sketch.h"

/* Projection repays its cost from these sizes on. */
enum { PROJECTED_FEATURES = 192, PROJECTED_UNITS = 128, PROJECTED_ROWS = 2048 };

/* The sum of so many 16-bit differences fits 32 bits. */
enum { MOST_SUMMED_FEATURES = 1 << 16 };

static const float least_explained = 2.0F / 3;

typedef struct sketch_scorer {
    lam_scorer scorer;
    const lam_patches *patches;
    lam_sketcher sketcher;

    float longest; /* of the units' sketches */
    int32_t *packed;
    float *biases;
    lam_segment codebook;
    float *scratch; /* for a tile in each of the patches' threads */

    /* Most tables have no gaps, so the excesses are packed when a thread first meets one. */
    pthread_mutex_t lock;
    bool has_excesses;
    lam_lazy_floats excesses;

    /* Projected sketches are small and slow to make, so they are kept. A square of 0 marks a row
     * that has not been sketched yet. */
    uint64_t most_rows;
    int16_t *kept_sketches;
    lam_sketch_size *kept_sizes;
} sketch_scorer;

static bool sketches_suit(const lam_engine_desc *desc)
{
    return desc->rows.count > 0 &&
           (desc->distance != LAM_MANHATTAN || desc->rows.features <= MOST_SUMMED_FEATURES);
}

static bool projections_suit(const lam_engine_desc *desc)
{
    return lam_measures_squares(desc->distance) && desc->rows.features >= PROJECTED_FEATURES &&
           lam_grid_units(&desc->grid) >= PROJECTED_UNITS && desc->rows.count >= PROJECTED_ROWS;
}

static double sketch_cost(const lam_engine_desc *desc)
{
    return desc->rows.features * (lam_measures_squares(desc->distance) ? 1 : 1.5);
}

static double projection_cost(const lam_engine_desc *desc)
{
    (void)desc;
    return LAM_PROJECTED_COMPONENTS;
}

static bool create(const lam_scoring *scoring, const lam_engine_desc *desc,
                   const lam_patches *patches, lam_scorer **scorer, lam_error *err)
{
    sketch_scorer *made = lam_alloc(1, sizeof *made, err);
    *scorer = (lam_scorer *)made;
    if (!made)
        return false;
    pthread_mutex_init(&made->lock, NULL);
    made->scorer =
        (lam_scorer){.scoring = scoring, .score = patches->kernels->score_sketches[desc->distance]};
    made->patches = patches;
    if (!lam_sketcher_create(&made->sketcher, desc, patches->kernels, scoring->keeps_rows, err))
        return false;
    uint32_t steps = (made->sketcher.components + 1) / 2;
    made->packed = lam_alloc_aligned((uint64_t)patches->places * steps, sizeof(int32_t), err);
    made->biases = lam_alloc_aligned(patches->places, sizeof(float), err);
    made->scratch = lam_alloc_aligned((uint64_t)patches->threads * LAM_TILE_ROWS,
                                      lam_scorer_scratch(patches->features) * sizeof(float), err);
    bool ok =
        made->packed && made->biases && made->scratch &&
        lam_lazy_floats_create(&made->excesses, (uint64_t)patches->places * patches->features, err);
    made->codebook = (lam_segment){made->packed, made->biases,          patches->places,
                                   steps,        made->excesses.values, patches->features};
    return ok;
}

static bool create_full(const lam_engine_desc *desc, const lam_patches *patches, uint64_t most_rows,
                        lam_scorer **scorer, lam_error *err)
{
    (void)most_rows;
    return create(&lam_sketched_scoring, desc, patches, scorer, err);
}

static bool create_projected(const lam_engine_desc *desc, const lam_patches *patches,
                             uint64_t most_rows, lam_scorer **scorer, lam_error *err)
{
    if (!create(&lam_projected_scoring, desc, patches, scorer, err))
        return false;
    sketch_scorer *made = (sketch_scorer *)*scorer;
    made->scorer.is_loose = made->sketcher.explained < least_explained;
    made->most_rows = most_rows;
    made->kept_sketches = lam_alloc(most_rows, LAM_PROJECTED_COMPONENTS * sizeof(int16_t), err);
    made->kept_sizes = lam_alloc(most_rows, sizeof(lam_sketch_size), err);
    return made->kept_sketches && made->kept_sizes;
}

static void destroy(lam_scorer *scorer)
{
    sketch_scorer *old = (sketch_scorer *)scorer;
    if (!old)
        return;
    lam_sketcher_release(&old->sketcher);
    pthread_mutex_destroy(&old->lock);
    free(old->excesses.memory);
    free(old->packed);
    free(old->biases);
    free(old->scratch);
    free(old->kept_sketches);
    free(old->kept_sizes);
    free(old);
}

static float *own_scratch(const sketch_scorer *self)
{
    return self->scratch + (size_t)omp_get_thread_num() * LAM_TILE_ROWS *
                               lam_scorer_scratch(self->patches->features);
}

/* After a tile of floats, each vector has room for its sketch. */
static int16_t *sketch_in(const sketch_scorer *self, float *scratch, size_t index)
{
    return (int16_t *)(scratch + (size_t)LAM_TILE_ROWS * self->sketcher.features) +
           index * self->sketcher.stride;
}

/* After the sketches of `count` rows, each has room for its gaps. */
static uint32_t *gaps_in(const sketch_scorer *self, float *scratch, size_t count, size_t index)
{
    return (uint32_t *)sketch_in(self, scratch, count) + index * self->sketcher.features;
}

static void pack_tile(sketch_scorer *self, size_t first)
{
    float *scratch = own_scratch(self);
    lam_sketch_size sizes[LAM_TILE_ROWS];
    size_t places[LAM_TILE_ROWS], steps = self->codebook.steps;
    lam_sketch_tile tile = {0};
    for (size_t place = first; place < first + LAM_TILE_ROWS && place < self->patches->places;
         place++) {
        self->biases[place] = INFINITY;
        places[tile.count] = place;
        tile.sketches[tile.count] = sketch_in(self, scratch, tile.count);
        tile.sizes[tile.count] = &sizes[tile.count];
        tile.vectors[tile.count] = lam_patches_vector(self->patches, place);
        tile.count += tile.vectors[tile.count] != NULL;
    }
    lam_sketch(&self->sketcher, &tile, self->longest, scratch);
    for (size_t i = 0; i < tile.count; i++) {
        size_t lane = places[i] % LAM_PATCH_UNITS;
        int32_t *pairs = self->packed + (places[i] - lane) * steps + lane;
        for (size_t step = 0; step < steps; step++)
            memcpy(pairs + step * LAM_PATCH_UNITS, tile.sketches[i] + 2 * step, sizeof *pairs);
        self->biases[places[i]] =
            lam_measures_squares(self->patches->distance) ? sizes[i].square / 2 : 0;
    }
}

static bool set_units(lam_scorer *scorer)
{
    sketch_scorer *self = (sketch_scorer *)scorer;
    const lam_patches *patches = self->patches;
    float longest = 0;
#pragma omp parallel for num_threads(patches->threads) reduction(max : longest)
    for (size_t place = 0; place < patches->places; place++) {
        const float *vector = lam_patches_vector(patches, place);
        float length = vector ? lam_sketch_length(&self->sketcher, vector, own_scratch(self)) : 0;
        longest = LAM_MAX(longest, length);
    }
    if (isinf(longest))
        return false;
    self->longest = longest;
    self->has_excesses = false;
#pragma omp parallel for num_threads(patches->threads)
    for (size_t first = 0; first < patches->places; first += LAM_TILE_ROWS)
        pack_tile(self, first);
    return true;
}

static const lam_segment *codebook(lam_scorer *scorer)
{
    return &((sketch_scorer *)scorer)->codebook;
}

static void pack_excesses(sketch_scorer *self)
{
    const lam_patches *patches = self->patches;
    pthread_mutex_lock(&self->lock);
    for (size_t place = 0; !self->has_excesses && place < patches->places; place++) {
        const float *vector = lam_patches_vector(patches, place);
        float *target = self->excesses.values + lam_patches_offset(patches, place);
        for (size_t i = 0; vector && i < patches->features; i++) {
            float centered = vector[i] - self->sketcher.center[i];
            target[i * LAM_PATCH_UNITS] =
                patches->distance == LAM_MANHATTAN ? fabsf(centered) : centered * centered / 2;
        }
    }
    self->has_excesses = true;
    pthread_mutex_unlock(&self->lock);
}

/* Returns whether the sketch has gaps. */
static bool attach(const sketch_scorer *self, const int16_t *sketch, const uint32_t *gaps,
                   lam_sketch_size size, lam_query *query)
{
    if (isnan(size.square))
        return false;
    query->operand = (lam_operand){.values = sketch, .gap_count = size.gap_count, .gaps = gaps};
    query->known = self->sketcher.features - size.gap_count;
    lam_sketch_bound(&self->sketcher, size, self->longest, query);
    return size.gap_count > 0;
}

static void load_full(lam_scorer *scorer, lam_query *const *queries, size_t count, float *scratch)
{
    sketch_scorer *self = (sketch_scorer *)scorer;
    const float scale = lam_measures_squares(self->patches->distance) ? 0 : self->longest;
    bool has_gaps = false;
    for (size_t first = 0; first < count; first += LAM_TILE_ROWS) {
        lam_sketch_size sizes[LAM_TILE_ROWS];
        lam_sketch_tile tile;
        tile.count = (uint32_t)LAM_MIN(LAM_TILE_ROWS, count - first);
        for (size_t i = 0; i < tile.count; i++) {
            tile.vectors[i] = queries[first + i]->row;
            tile.sketches[i] = sketch_in(self, scratch, first + i);
            tile.gaps[i] = gaps_in(self, scratch, count, first + i);
            tile.sizes[i] = &sizes[i];
        }
        lam_sketch(&self->sketcher, &tile, scale, scratch);
        for (size_t i = 0; i < tile.count; i++)
            has_gaps |= attach(self, tile.sketches[i], tile.gaps[i], sizes[i], queries[first + i]);
    }
    if (has_gaps)
        pack_excesses(self);
}

static lam_shortlisting shortlisting(const lam_scorer *scorer, float caution)
{
    const sketch_scorer *self = (const sketch_scorer *)scorer;
    return lam_sketch_shortlisting(&self->sketcher, self->codebook, self->patches->units,
                                   self->longest, caution);
}

static void keep_sketches(sketch_scorer *self, lam_query *const *queries, size_t count,
                          float *scratch)
{
    lam_sketch_tile tile = {0};
    for (size_t i = 0; i < count; i++) {
        uint64_t index = queries[i]->index;
        if (self->kept_sizes[index].square == 0) {
            tile.vectors[tile.count] = queries[i]->row;
            tile.sketches[tile.count] = self->kept_sketches + index * LAM_PROJECTED_COMPONENTS;
            tile.gaps[tile.count] = gaps_in(self, scratch, count, 0);
            tile.sizes[tile.count++] = &self->kept_sizes[index];
        }
        if (tile.count == LAM_TILE_ROWS || (tile.count > 0 && i + 1 == count)) {
            lam_sketch(&self->sketcher, &tile, 0, scratch);
            tile.count = 0;
        }
    }
}

static void load_projected(lam_scorer *scorer, lam_query *const *queries, size_t count,
                           float *scratch)
{
    enum { REST = LAM_PROJECTED_COMPONENTS - 1 };
    sketch_scorer *self = (sketch_scorer *)scorer;
    bool has_gaps = false;
    keep_sketches(self, queries, count, scratch);
    for (size_t i = 0; i < count; i++) {
        lam_query *query = queries[i];
        lam_sketch_size size = self->kept_sizes[query->index];
        int16_t *sketch = sketch_in(self, scratch, i);
        uint32_t *gaps = gaps_in(self, scratch, count, i);
        memcpy(sketch, self->kept_sketches + query->index * LAM_PROJECTED_COMPONENTS,
               LAM_PROJECTED_COMPONENTS * sizeof *sketch);
        /* The last component allows for rests that point the very same way. */
        sketch[REST] = (int16_t)(query->caution * (float)sketch[REST]);
        if (size.gap_count > 0)
            self->sketcher.kernels->find_gaps(query->row, self->sketcher.features, gaps);
        has_gaps |= attach(self, sketch, gaps, size, query);
    }
    if (has_gaps)
        pack_excesses(self);
}

static void forget_rows(lam_scorer *scorer)
{
    sketch_scorer *self = (sketch_scorer *)scorer;
    memset(self->kept_sizes, 0, self->most_rows * sizeof *self->kept_sizes);
}

const lam_scoring lam_sketched_scoring = {.name = "int16",
                                          .suits = sketches_suit,
                                          .cost = sketch_cost,
                                          .create = create_full,
                                          .destroy = destroy,
                                          .set_units = set_units,
                                          .codebook = codebook,
                                          .load_rows = load_full,
                                          .shortlisting = shortlisting};

const lam_scoring lam_projected_scoring = {.name = "projected",
                                           .keeps_rows = true,
                                           .suits = projections_suit,
                                           .cost = projection_cost,
                                           .create = create_projected,
                                           .destroy = destroy,
                                           .set_units = set_units,
                                           .codebook = codebook,
                                           .load_rows = load_projected,
                                           .forget_rows = forget_rows};
