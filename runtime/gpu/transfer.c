/* Fills, copies, uploads and downloads. */
#include "base/clock.h"
#include "base/memory.h"
#include "gpu/command.h"

enum { STAGING_ALIGNMENT = 64 }; /* a cache line, and a fast start for copy engines */

static uint64_t length_of(lam_access access)
{
    return access.end - access.begin;
}

void lam_fill(lam_gpu *gpu, lam_slice target, uint32_t word)
{
    lam_access access;
    if (!lam_slice_resolve(gpu, target, true, "a fill", &access))
        return;
    if (access.end == access.buffer->bytes)
        access.end = access.buffer->allocation.bytes; /* its padding completes the last word */
    if (access.begin % sizeof word || access.end % sizeof word) {
        lam_gpu_refuse(gpu, "a fill must cover whole words");
        return;
    }
    if (length_of(access) == 0)
        return;
    const lam_command command = {
        .name = "fill", .accesses = &access, .access_count = 1, .bytes = (double)length_of(access)};
    lam_command_submit_if_long(gpu, &command);
    lam_submission *submission = lam_ring_submission(&gpu->work);
    if (!submission)
        return;
    lam_command_begin(gpu, submission, &command);
    vkCmdFillBuffer(submission->commands, access.buffer->allocation.buffer, access.begin,
                    length_of(access), word);
    lam_command_end(gpu, submission);
}

void lam_copy(lam_gpu *gpu, lam_slice target, lam_slice source)
{
    lam_access ends[2];
    lam_access *from = &ends[0];
    lam_access *to = &ends[1];
    source.bytes = source.bytes ? source.bytes : target.bytes;
    if (!lam_slice_resolve(gpu, source, false, "a copy", from) || length_of(*from) == 0)
        return;
    target.bytes = target.bytes ? target.bytes : length_of(*from);
    if (!lam_slice_resolve(gpu, target, true, "a copy", to))
        return;
    if (length_of(*from) != length_of(*to) || lam_accesses_conflict(*from, *to)) {
        lam_gpu_refuse(gpu, "the two ends of a copy must be of one size, and apart");
        return;
    }
    const lam_command command = {
        .name = "copy", .accesses = ends, .access_count = 2, .bytes = 2.0 * (double)length_of(*to)};
    lam_command_submit_if_long(gpu, &command);
    lam_submission *submission = lam_ring_submission(&gpu->work);
    if (!submission)
        return;
    lam_command_begin(gpu, submission, &command);
    vkCmdCopyBuffer(submission->commands, from->buffer->allocation.buffer,
                    to->buffer->allocation.buffer, 1,
                    &(VkBufferCopy){from->begin, to->begin, length_of(*to)});
    lam_command_end(gpu, submission);
}

/* Returns the offset of `bytes` of staging memory, for which the submission has room. */
static uint64_t claim(lam_staging *staging, uint64_t bytes)
{
    const uint64_t offset = staging->used;
    staging->used += lam_round_up(bytes, STAGING_ALIGNMENT);
    return offset;
}

/* The part of `whole` from `begin` on that one submission can carry. */
static lam_access piece_of(lam_access whole, uint64_t begin)
{
    return (lam_access){whole.buffer, begin, LAM_MIN(begin + LAM_MAX_STAGING_BYTES, whole.end),
                        whole.writes};
}

static void record_upload(lam_submission *submission, lam_access target, const void *bytes)
{
    const lam_allocation *staged = &submission->uploads.allocation;
    const uint64_t offset = claim(&submission->uploads, length_of(target));
    lam_copy_bytes((char *)staged->mapped + offset, bytes, length_of(target));
    vkCmdCopyBuffer(submission->commands, staged->buffer, target.buffer->allocation.buffer, 1,
                    &(VkBufferCopy){offset, target.begin, length_of(target)});
}

/* Runs beside the work in flight. The host orders the two queues: it waits for the target's users
 * first, and for the copies after. */
static void upload_on_transfer_queue(lam_gpu *gpu, lam_access target, const char *bytes)
{
    lam_ring_await_users(&gpu->work, target);
    const double start = lam_clock_seconds();
    for (uint64_t begin = target.begin; begin < target.end; begin += LAM_MAX_STAGING_BYTES) {
        lam_submission *submission =
            lam_ring_submission_with_room(&gpu->transfer, LAM_FOR_UPLOAD, LAM_MAX_STAGING_BYTES);
        if (!submission)
            return;
        record_upload(submission, piece_of(target, begin), bytes + (begin - target.begin));
        lam_ring_submit(&gpu->transfer);
    }
    lam_ring_drain(&gpu->transfer);
    if (gpu->profiling)
        lam_profile_add(gpu, (lam_pass_time){.name = "upload",
                                             .calls = 1,
                                             .seconds = lam_clock_seconds() - start,
                                             .bytes = (double)length_of(target)});
}

void lam_upload(lam_gpu *gpu, lam_slice target, const void *bytes)
{
    lam_access access;
    if (!lam_slice_resolve(gpu, target, true, "an upload", &access) || length_of(access) == 0)
        return;
    if (length_of(access) > LAM_MAX_STAGING_BYTES) {
        upload_on_transfer_queue(gpu, access, bytes);
        return;
    }
    lam_submission *submission =
        lam_ring_submission_with_room(&gpu->work, LAM_FOR_UPLOAD, length_of(access));
    if (!submission)
        return;
    lam_command_begin(gpu, submission,
                      &(lam_command){.name = "upload",
                                     .accesses = &access,
                                     .access_count = 1,
                                     .bytes = (double)length_of(access)});
    record_upload(submission, access, bytes);
    lam_command_end(gpu, submission);
}

void lam_download(lam_gpu *gpu, void *bytes, lam_slice source)
{
    lam_access whole;
    if (!lam_slice_resolve(gpu, source, false, "a download", &whole))
        return;
    for (uint64_t begin = whole.begin; begin < whole.end; begin += LAM_MAX_STAGING_BYTES) {
        const lam_access piece = piece_of(whole, begin);
        const uint64_t length = length_of(piece);
        lam_submission *submission =
            lam_ring_submission_with_room(&gpu->work, LAM_FOR_DOWNLOAD, length);
        if (!submission)
            return;
        const uint64_t offset = claim(&submission->downloads, length);
        submission->readbacks[submission->readback_count++] =
            (lam_readback){(char *)bytes + (begin - whole.begin), offset, length};
        lam_command_begin(gpu, submission,
                          &(lam_command){.name = "download",
                                         .accesses = &piece,
                                         .access_count = 1,
                                         .bytes = (double)length});
        vkCmdCopyBuffer(submission->commands, whole.buffer->allocation.buffer,
                        submission->downloads.allocation.buffer, 1,
                        &(VkBufferCopy){begin, offset, length});
        lam_command_end(gpu, submission);
    }
}
