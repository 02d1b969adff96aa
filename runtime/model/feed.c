#include "model/feed.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "shaders/model/feed.h"

/* Outputs are kept if they take no more than this, or than the rows. It goes by size alone, since
 * outputs that are made anew for each batch may round differently. */
#define MAX_KEPT_BYTES (2048 * LAM_MIB)
/* Of one fetch, for a trainer that has no batch of its own. */
#define FETCH_BYTES (32 * LAM_MIB)

static uint64_t bytes_of(lam_batch batch)
{
    return batch.count * batch.features * sizeof(float);
}

/* The rows as the layer takes them, but with no values yet. */
static lam_batch blank_samples(const lam_feed *feed)
{
    lam_batch samples = feed->desc.rows;
    samples.features = (uint32_t)lam_shape_size(feed->samples.shape);
    samples.has_missing = feed->samples.has_missing;
    samples.values = NULL;
    return samples;
}

static bool fits_on_device(lam_gpu *gpu, lam_batch batch)
{
    if (!gpu)
        return false;
    const lam_gpu_info *info = lam_gpu_describe(gpu);
    const uint64_t room = info->memory_bytes - lam_gpu_memory_use(gpu).used;
    return bytes_of(batch) <= info->binding_bytes &&
           bytes_of(batch) + FeedOrder_SIZE(batch.count) <= room / 2;
}

/* Storing. */

static bool store_outputs_on_host(lam_feed *feed, lam_error *err)
{
    lam_batch outputs = blank_samples(feed);
    const uint64_t memory = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
    const lam_layer *layer = feed->desc.model->layers[feed->desc.layer];
    if (bytes_of(outputs) > memory / 4 * 3)
        return lam_fail_at(err, LAM_E_LIMIT, lam_node_place(layer->keys),
                           "'%s' needs all its rows at once, and the layers before it make %" PRIu64
                           " MiB of them; put a `pool` before it, or use fewer rows",
                           layer->name, bytes_of(outputs) / LAM_MIB);
    outputs.values = feed->host_outputs =
        lam_alloc(outputs.count, outputs.features * sizeof(float), err);
    if (!outputs.values ||
        !lam_pipeline_map(feed->pipeline, feed->desc.rows, feed->host_outputs, err))
        return false;
    lam_buffer_destroy(&feed->stored.buffer);
    feed->stored = outputs;
    feed->stores_outputs = true;
    return true;
}

static bool store_outputs_on_device(lam_feed *feed, lam_error *err)
{
    lam_pipeline *pipeline = feed->pipeline;
    const lam_batch rows = feed->desc.rows;
    feed->stored = blank_samples(feed);
    feed->stores_outputs = true;
    if (!lam_buffer_reserve(pipeline->gpu, &(lam_buffer_desc){"the data", bytes_of(feed->stored)},
                            &feed->stored.buffer, err))
        return false;
    for (uint64_t first = 0; first < rows.count; first += pipeline->capacity) {
        const uint64_t count = LAM_MIN(rows.count - first, pipeline->capacity);
        lam_batch outputs;
        if (!lam_pipeline_run(pipeline, lam_batch_part(rows, first, count), &outputs, err))
            return false;
        const lam_slice place = {feed->stored.buffer, first * outputs.features * sizeof(float),
                                 bytes_of(outputs)};
        lam_copy(pipeline->gpu, place, (lam_slice){.buffer = outputs.buffer});
    }
    return lam_pipeline_finish(pipeline, err);
}

static bool store(lam_feed *feed, lam_error *err)
{
    lam_gpu *gpu = feed->desc.model->gpu;
    const lam_batch outputs = blank_samples(feed);
    if (feed->pipeline && bytes_of(outputs) <= LAM_MAX(bytes_of(feed->stored), MAX_KEPT_BYTES))
        return fits_on_device(gpu, outputs) ? store_outputs_on_device(feed, err)
                                            : store_outputs_on_host(feed, err);
    if (!fits_on_device(gpu, feed->stored))
        return true;
    if (!lam_buffer_reserve(gpu, &(lam_buffer_desc){"the data", bytes_of(feed->stored)},
                            &feed->stored.buffer, err))
        return false;
    lam_upload(gpu, (lam_slice){.buffer = feed->stored.buffer}, feed->stored.values);
    return true;
}

static bool load_gather(lam_feed *feed, lam_error *err)
{
    lg_schema *schema = NULL;
    const bool ok = lam_schema_load("model/feed.yaml", NULL, &schema, err) &&
                    lam_kernel_load(feed->desc.model->gpu,
                                    &(lam_kernel_desc){.shader = "model/gather_rows.comp",
                                                       .schemas = {schema},
                                                       .reads = {"FeedRows", "FeedOrder"},
                                                       .writes = {"FeedBatch"},
                                                       .params = "FeedParams"},
                                    &feed->gather, err);
    lg_schema_destroy(&schema);
    return ok;
}

static bool fetch_samples(lam_samples *samples, uint64_t first, uint32_t count, lam_batch *batch,
                          lam_error *err)
{
    return lam_feed_fetch((lam_feed *)samples, first, count, batch, err);
}

bool lam_feed_open(lam_feed *feed, const lam_feed_desc *desc, lam_error *err)
{
    lam_model *model = desc->model;
    const lam_batch rows = desc->rows;
    *feed = (lam_feed){.samples = {.count = rows.count,
                                   .shape = model->layers[desc->layer]->input,
                                   .has_missing = rows.has_missing && desc->layer == 0,
                                   .fetch = fetch_samples},
                       .desc = *desc,
                       .stored = rows};
    const lam_pipeline_desc before = {
        .model = model, .end = desc->layer, .samples = rows.count, .has_missing = rows.has_missing};
    if (!lam_model_check_missing(model, rows.has_missing, err) ||
        (desc->is_repeated && !lam_model_attach(model, err)) ||
        (desc->layer > 0 && !lam_pipeline_create(&before, &feed->pipeline, err)) ||
        (desc->is_repeated && !store(feed, err)))
        return false;
    uint64_t bytes = FETCH_BYTES;
    if (model->gpu)
        bytes = LAM_MIN(bytes, lam_gpu_describe(model->gpu)->binding_bytes);
    const uint64_t fitting = LAM_MAX(bytes / (feed->stored.features * sizeof(float)), 1);
    feed->samples.capacity = feed->pipeline && !feed->stores_outputs
                                 ? feed->pipeline->capacity
                                 : (uint32_t)LAM_MIN(fitting, LAM_MAX(rows.count, 1));
    return true;
}

void lam_feed_close(lam_feed *feed)
{
    lam_pipeline_destroy(&feed->pipeline);
    lam_buffer_destroy(&feed->stored.buffer);
    lam_buffer_destroy(&feed->device_order);
    lam_buffer_destroy(&feed->gathered);
    lam_buffer_destroy(&feed->joined);
    free(feed->host_outputs);
    free(feed->host_batch);
    *feed = (lam_feed){0};
}

/* Fetching. */

bool lam_feed_arrange(lam_feed *feed, const uint32_t *order, uint64_t count, lam_error *err)
{
    lam_gpu *gpu = feed->desc.model->gpu;
    feed->order = order;
    if (!feed->stored.buffer)
        return true;
    if ((!feed->gather && !load_gather(feed, err)) ||
        !lam_buffer_reserve(gpu, &(lam_buffer_desc){"the order of the rows", FeedOrder_SIZE(count)},
                            &feed->device_order, err))
        return false;
    lam_upload(gpu, (lam_slice){feed->device_order, 0, FeedOrder_SIZE(count)}, order);
    return true;
}

static bool upload_rows(lam_feed *feed, uint64_t first, uint64_t count, lam_slice target,
                        lam_error *err)
{
    const size_t features = feed->stored.features;
    if (feed->order &&
        !lam_reserve(&feed->host_batch, &feed->host_capacity, count * features, sizeof(float), err))
        return false;
    for (size_t i = 0; feed->order && i < count; i++)
        memcpy(feed->host_batch + i * features,
               feed->stored.values + feed->order[first + i] * features, features * sizeof(float));
    lam_upload(feed->desc.model->gpu, target,
               feed->order ? feed->host_batch : feed->stored.values + first * features);
    return true;
}

/* Puts some of the stored rows where the layers work. */
static bool gather(lam_feed *feed, uint64_t first, uint32_t count, lam_batch *batch, lam_error *err)
{
    lam_gpu *gpu = feed->desc.model->gpu;
    const lam_batch stored = feed->stored;
    if (!gpu) {
        *batch = lam_batch_part(stored, first, count);
        return true;
    }
    *batch = (lam_batch){.count = count,
                         .features = stored.features,
                         .first = first,
                         .has_missing = stored.has_missing};
    if (!lam_buffer_reserve(gpu, &(lam_buffer_desc){"a batch", bytes_of(*batch)}, &feed->gathered,
                            err))
        return false;
    batch->buffer = feed->gathered;
    const lam_slice target = {batch->buffer, 0, bytes_of(*batch)};
    if (!stored.buffer)
        return upload_rows(feed, first, count, target, err);
    if (!feed->order) {
        lam_copy(gpu, target,
                 (lam_slice){stored.buffer, first * stored.features * sizeof(float), target.bytes});
        return true;
    }
    const FeedParams params = {
        .count = count * stored.features, .first = (uint32_t)first, .features = stored.features};
    lam_dispatch(
        gpu, feed->gather,
        &(lam_dispatch_desc){.reads = {{.buffer = stored.buffer}, {.buffer = feed->device_order}},
                             .writes = {target},
                             .params = &params,
                             .items = params.count,
                             .bytes = 2.0 * (double)target.bytes});
    return true;
}

/* A batch that is larger than the pipeline's goes through it in pieces. */
static bool fetch_in_pieces(lam_feed *feed, uint64_t first, uint32_t count, lam_batch *batch,
                            lam_error *err)
{
    lam_pipeline *pipeline = feed->pipeline;
    const uint32_t features = (uint32_t)lam_shape_size(pipeline->output);
    *batch = (lam_batch){.count = count, .features = features, .first = first};
    if (!lam_buffer_reserve(pipeline->gpu, &(lam_buffer_desc){"a batch", bytes_of(*batch)},
                            &feed->joined, err))
        return false;
    batch->buffer = feed->joined;
    for (uint64_t done = 0; done < count; done += pipeline->capacity) {
        lam_batch piece;
        if (!lam_feed_fetch(feed, first + done, (uint32_t)LAM_MIN(count - done, pipeline->capacity),
                            &piece, err))
            return false;
        lam_copy(pipeline->gpu,
                 (lam_slice){feed->joined, done * features * sizeof(float), bytes_of(piece)},
                 (lam_slice){.buffer = piece.buffer});
    }
    return true;
}

bool lam_feed_fetch(lam_feed *feed, uint64_t first, uint32_t count, lam_batch *batch,
                    lam_error *err)
{
    if (!feed->pipeline || feed->stores_outputs)
        return gather(feed, first, count, batch, err);
    if (count > feed->pipeline->capacity)
        return fetch_in_pieces(feed, first, count, batch, err);
    return gather(feed, first, count, batch, err) &&
           lam_pipeline_run(feed->pipeline, *batch, batch, err);
}

bool lam_feed_finish(lam_feed *feed, lam_error *err)
{
    return !feed->pipeline || feed->stores_outputs || lam_pipeline_finish(feed->pipeline, err);
}

/* On the host. */

bool lam_feed_pick(lam_feed *feed, const uint64_t *rows, uint64_t count, float *values,
                   lam_error *err)
{
    const bool is_ready = !feed->pipeline || feed->host_outputs;
    const lam_batch source = is_ready ? feed->stored : feed->desc.rows;
    const size_t features = source.features;
    float *picked = is_ready ? values : lam_alloc(count, features * sizeof(float), err);
    for (size_t i = 0; picked && i < count; i++)
        memmove(picked + i * features, lam_batch_row(&source, rows[i], picked + i * features),
                features * sizeof(float));
    if (is_ready)
        return true;
    const lam_batch inputs = {.count = count,
                              .features = source.features,
                              .values = picked,
                              .has_missing = source.has_missing};
    const bool ok = picked && lam_pipeline_map(feed->pipeline, inputs, values, err);
    free(picked);
    return ok;
}

bool lam_feed_all(lam_feed *feed, lam_batch *samples, lam_error *err)
{
    if (feed->pipeline && !feed->host_outputs && !store_outputs_on_host(feed, err))
        return false;
    *samples = feed->stored;
    samples->buffer = NULL;
    return true;
}
