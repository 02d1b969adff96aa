#include "data/formats/arrow/frame.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

#include "base/memory.h"
#include "data/io/paths.h"
#include "data/table/table.h"

static bool check_call(struct ArrowArrayStream *stream, int status, lam_error *err)
{
    if (status == 0)
        return true;
    const char *reason = stream->get_last_error(stream);
    return lam_fail_in(err, status == ENOMEM ? LAM_E_MEMORY : LAM_E_INPUT, LAM_FRAME_PATH,
                       "the Arrow stream failed: %.1000s; check what it reads from",
                       reason ? reason : strerror(status));
}

static bool drain(struct ArrowArrayStream *stream, lam_frame *frame, lam_error *err)
{
    struct ArrowSchema schema = {0};
    if (!check_call(stream, stream->get_schema(stream, &schema), err))
        return false;
    frame->schema = schema;
    for (;;) {
        struct ArrowArray batch = {0};
        if (!lam_reserve(&frame->batches, &frame->batch_capacity, frame->batch_count + 1,
                         sizeof batch, err) ||
            !check_call(stream, stream->get_next(stream, &batch), err))
            return false;
        if (!batch.release)
            return true;
        if (batch.length <= 0) {
            batch.release(&batch);
            continue;
        }
        frame->batches[frame->batch_count++] = batch;
        frame->rows += (uint64_t)batch.length;
        if (frame->rows > LAM_MAX_ROWS)
            return lam_fail_in(err, LAM_E_LIMIT, LAM_FRAME_PATH,
                               "the Arrow stream has more than %" PRIu64 " rows; sample it",
                               LAM_MAX_ROWS);
    }
}

bool lam_frame_create(struct ArrowArrayStream *stream, lam_frame **frame, lam_error *err)
{
    *frame = NULL;
    if (!stream || !stream->release)
        return lam_fail(err, LAM_E_INPUT,
                        "the Arrow stream has been read or released; ask its source for a new one");
    *frame = lam_alloc(1, sizeof **frame, err);
    const bool ok = *frame && drain(stream, *frame, err);
    stream->release(stream);
    if (!ok)
        lam_frame_destroy(frame);
    return ok;
}

void lam_frame_destroy(lam_frame **frame)
{
    lam_frame *old = *frame;
    if (!old)
        return;
    for (size_t i = 0; i < old->batch_count; i++)
        old->batches[i].release(&old->batches[i]);
    if (old->schema.release)
        old->schema.release(&old->schema);
    free(old->batches);
    free(old);
    *frame = NULL;
}
