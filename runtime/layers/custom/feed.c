#include "layers/custom/feed.h"

#include <string.h>

#include "base/memory.h"

bool lam_feed_open(lam_feed *feed, const lam_stack *stack, lam_rows rows, lam_error *err)
{
    *feed = (lam_feed){.stack = stack, .rows = rows};
    feed->order = lam_alloc(rows.count, sizeof *feed->order, err);
    if (!feed->order)
        return false;
    const lam_gpu_info *info = lam_gpu_describe(stack->gpu);
    const lam_buffer_desc values = {"the data", CustomWords_SIZE(rows.count * rows.features)};
    const lam_buffer_desc order = {"the order of the rows", CustomOrder_SIZE(rows.count)};
    const uint64_t room = info->memory_bytes - lam_gpu_memory_use(stack->gpu).used;
    if (values.bytes > info->binding_bytes || values.bytes + order.bytes > room / 4 * 3) {
        feed->batch = lam_alloc(lam_buffer_size(stack->layers[0]->input), 1, err);
        return feed->batch != NULL;
    }
    if (!lam_buffer_create(stack->gpu, &values, &feed->device_rows, err) ||
        !lam_buffer_create(stack->gpu, &order, &feed->device_order, err))
        return false;
    lam_upload(stack->gpu, (lam_slice){.buffer = feed->device_rows}, rows.values);
    return true;
}

void lam_feed_close(lam_feed *feed)
{
    lam_buffer_destroy(&feed->device_rows);
    lam_buffer_destroy(&feed->device_order);
    free(feed->order);
    free(feed->batch);
    *feed = (lam_feed){0};
}

void lam_feed_arrange(lam_feed *feed, lam_random *shuffler)
{
    for (uint32_t row = 0; row < feed->rows.count; row++)
        feed->order[row] = row;
    if (shuffler)
        lam_random_shuffle(shuffler, feed->order, feed->rows.count);
    if (feed->device_order)
        lam_upload(feed->stack->gpu, (lam_slice){.buffer = feed->device_order}, feed->order);
}

void lam_feed_batch(lam_feed *feed, uint32_t first, uint32_t count)
{
    const lam_stack *stack = feed->stack;
    const size_t features = feed->rows.features;
    const lam_slice input = {stack->layers[0]->input, 0, count * features * sizeof(float)};
    if (!feed->device_rows) {
        for (size_t i = 0; i < count; i++)
            memcpy(feed->batch + i * features,
                   feed->rows.values + feed->order[first + i] * features, features * sizeof(float));
        lam_upload(stack->gpu, input, feed->batch);
        return;
    }
    const CustomParams params = {
        .count = count * feed->rows.features, .first = first, .features = feed->rows.features};
    lam_dispatch(stack->gpu, stack->gather_rows,
                 &(lam_dispatch_desc){
                     .reads = {{.buffer = feed->device_rows}, {.buffer = feed->device_order}},
                     .writes = {input},
                     .params = &params,
                     .items = params.count,
                     .bytes = 2.0 * (double)input.bytes});
}
