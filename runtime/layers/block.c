#include "layers/block.h"

#include <assert.h>
#include <string.h>

#include "base/memory.h"

#define LARGEST_READ (8 * LAM_MIB)

const char *const lam_role_names[] = {"parameter", "state", "scratch", NULL};

bool lam_block_read(const lam_block *block, uint64_t offset, uint64_t size, void *bytes,
                    lam_error *err)
{
    assert(offset <= block->bytes && size <= block->bytes - offset);
    if (size == 0)
        return true;
    if (!block->buffer) {
        memcpy(bytes, (const char *)block->host + offset, size);
        return true;
    }
    lam_download(block->gpu, bytes, (lam_slice){block->buffer, offset, size});
    return lam_gpu_finish(block->gpu, err);
}

bool lam_block_write(lam_block *block, uint64_t offset, uint64_t size, const void *bytes,
                     lam_error *err)
{
    assert(offset <= block->bytes && size <= block->bytes - offset);
    if (size == 0)
        return true;
    if (!block->buffer) {
        memcpy((char *)block->host + offset, bytes, size);
        return true;
    }
    lam_upload(block->gpu, (lam_slice){block->buffer, offset, size}, bytes);
    return lam_gpu_report(block->gpu, err);
}

uint64_t lam_scalar_count(const lg_view *view)
{
    uint64_t count = 1;
    for (uint32_t axis = 0; axis < view->rank; axis++)
        count *= view->shape[axis];
    return count;
}

/* The bytes from the first scalar to the end of the last. */
static uint64_t view_span(const lg_view *view)
{
    if (lam_scalar_count(view) == 0)
        return 0;
    uint64_t span = lg_scalar_size(view->scalar);
    for (uint32_t axis = 0; axis < view->rank; axis++)
        span += (view->shape[axis] - 1) * view->stride[axis];
    return span;
}

bool lam_block_view(const lam_block *block, const char *path, lg_view *view)
{
    if (!lg_block_view(block->layout, path, view))
        return false;
    if (view->rank > 0 && view->shape[0] == 0)
        view->shape[0] = block->elements;
    /* An index into a runtime array is past what the schema can check. */
    return view_span(view) == 0 ||
           (view->offset < block->bytes && view_span(view) <= block->bytes - view->offset);
}

/* A view as runs of adjacent bytes: its innermost dense axes make one run. */
typedef struct runs {
    const lg_view *view;
    uint32_t outer_rank;
    uint64_t bytes, count;
} runs;

static runs find_runs(const lg_view *view)
{
    runs found = {view, view->rank, lg_scalar_size(view->scalar), 1};
    while (found.outer_rank > 0 && view->stride[found.outer_rank - 1] == found.bytes)
        found.bytes *= view->shape[--found.outer_rank];
    for (uint32_t axis = 0; axis < found.outer_rank; axis++)
        found.count *= view->shape[axis];
    return found;
}

/* From the view's first scalar. */
static uint64_t run_offset(const runs *all, uint64_t index)
{
    uint64_t offset = 0;
    for (uint32_t axis = all->outer_rank; axis-- > 0;) {
        offset += index % all->view->shape[axis] * all->view->stride[axis];
        index /= all->view->shape[axis];
    }
    return offset;
}

static bool find_field(const lam_block *block, const char *path, lg_view *view, lam_error *err)
{
    return lam_block_view(block, path, view) ||
           lam_fail(err, LAM_E_INPUT, "%s has no field '%s'; `lamina inspect` lists the fields",
                    lg_block_name(block->layout), path);
}

/* The bytes that a view spans: in place on the host, else a copy that is also left in *copy. */
static char *open_span(const lam_block *block, const lg_view *view, char **copy, lam_error *err)
{
    if (!block->buffer)
        return (char *)block->host + view->offset;
    *copy = lam_alloc(view_span(view), 1, err);
    return *copy && lam_block_read(block, view->offset, view_span(view), *copy, err) ? *copy : NULL;
}

bool lam_block_gather(const lam_block *block, const lg_view *view, void *values, lam_error *err)
{
    const runs all = find_runs(view);
    if (all.count <= 1)
        return view_span(view) == 0 || lam_block_read(block, view->offset, all.bytes, values, err);
    char *copy = NULL;
    const char *span = open_span(block, view, &copy, err);
    const bool ok = span != NULL;
    for (uint64_t i = 0; ok && i < all.count; i++)
        memcpy((char *)values + i * all.bytes, span + run_offset(&all, i), all.bytes);
    free(copy);
    return ok;
}

bool lam_block_get(const lam_block *block, const char *path, void *values, lam_error *err)
{
    lg_view view;
    return find_field(block, path, &view, err) && lam_block_gather(block, &view, values, err);
}

bool lam_block_put(lam_block *block, const char *path, const void *values, lam_error *err)
{
    lg_view view;
    return find_field(block, path, &view, err) && lam_block_scatter(block, &view, values, err);
}

bool lam_block_scatter(lam_block *block, const lg_view *view, const void *values, lam_error *err)
{
    const runs all = find_runs(view);
    if (all.count <= 1)
        return view_span(view) == 0 || lam_block_write(block, view->offset, all.bytes, values, err);
    char *copy = NULL;
    char *span = open_span(block, view, &copy, err);
    bool ok = span != NULL;
    for (uint64_t i = 0; ok && i < all.count; i++)
        memcpy(span + run_offset(&all, i), (const char *)values + i * all.bytes, all.bytes);
    if (ok && copy)
        ok = lam_block_write(block, view->offset, view_span(view), copy, err);
    free(copy);
    return ok;
}

static bool read_piece(const lam_block *block, const lg_view *view, float *values, lam_error *err)
{
    if (view->scalar == LG_FLOAT32)
        return lam_block_gather(block, view, values, err);
    size_t size = lg_scalar_size(view->scalar);
    uint64_t count = lam_scalar_count(view);
    char *stored = lam_alloc(count, size, err);
    bool ok = stored && lam_block_gather(block, view, stored, err);
    for (uint64_t i = 0; ok && i < count; i++)
        values[i] = (float)lg_scalar_load(view->scalar, stored + i * size);
    free(stored);
    return ok;
}

bool lam_block_read_floats(const lam_block *block, const lg_view *view, float *values,
                           lam_error *err)
{
    if (view->rank < 2 || view->shape[0] * view->stride[0] <= LARGEST_READ)
        return read_piece(block, view, values, err);
    /* A few numbers may be strewn over a huge block, so it is read a band at a time. */
    uint64_t band = LAM_MAX(LARGEST_READ / view->stride[0], 1);
    lg_view piece = *view;
    for (uint64_t first = 0; first < view->shape[0]; first += band) {
        piece.offset = view->offset + first * view->stride[0];
        piece.shape[0] = LAM_MIN(band, view->shape[0] - first);
        if (!read_piece(block, &piece, values, err))
            return false;
        values += lam_scalar_count(&piece);
    }
    return true;
}
