/* What the two engines share. */
#include "layers/som/engine.h"

#include <inttypes.h>

#include "base/memory.h"
#include "layers/som/rows/rows.h"

/* Beside its values, a row of a chunk has about this much in winners and places in an order. */
enum { DEFAULT_CHUNK_BYTES = 256 << 20, ROW_OVERHEAD = 64 };

bool lam_engine_describe_rows(lam_engine_desc *desc, lam_error *err)
{
    const lam_samples *samples = desc->samples;
    if (!samples)
        return true;
    const lam_layer *layer = &desc->som->layer;
    uint64_t per_sample = lam_som_rows_in(desc->som, samples->shape);
    /* Hits are counted in 32 bits, and one unit might win every row. */
    if (desc->sums && samples->count > UINT32_MAX / per_sample)
        return lam_fail_at(err, LAM_E_LIMIT, lam_node_place(layer->keys),
                           "%" PRIu64 " samples of %" PRIu64 " rows each are more than the %" PRIu32
                           " rows that a map can count; use fewer samples%s",
                           samples->count, per_sample, UINT32_MAX,
                           layer->window.size ? " or a longer `stride`" : "");
    desc->rows = (lam_batch){.count = samples->count * per_sample,
                             .features = desc->som->features,
                             .has_missing = samples->has_missing};
    return true;
}

uint64_t lam_engine_chunk_rows(const lam_engine_desc *desc)
{
    uint64_t rows = desc->rows.count;
    uint64_t bytes = desc->chunk_bytes ? desc->chunk_bytes : DEFAULT_CHUNK_BYTES;
    if (desc->samples)
        rows = LAM_MIN(rows, bytes / (desc->rows.features * sizeof(float) + ROW_OVERHEAD));
    return LAM_MAX(rows, 1);
}

float *lam_engine_weights_room(const lam_engine_desc *desc, uint64_t count, lam_error *err)
{
    return lam_alloc(desc->sample_weights ? count : 0, sizeof(float), err);
}

const float *lam_engine_weights(const lam_engine_desc *desc, uint64_t first, uint64_t count,
                                float *room)
{
    if (!desc->sample_weights)
        return desc->rows.weights ? desc->rows.weights + first : NULL;
    const uint64_t per_sample = desc->rows.count / desc->samples->count;
    for (uint64_t i = 0; i < count; i++)
        room[i] = desc->sample_weights[(first + i) / per_sample];
    return room;
}
