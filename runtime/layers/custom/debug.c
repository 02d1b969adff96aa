/* Runs a pass with its checks, and puts what they have found into words. */
#include "shaders/custom/debug.h"

#include <inttypes.h>
#include <string.h>

#include "base/memory.h"
#include "base/number.h"
#include "layers/custom/internal.h"
#include "model/field.h"
#include "support/text.h"

enum { MAX_PRINTS = 100 }; /* of a layer, between two waits for the device */

typedef struct inquiry {
    lam_custom *custom;
    const lam_pass *pass;
    const lam_schedule_point *point;
    lam_debug_notes *notes;
    lam_error *err;
} inquiry;

static uint64_t words_of(const lam_block *block)
{
    return lam_divide_up(block->bytes, sizeof(uint32_t));
}

/* Traces as many of the written blocks as one binding has room for, and returns their words. */
static uint64_t plan_traces(const lam_custom *custom, const lam_pass *pass, lam_debug_block *blocks)
{
    const lam_table *table = custom->layer.stage->model->table;
    const uint64_t room = lam_gpu_describe(custom->layer.gpu)->binding_bytes;
    uint64_t words = 0;
    for (size_t i = 0; pass->writes[i]; i++) {
        const lam_block *block = pass->writes[i];
        const bool fits = lam_debug_notes_SIZE(words + words_of(block)) <= room;
        /* A missing value is a NaN, which working memory may hand on. */
        const bool may_miss = !table || table->missing > 0;
        blocks[i] = (lam_debug_block){.is_traced = fits,
                                      .takes_nan = block->role == LAM_SCRATCH && may_miss &&
                                                   !custom->layer.stage->has_own_data,
                                      .first_touch = (uint32_t)words};
        words += fits ? words_of(block) : 0;
    }
    return words;
}

bool lam_custom_prepare_debugging(lam_custom *custom, lam_error *err)
{
    uint64_t most = 0;
    for (const lam_pass *pass = custom->passes; pass < custom->passes + custom->pass_count;
         pass++) {
        lam_debug_block blocks[LAM_DEBUG_MAX_BLOCKS];
        if (!pass->shader)
            continue;
        const uint64_t words = plan_traces(custom, pass, blocks);
        most = LAM_MAX(most, words);
        for (size_t i = 0; pass->writes[i]; i++)
            if (!blocks[i].is_traced)
                lam_notify(&custom->layer.stage->model->listener, LAM_WARNING,
                           "%s is too large to check whether the order of the items of %s matters",
                           lg_block_name(pass->writes[i]->layout), lam_node_path(pass->shader));
    }
    const lam_buffer_desc notes = {"the notes of debugging", lam_debug_notes_SIZE(most)};
    return lam_buffer_reserve(custom->layer.gpu, &notes, &custom->debugging.notes, err);
}

/* Naming a place. */

typedef struct locator {
    const lam_block *block;
    uint64_t offset;
    char name[LAM_FIELD_NAME_SIZE + 64];
} locator;

/* Takes the axes from the widest stride down, which a row-major matrix has the other way round. */
static bool find_indices(const lg_view *view, uint64_t offset, uint64_t *indices)
{
    if (offset < view->offset)
        return false;
    uint64_t rest = offset - view->offset, taken = 0;
    for (uint32_t round = 0; round < view->rank; round++) {
        uint32_t widest = 0;
        while (taken >> widest & 1)
            widest++;
        for (uint32_t axis = widest; axis < view->rank; axis++)
            if (!(taken >> axis & 1) && view->stride[axis] > view->stride[widest])
                widest = axis;
        taken |= (uint64_t)1 << widest;
        indices[widest] = LAM_MIN(rest / view->stride[widest], view->shape[widest] - 1);
        rest -= indices[widest] * view->stride[widest];
    }
    return rest == 0;
}

static bool try_field(const lam_field *field, void *user)
{
    locator *search = user;
    uint64_t indices[LG_MAX_RANK] = {0};
    if (field->block != search->block || !find_indices(&field->view, search->offset, indices))
        return true;
    lg_text text = lg_text_over(search->name, sizeof search->name);
    lg_text_add(&text, "%s", field->name);
    for (uint32_t axis = 0; axis < field->view.rank; axis++)
        lg_text_add(&text, "[%" PRIu64 "]", indices[axis]);
    return false;
}

static locator locate(const inquiry *job, size_t written, uint64_t offset)
{
    locator search = {.block = job->pass->writes[written], .offset = offset};
    lam_layer_visit(&job->custom->layer, try_field, &search);
    return search;
}

/* Reporting. */

LAM_PRINTF(3, 4) static bool fail(const inquiry *job, lam_status code, const char *format, ...)
{
    char words[LAM_MESSAGE_SIZE];
    lg_text text = lg_text_over(words, sizeof words);
    va_list arguments;
    va_start(arguments, format);
    lg_text_vadd(&text, format, arguments);
    va_end(arguments);
    return lam_fail_in(job->err, code, lam_node_path(job->pass->shader), "in step %u, %s",
                       job->point->step, words);
}

static bool check_faults(const inquiry *job)
{
    const lam_debug_notes *notes = job->notes;
    const lam_debug_fault *first = notes->faults;
    if (notes->fault_count == 0)
        return true;
    for (uint32_t i = 1; i < LAM_MIN(notes->fault_count, LAM_DEBUG_MAX_NOTES); i++)
        first = notes->faults[i].item < first->item ? &notes->faults[i] : first;
    if (first->kind == LAM_DEBUG_NOT_A_NUMBER)
        return fail(job, LAM_E_DIVERGED,
                    "item %u writes NaN into %s; look for 0 / 0, the root or logarithm of a "
                    "negative number, or a missing value",
                    first->item, locate(job, first->subject, (uint32_t)first->value).name);
    if (first->kind == LAM_DEBUG_BAD_INDEX)
        return fail(job, LAM_E_FAULT,
                    "item %u uses the index %d of %s, whose length is %u; check the index, and "
                    "the pass's `over`",
                    first->item, first->value,
                    lam_strings_at(&job->custom->debugging.names, first->subject), first->limit);
    const bool is_row = first->kind == LAM_DEBUG_BAD_ROW;
    return fail(job, LAM_E_FAULT, "item %u asks %s for %s %d, but %s is %u; they count from 0",
                first->item, is_row ? "lam_input() or lam_label()" : "lam_input()",
                is_row ? "row" : "feature", first->value, is_row ? "BATCH" : "FEATURES",
                first->limit);
}

/* Several items may write one value to a place, as long as none of them reads it. */
static bool check_touch(const inquiry *job, size_t written, uint64_t word,
                        const lam_debug_touch *touch)
{
    const uint32_t writer = ~touch->writers[1], last_writer = touch->writers[0];
    const uint32_t reader = ~touch->readers[1] == writer ? touch->readers[0] : ~touch->readers[1];
    const bool has_other_reader = touch->readers[0] && (reader != writer || last_writer != writer);
    const bool has_rivals = last_writer != writer && touch->values[0] != ~touch->values[1];
    if (!has_other_reader && !has_rivals)
        return true;
    const locator place = locate(job, written, word * sizeof(uint32_t));
    if (last_writer != writer)
        return fail(job, LAM_E_FAULT,
                    "items %u and %u both write %s, so the result depends on the order of the "
                    "items; give each a place of its own, and join those with a `reduce` pass",
                    writer - 1, last_writer - 1, place.name);
    return fail(job, LAM_E_FAULT,
                "item %u reads %s, which item %u writes, so the result depends on the order of "
                "the items; write into another field, or split the pass in two",
                reader - 1, place.name, writer - 1);
}

static bool check_order(const inquiry *job)
{
    for (size_t i = 0; job->pass->writes[i]; i++) {
        const lam_debug_block *block = &job->notes->blocks[i];
        const lam_debug_touch *touches = job->notes->touches + block->first_touch;
        for (uint64_t word = 0; block->is_traced && word < words_of(job->pass->writes[i]); word++)
            if (touches[word].writers[0] && !check_touch(job, i, word, &touches[word]))
                return false;
    }
    return true;
}

static void show_print(const inquiry *job, const lam_debug_print *print)
{
    char values[256];
    lg_text text = lg_text_over(values, sizeof values);
    for (uint32_t i = 0; i < LAM_MIN(print->count, LAM_COUNT(print->bits)); i++) {
        if (print->kind == LAM_DEBUG_FLOATS)
            lg_text_add(&text, " %s",
                        lam_float_format((float)lg_scalar_load(LG_FLOAT32, &print->bits[i])).text);
        else
            lg_text_add(&text, " %" PRId64,
                        print->kind == LAM_DEBUG_INTS ? (int64_t)(int32_t)print->bits[i]
                                                      : (int64_t)print->bits[i]);
    }
    lam_notify(&job->custom->layer.stage->model->listener, LAM_NOTE, "%s:%u: step %u, item %u:%s",
               lam_node_path(job->pass->shader), print->line, job->point->step, print->item,
               values);
}

/* By item, and those of one item in the order that it made them. */
static void show_prints(const inquiry *job)
{
    lam_debug_print *prints = job->notes->prints;
    uint32_t *shown = &job->custom->debugging.print_count;
    for (uint32_t left = LAM_MIN(job->notes->print_count, LAM_DEBUG_MAX_NOTES);
         left > 0 && *shown <= MAX_PRINTS; left--) {
        uint32_t next = 0;
        for (uint32_t i = 1; i < left; i++)
            next = prints[i].item < prints[next].item ? i : next;
        if (++*shown <= MAX_PRINTS)
            show_print(job, &prints[next]);
        else
            lam_notify(&job->custom->layer.stage->model->listener, LAM_NOTE,
                       "further prints of this epoch are left out; print less, as with "
                       "`if (item == 0)`");
        memmove(&prints[next], &prints[next + 1], (left - next - 1) * sizeof *prints);
    }
}

static bool run_checked(inquiry *job, lam_dispatch_desc work)
{
    lam_gpu *gpu = job->custom->layer.gpu;
    lam_debug_notes head = {0};
    const uint64_t words = plan_traces(job->custom, job->pass, head.blocks);
    const lam_slice notes = {job->custom->debugging.notes, 0, lam_debug_notes_SIZE(words)};
    job->notes = lam_alloc(notes.bytes, 1, job->err);
    if (!job->notes)
        return false;
    size_t slot = 0;
    while (work.writes[slot].buffer)
        slot++;
    work.writes[slot] = notes;
    lam_fill(gpu, notes, 0);
    lam_upload(gpu, (lam_slice){notes.buffer, 0, lam_debug_notes_SIZE(0)}, &head);
    lam_dispatch(gpu, job->pass->kernel, &work);
    lam_download(gpu, job->notes, notes);
    if (!lam_gpu_finish(gpu, job->err))
        return false;
    show_prints(job);
    return check_faults(job) && check_order(job);
}

void lam_custom_debug(lam_custom *custom, const lam_pass *pass, const lam_dispatch_desc *work,
                      const lam_schedule_point *point)
{
    inquiry job = {custom, pass, point, NULL, &custom->debugging.fault};
    for (size_t i = 0; i < custom->layer.stage->layer_count; i++)
        if (((const lam_custom *)custom->layer.stage->layers[i])->debugging.fault.code != LAM_OK)
            return;
    (void)run_checked(&job, *work);
    free(job.notes);
}
