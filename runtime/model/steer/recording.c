/* `train.record`: fields over time. Frame k is of step k x every of the field's stage, and the last
 * is of its end. A frame's place follows from its step, so a run that resumes or goes back writes
 * over what it has given up. */
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "data/formats/arrays/npy.h"
#include "data/io/json.h"
#include "model/field.h"
#include "model/run.h"

void lam_recording_read(lam_model *model, lam_node *train)
{
    lam_node *keys = lam_key_find(train, "record");
    if (keys && lam_node_kind_of(keys) != LAM_MAPPING)
        lam_node_reject(keys, "write it like {fields: [som.weights], every: 1}");
    if (lam_node_kind_of(keys) != LAM_MAPPING)
        return;
    lam_node *fields = lam_key_require(keys, "fields", "[som.weights]");
    if (lam_node_kind_of(fields) == LAM_MAPPING || lam_node_count(fields) > LAM_MAX_RECORDED)
        lam_node_reject(fields, "fields takes a list of at most %d", LAM_MAX_RECORDED);
    for (size_t i = 0; i < lam_node_count(fields); i++)
        lam_node_text(lam_node_at(fields, i));
    model->experiment.recorded = fields;
    model->experiment.record_every = (uint64_t)lam_key_int(keys, "every", 1, 1, INT64_MAX);
}

void lam_recording_check(const lam_model *model)
{
    lam_node *fields = model->experiment.recorded;
    for (size_t i = 0; i < lam_node_count(fields); i++) {
        lam_node *name = lam_node_at(fields, i);
        lam_field field;
        lam_error err;
        if (!lam_field_find(model, lam_node_text(name), &field, &err))
            lam_node_reject(name, "%s", strchr(err.message, ' ') + 1); /* after "error:" */
        else if (!field.layer->stage->learns)
            lam_node_reject(name,
                            "'%s' is of a stage that learns nothing, so it never changes; "
                            "leave it out",
                            field.name);
        else if (field.view.rank >= LAM_COUNT(((lam_dimensions *)NULL)->lengths))
            lam_node_reject(name, "'%s' has too many axes to record; name a part of it",
                            field.name);
    }
}

uint64_t lam_recording_next(const lam_stage *stage)
{
    const lam_experiment *experiment = &stage->model->experiment;
    const uint64_t every = experiment->record_every;
    return experiment->recorded ? (stage->progress.done / every + 1) * every : UINT64_MAX;
}

#define RECORDING LAM_RECORD_FOLDER "/%s.npy"

bool lam_recordings_list(const lam_model *model, json_t **paths, lam_error *err)
{
    lam_node *fields = model->experiment.recorded;
    for (size_t i = 0; i < lam_node_count(fields); i++) {
        lam_field field;
        if (!lam_field_find(model, lam_node_text(lam_node_at(fields, i)), &field, err))
            return false;
        lam_json_append(paths, json_sprintf(RECORDING, field.name));
    }
    return *paths || lam_fail_memory(err);
}

char *lam_recording_path(const lam_model *model, const char *field, lam_error *err)
{
    const char *file = model->run->path, *folder = model->run->folder.path;
    if (file)
        return lam_format(err, "%.*s" RECORDING, (int)(lam_path_name(file) - file), file, field);
    return lam_format(err, "%s/" RECORDING, folder ? folder : ".", field);
}

/* The header is written last, so that a reader never counts a frame that is not there. Frames that
 * were lost with the file come back as zeros. */
static bool put_frame(const char *path, const lg_view *view, uint64_t frame, const void *values,
                      lam_error *err)
{
    const uint64_t bytes = lam_scalar_count(view) * lg_scalar_size(view->scalar);
    lam_dimensions shape = {.rank = view->rank + 1, .lengths = {frame}};
    memcpy(shape.lengths + 1, view->shape, view->rank * sizeof *view->shape);
    FILE *file = fopen(path, frame > 0 && access(path, F_OK) == 0 ? "r+b" : "wb");
    bool ok = file != NULL;
    if (ok) {
        lam_npy_write_header(file, lam_scalar_element(view->scalar), &shape);
        ok = fseeko(file, (off_t)(frame * bytes), SEEK_CUR) == 0 &&
             fwrite(values, 1, bytes, file) == bytes && fflush(file) == 0 &&
             ftruncate(fileno(file), ftello(file)) == 0 && fseeko(file, 0, SEEK_SET) == 0;
        shape.lengths[0]++;
        if (ok)
            lam_npy_write_header(file, lam_scalar_element(view->scalar), &shape);
        ok &= fclose(file) == 0;
    }
    return ok || lam_fail_in(err, LAM_E_OUTPUT, path,
                             "cannot add a frame: %s; make room, or record less", strerror(errno));
}

static bool record_field(lam_model *model, const lam_field *field, uint64_t frame, lam_error *err)
{
    char *folder = lam_path_join(model->run->folder.path, LAM_RECORD_FOLDER, err);
    char *path = folder ? lam_recording_path(model, field->name, err) : NULL;
    void *values =
        path ? lam_alloc(lam_scalar_count(&field->view), lg_scalar_size(field->view.scalar), err)
             : NULL;
    const bool ok = values && lam_model_refresh(model, err) &&
                    lam_block_gather(field->block, &field->view, values, err) &&
                    lam_folder_create(folder, err) &&
                    put_frame(path, &field->view, frame, values, err);
    free(values);
    free(path);
    free(folder);
    return ok;
}

bool lam_recording_add(const lam_stage *stage, lam_error *err)
{
    lam_model *model = stage->model;
    lam_node *fields = model->experiment.recorded;
    const uint64_t every = model->experiment.record_every, done = stage->progress.done;
    if (!fields || !model->run->folder.path || (done % every != 0 && !stage->progress.finished))
        return true;
    for (size_t i = 0; model->share.rank == 0 && i < lam_node_count(fields); i++) {
        lam_field field;
        if (!lam_field_find(model, lam_node_text(lam_node_at(fields, i)), &field, err) ||
            (field.layer->stage == stage &&
             !record_field(model, &field, lam_divide_up(done, every), err)))
            return false;
    }
    return true;
}
