/* The seam between a map's training loop and where its arithmetic runs.
 *
 * A batch epoch has three parts: `sum` searches the rows, chunk by chunk, and fills SomSums; the
 * loop adds the sums of other processes, if there are any; `smooth` turns them into new weights. */
#ifndef LAM_LAYERS_SOM_ENGINE_H
#define LAM_LAYERS_SOM_ENGINE_H

#include "data/table/batch.h"
#include "layers/block.h"
#include "layers/samples.h"
#include "layers/som/neighborhood.h"

/* With d = x - w over a row's known features, and m = features / known features:
 * euclidean is sqrt(m sum d^2), manhattan m sum |d|, chebyshev max |d|, and cosine is
 * 1 - x.w / (|x| |w|), or 1 where either length is zero. */
typedef enum lam_distance { LAM_EUCLIDEAN, LAM_COSINE, LAM_MANHATTAN, LAM_CHEBYSHEV } lam_distance;

/* How much farther than the true winners those of an approximate search may be, on average. */
#define LAM_TOLERANCE 1e-4

/* A row with its last winner, in an order that only the engine need understand. */
typedef struct lam_sorted_row {
    uint32_t row, unit;
} lam_sorted_row;

/* Everything that a pointer here reaches must outlive the engine. */
typedef struct lam_engine_desc {
    lam_grid grid;
    lam_distance distance;
    lam_block *codebook; /* SomCodebook; the caller may rewrite it between calls */
    lam_block *sums;     /* SomSums; only batch training needs it */
    bool learns;         /* in batches or online */
    /* Weights per feature are part of the scaling, so an engine never sees them. */
    lam_batch rows;
    /* Instead of `rows`: those that `som` makes of these samples, in order. They are made a chunk
     * at a time, by the whitening as it was fitted before, and cannot be learned from online. */
    lam_samples *samples;
    const float *sample_weights; /* each is that of all the sample's rows; or NULL */
    const struct lam_som *som;
    lam_batch typical_rows; /* a few hundred of them on the host, read only during creation */
    uint64_t chunk_bytes;   /* about the most that such a chunk takes; 0 for the default */

    bool allow_half; /* `precision: auto`: the search of `sum` may be approximate */
    /* The rows on which `sum` takes the topographic error and audits its search; ascending. */
    const uint64_t *sample;
    uint32_t sample_count;
    /* An approximate search is quicker if it starts from the order in which the last one left the
     * rows. Its winners then depend on that, so the caller must keep it in its checkpoints. */
    bool may_keep_order;
    const lam_sorted_row *order; /* optional: from `read_order`; read only during creation */
} lam_engine_desc;

/* A row's two nearest units, by direct distance; ties go to the lowest. `second` is LAM_NO_UNIT on
 * a map of one unit, and both are for a row with no value. */
typedef struct lam_winner {
    uint32_t unit, second;
    float distance;
} lam_winner;

/* A way of searching that did not pay is left out for a while. */
typedef struct lam_backoff {
    uint32_t pause, patience; /* epochs to go without it, now and as it last failed */
} lam_backoff;

/* What the audit has taught an approximate search; all zero at first. Winners depend on it, so a
 * checkpoint must keep it. */
typedef struct lam_steering {
    int32_t reach; /* how widely to search around the nearest probe, in steps */
    lam_backoff probes;
    bool is_single; /* half precision was too coarse, and the probes go on without it */
} lam_steering;

/* What an epoch saw, of the weights that it started with. */
typedef struct lam_epoch {
    double distance;    /* summed over the rows, each by its weight */
    double rows;        /* the weight of those that had a winner */
    lam_winner *sample; /* the caller's, `sample_count` long; exact */
    /* Half precision missed its bound, so the engine searched again exactly, as it will from now
     * on. Keep allow_half off when the run is resumed. */
    bool gave_up_half;
    lam_steering steering; /* the caller gives the last epoch's, and gets the next one's */
    bool has_order;        /* from which the next epoch starts */
} lam_epoch;

typedef struct lam_engine lam_engine;

typedef struct lam_engine_ops {
    /* Part one. Reports on this engine's rows. With `then_smooth`, part three follows at once,
     * and keeps a device busy while the host reads the report. */
    bool (*sum)(lam_engine *engine, const lam_neighborhood *then_smooth, lam_epoch *epoch,
                lam_error *err);
    /* Part three, from SomSums as it then stands. A device starts it and does not wait. */
    bool (*smooth)(lam_engine *engine, const lam_neighborhood *neighborhood, lam_error *err);
    /* Online training: for each row of `order` in turn, w += rates[i] h (x - w). */
    bool (*train_online)(lam_engine *engine, const uint32_t *order, const float *rates,
                         uint32_t count, const lam_neighborhood *neighborhood, lam_error *err);
    /* The exact winners of all the rows. */
    bool (*search)(lam_engine *engine, lam_winner *winners, lam_error *err);
    /* One for each row, after an epoch that has an order. */
    bool (*read_order)(lam_engine *engine, lam_sorted_row *order, lam_error *err);
    /* Names the search that `sum` runs, for metrics.json. */
    const char *(*kernel)(const lam_engine *engine);
    void (*destroy)(lam_engine *engine);
} lam_engine_ops;

struct lam_engine {
    const lam_engine_ops *ops;
};

/* For engines: where the rows come from samples, describes them in `rows`, which has no values,
 * and tells how many make a chunk. Otherwise that is all of them. */
bool lam_engine_describe_rows(lam_engine_desc *desc, lam_error *err);
uint64_t lam_engine_chunk_rows(const lam_engine_desc *desc);

static inline bool lam_engine_is_weighted(const lam_engine_desc *desc)
{
    return desc->sums && (desc->rows.weights || desc->sample_weights);
}

/* What lam_engine_weights() needs for `count` rows, to free(). */
float *lam_engine_weights_room(const lam_engine_desc *desc, uint64_t count, lam_error *err);
/* Those of some rows, or NULL where there are none. */
const float *lam_engine_weights(const lam_engine_desc *desc, uint64_t first, uint64_t count,
                                float *room);

/* The first needs the blocks on a device, the second on the host. */
bool lam_vulkan_engine_create(const lam_engine_desc *desc, lam_engine **engine, lam_error *err);
bool lam_native_engine_create(const lam_engine_desc *desc, lam_engine **engine, lam_error *err);

#endif
