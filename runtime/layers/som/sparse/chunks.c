#include "layers/som/sparse/chunks.h"

#include "base/memory.h"
#include "shaders/som/sparse/passes.h"

enum { MAX_CHUNK_ENTRIES = 1 << 24, MAX_CHUNK_ROWS = 1 << 18, SLOTS_TO_STREAM = 2 };

typedef struct chunk_size {
    uint64_t rows, entries;
} chunk_size;

static uint64_t slot_bytes(chunk_size size)
{
    return SparseStarts_SIZE(size.rows + 1) + SparseIndices_SIZE(size.entries) +
           SparseValues_SIZE(size.entries) + SparseWeights_SIZE(size.rows) +
           SparseMatches_SIZE(size.rows);
}

/* A chunk has at least one row. Sets *largest to what a slot needs. */
static bool cut_rows(lam_sparse_chunks *chunks, chunk_size most, chunk_size *largest,
                     lam_error *err)
{
    const lam_batch *rows = &chunks->rows;
    size_t capacity = 0;
    *largest = (chunk_size){1, 1};
    for (uint64_t first = 0, count = 1;; first += count, count = 1) {
        if (!lam_reserve(&chunks->firsts, &capacity, chunks->count + 1, sizeof first, err))
            return false;
        chunks->firsts[chunks->count] = first;
        if (first == rows->count)
            return true;
        while (count < LAM_MIN(most.rows, rows->count - first) &&
               lam_csr_entries(rows->sparse, first, count + 1) <= most.entries)
            count++;
        chunks->count++;
        largest->rows = LAM_MAX(largest->rows, count);
        largest->entries = LAM_MAX(largest->entries, lam_csr_entries(rows->sparse, first, count));
    }
}

static bool create_slot(lam_gpu *gpu, chunk_size size, lam_sparse_slot *slot, lam_error *err)
{
    const struct {
        lam_buffer **buffer;
        uint64_t bytes;
    } parts[] = {{&slot->starts, SparseStarts_SIZE(size.rows + 1)},
                 {&slot->indices, SparseIndices_SIZE(size.entries)},
                 {&slot->values, SparseValues_SIZE(size.entries)},
                 {&slot->weights, SparseWeights_SIZE(size.rows)},
                 {&slot->matches, SparseMatches_SIZE(size.rows)}};
    for (size_t i = 0; i < LAM_COUNT(parts); i++)
        if (!lam_buffer_create(gpu, &(lam_buffer_desc){"the sparse rows", parts[i].bytes},
                               parts[i].buffer, err))
            return false;
    return true;
}

bool lam_sparse_chunks_create(lam_sparse_chunks *chunks, bool are_repeated, lam_error *err)
{
    const lam_gpu_info *device = lam_gpu_describe(chunks->gpu);
    const uint64_t used = lam_gpu_memory_use(chunks->gpu).used;
    const uint64_t room = (device->memory_bytes - LAM_MIN(used, device->memory_bytes)) / 8 * 7;
    chunk_size most = {MAX_CHUNK_ROWS, MAX_CHUNK_ENTRIES}, largest;
    while (most.rows > 1 && (SparseValues_SIZE(most.entries) > device->binding_bytes ||
                             slot_bytes(most) * 2 * SLOTS_TO_STREAM > room))
        most = (chunk_size){most.rows / 2, most.entries / 2};
    if (!cut_rows(chunks, most, &largest, err))
        return false;
    const uint64_t wanted = are_repeated ? chunks->count : LAM_MIN(chunks->count, SLOTS_TO_STREAM);
    const size_t slots = LAM_MAX(LAM_MIN(wanted, room / slot_bytes(largest)), 1);
    chunks->starts = lam_alloc(largest.rows + 1, sizeof *chunks->starts, err);
    chunks->slots = chunks->starts ? lam_alloc(slots, sizeof *chunks->slots, err) : NULL;
    bool ok = chunks->slots != NULL;
    while (ok && chunks->slot_count < slots)
        ok = create_slot(chunks->gpu, largest, &chunks->slots[chunks->slot_count++], err);
    return ok;
}

void lam_sparse_chunks_release(lam_sparse_chunks *chunks)
{
    for (size_t i = 0; i < chunks->slot_count; i++) {
        lam_sparse_slot *slot = &chunks->slots[i];
        lam_buffer_destroy(&slot->starts);
        lam_buffer_destroy(&slot->indices);
        lam_buffer_destroy(&slot->values);
        lam_buffer_destroy(&slot->weights);
        lam_buffer_destroy(&slot->matches);
    }
    free(chunks->slots);
    free(chunks->firsts);
    free(chunks->starts);
    *chunks = (lam_sparse_chunks){0};
}

const lam_sparse_slot *lam_sparse_chunk_load(lam_sparse_chunks *chunks, size_t chunk)
{
    const size_t turning = LAM_MIN(chunks->slot_count, SLOTS_TO_STREAM);
    const size_t kept = chunks->slot_count - turning;
    lam_sparse_slot *slot = &chunks->slots[chunk < kept ? chunk : kept + (chunk - kept) % turning];
    const uint64_t first = chunks->firsts[chunk], count = chunks->firsts[chunk + 1] - first;
    if (slot->rows > 0 && slot->first_row == first)
        return slot;
    const lam_batch part = lam_batch_part(chunks->rows, first, count);
    const uint64_t start = part.sparse.starts[0];
    slot->first_row = first;
    slot->rows = (uint32_t)count;
    slot->entries = lam_csr_entries(part.sparse, 0, count);
    for (uint64_t row = 0; row <= count; row++)
        chunks->starts[row] = (uint32_t)(part.sparse.starts[row] - start);
    lam_gpu *gpu = chunks->gpu;
    lam_upload(gpu, (lam_slice){slot->starts, 0, SparseStarts_SIZE(count + 1)}, chunks->starts);
    if (part.weights)
        lam_upload(gpu, (lam_slice){slot->weights, 0, SparseWeights_SIZE(count)}, part.weights);
    if (slot->entries > 0) {
        lam_upload(gpu, (lam_slice){slot->indices, 0, SparseIndices_SIZE(slot->entries)},
                   part.sparse.indices + start);
        lam_upload(gpu, (lam_slice){slot->values, 0, SparseValues_SIZE(slot->entries)},
                   part.sparse.values + start);
    }
    return slot;
}
