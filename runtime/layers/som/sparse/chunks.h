/* Sparse rows on a device, cut into chunks that fit its bindings and its memory. Each chunk has a
 * slot of its own where there is room, and those that are left over take turns in the last two. */
#ifndef LAM_LAYERS_SOM_SPARSE_CHUNKS_H
#define LAM_LAYERS_SOM_SPARSE_CHUNKS_H

#include "layers/som/engine.h"

/* As the blocks of shaders/som/sparse/passes.yaml. */
typedef struct lam_sparse_slot {
    lam_buffer *starts, *indices, *values, *weights, *matches;
    uint64_t first_row, entries;
    uint32_t rows; /* 0 while it holds no chunk */
} lam_sparse_slot;

typedef struct lam_sparse_chunks {
    lam_gpu *gpu;
    lam_batch rows;
    uint64_t *firsts; /* each chunk's first row, and then the number of rows */
    size_t count, slot_count;
    lam_sparse_slot *slots;
    uint32_t *starts; /* room for those of one chunk */
} lam_sparse_chunks;

/* The caller sets `gpu` and `rows`, and releases the chunks whether or not this succeeds. Rows that
 * are not `repeated` only pass through. */
bool lam_sparse_chunks_create(lam_sparse_chunks *chunks, bool are_repeated, lam_error *err);
void lam_sparse_chunks_release(lam_sparse_chunks *chunks);

/* Uploads a chunk, unless it is there. */
const lam_sparse_slot *lam_sparse_chunk_load(lam_sparse_chunks *chunks, size_t chunk);

#endif
