/* A model's blocks as tensors: one for each field of the parameter and state blocks. */
#include "model/store/store.h"

#include <inttypes.h>
#include <string.h>

#include "base/memory.h"
#include "model/field.h"
#include "model/kept.h"
#include "model/run.h"

/* A block's fields interleave, so a block on a device crosses the bus once, whole, and its fields
 * are picked from or put into this copy. */
typedef struct transfer {
    lam_tensor_writer *writer;
    const lam_tensor_file *file;
    lam_block *block, copy;
    bool with_state; /* in borrowing */
    lam_error *err;
} transfer;

static void drop_copy(transfer *job)
{
    if (job->block && job->block->buffer)
        free(job->copy.host);
    job->block = NULL;
}

static bool make_copy(transfer *job, lam_block *block)
{
    job->block = block;
    job->copy = *block;
    if (!block->buffer)
        return true;
    job->copy.gpu = NULL;
    job->copy.buffer = NULL;
    job->copy.host = lam_alloc(block->bytes, 1, job->err);
    return job->copy.host != NULL;
}

static bool visit_layers(lam_model *model, lam_field_visitor *visit, transfer *job)
{
    for (size_t i = 0; i < model->layer_count; i++)
        if (!lam_layer_visit(model->layers[i], visit, job))
            return false;
    return true;
}

/* Saving. */

static bool declare_field(const lam_field *field, void *user)
{
    transfer *job = user;
    return field->block->role == LAM_SCRATCH ||
           lam_tensor_writer_declare(job->writer, field->name, &field->view, job->err);
}

static bool write_field(const lam_field *field, void *user)
{
    transfer *job = user;
    lam_block *block = field->block;
    if (block->role == LAM_SCRATCH)
        return true;
    if (block != job->block) {
        drop_copy(job);
        if (!make_copy(job, block) ||
            (block->buffer && !lam_block_read(block, 0, block->bytes, job->copy.host, job->err)))
            return false;
    }
    const uint64_t count = lam_scalar_count(&field->view);
    const size_t size = lg_scalar_size(field->view.scalar);
    void *values = lam_alloc(count, size, job->err);
    const bool ok = values && lam_block_get(&job->copy, field->view.path, values, job->err);
    if (ok)
        lam_tensor_writer_add(job->writer, values, count * size);
    free(values);
    return ok;
}

bool lam_model_save(lam_model *model, const char *path, lam_error *err)
{
    return lam_store_save(model, path, false, err);
}

bool lam_store_save(lam_model *model, const char *path, bool is_in_run, lam_error *err)
{
    if (model->run->is_broken)
        return lam_fail(err, LAM_E_INPUT,
                        "a step failed, so this model cannot be saved; open its last checkpoint");
    if (!lam_model_get_ready(model, NULL, NULL, err) || !lam_model_refresh(model, err))
        return false;
    for (size_t i = 0; i < model->stage_count; i++)
        if (!lam_stage_update_kept(model->stages[i], err))
            return false;
    lam_tensor_writer writer = {0};
    transfer job = {.writer = &writer, .err = err};
    json_t *metadata = lam_store_describe(model, is_in_run ? NULL : path, err);
    bool ok = metadata && lam_tensor_writer_init(&writer, metadata, err) &&
              visit_layers(model, declare_field, &job) && lam_kept_declare(model, &writer, err) &&
              lam_tensor_writer_begin(&writer, path, err) && visit_layers(model, write_field, &job);
    if (ok)
        lam_kept_write(model, &writer);
    ok = ok && lam_tensor_writer_commit(&writer, err);
    drop_copy(&job);
    lam_tensor_writer_release(&writer);
    return ok;
}

/* Loading. */

static bool check_field(const lam_field *field, void *user)
{
    const transfer *job = user;
    if (field->block->role == LAM_SCRATCH ||
        lam_tensor_file_find(job->file, field->name, &field->view))
        return true;
    char what[LAM_FIELD_NAME_SIZE + 64];
    (void)snprintf(what, sizeof what, "'%s' is missing or does not fit the config", field->name);
    return lam_fail_damaged(job->err, job->file, what);
}

bool lam_store_check_tensors(const lam_tensor_file *file, lam_model *model, lam_error *err)
{
    return visit_layers(model, check_field, &(transfer){.file = file, .err = err});
}

static bool send_copy(transfer *job)
{
    lam_block *block = job->block;
    const bool ok = !block || !block->buffer ||
                    lam_block_write(block, 0, block->bytes, job->copy.host, job->err);
    drop_copy(job);
    return ok;
}

static bool read_field(const lam_field *field, void *user)
{
    transfer *job = user;
    if (field->block->role == LAM_SCRATCH)
        return true;
    if (field->block != job->block && !(send_copy(job) && make_copy(job, field->block)))
        return false;
    const void *values = lam_tensor_file_find(job->file, field->name, &field->view);
    return values ? lam_block_put(&job->copy, field->view.path, values, job->err)
                  : check_field(field, job);
}

bool lam_store_read_tensors(const lam_tensor_file *file, lam_model *model, lam_error *err)
{
    transfer job = {.file = file, .err = err};
    const bool ok =
        visit_layers(model, read_field, &job) && send_copy(&job) && lam_kept_read(model, file, err);
    drop_copy(&job);
    model->run->is_stale = false;
    return ok;
}

/* Starting from another model. */

static bool is_absent(const lam_field *field, void *user)
{
    const transfer *job = user;
    return field->block->role != LAM_PARAMETER || !lam_tensor_file_shape(job->file, field->name);
}

bool lam_store_has_parameters(const lam_tensor_file *file, lam_layer *layer)
{
    return !lam_layer_visit(layer, is_absent, &(transfer){.file = file});
}

static bool is_of_layer(const char *tensor, const char *layer)
{
    return tensor && strncmp(tensor, layer, strlen(layer)) == 0 && tensor[strlen(layer)] == '.';
}

bool lam_store_has_layer(const lam_tensor_file *file, const char *name)
{
    void *at = json_object_iter(file->header);
    while (at && !is_of_layer(json_object_iter_key(at), name))
        at = json_object_iter_next(file->header, at);
    return at != NULL;
}

bool lam_store_starts_with(const lam_tensor_file *file, const char *name)
{
    void *at = json_object_iter(file->header);
    while (at && !strchr(json_object_iter_key(at), '.')) /* the metadata */
        at = json_object_iter_next(file->header, at);
    return is_of_layer(json_object_iter_key(at), name);
}

static bool borrow_field(const lam_field *field, void *user)
{
    const transfer *job = user;
    const bool is_parameter = field->block->role == LAM_PARAMETER;
    if ((is_parameter || (job->with_state && lam_layer_keeps(field->layer, field->block))) &&
        lam_tensor_file_find(job->file, field->name, &field->view))
        return read_field(field, user);
    if (!is_parameter)
        return true;
    const json_t *shape = lam_tensor_file_shape(job->file, field->name);
    uint64_t lengths[LG_MAX_RANK];
    const uint32_t rank = (uint32_t)LAM_MIN(json_array_size(shape), LG_MAX_RANK);
    for (uint32_t axis = 0; axis < rank; axis++)
        lengths[axis] = (uint64_t)json_integer_value(json_array_get(shape, axis));
    return lam_fail_at(job->err, LAM_E_INPUT, lam_node_place(field->layer->keys),
                       "'%s' has the shape %s here, but %s in %s; give the layer the same sizes "
                       "and input, or another `name` to start it afresh",
                       field->name, lam_shape_format(field->view.shape, field->view.rank).text,
                       shape ? lam_shape_format(lengths, rank).text : "is absent", job->file->path);
}

bool lam_store_borrow(const lam_tensor_file *file, lam_layer *layer, bool with_state,
                      lam_error *err)
{
    transfer job = {.file = file, .with_state = with_state, .err = err};
    const bool ok = lam_layer_visit(layer, borrow_field, &job) && send_copy(&job);
    drop_copy(&job);
    return ok;
}
