/* What a model file says beside its tensors. */
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <string.h>

#include "base/memory.h"
#include "config/stored.h"
#include "model/report.h"
#include "model/run.h"
#include "model/store/store.h"

#define FORMAT_VERSION "1"

/* Writing. */

/* Metadata values are strings, so JSON goes in as its text. Takes the reference. */
static json_t *as_text(json_t *json)
{
    char *text = lam_json_dump(json, JSON_COMPACT);
    json_t *string = text ? json_string(text) : NULL;
    free(text);
    json_decref(json);
    return string;
}

/* json_string() fails on text that is not UTF-8, and on lack of memory. */
static bool fail_text(const char *path, const char *problem, lam_error *err)
{
    return errno == ENOMEM ? lam_fail_memory(err)
                           : lam_fail_in(err, LAM_E_INPUT, path, "%s", problem);
}

static bool add_config(json_t *metadata, const lam_config *config, const char *home, lam_error *err)
{
    char *text = lam_config_emit_portable(config, home, err);
    if (!text)
        return false;
    const bool is_set = json_object_set_new(metadata, "config", json_string(text)) == 0;
    free(text);
    if (!is_set)
        return fail_text(lam_config_origin_of(config)->name,
                         "a path or a value of the config is not UTF-8; rename it", err);
    size_t count = 0;
    const lam_kept_file *files = lam_config_files(config, &count);
    json_t *sources = json_object();
    for (size_t i = 0; i < count; i++) {
        char name[PATH_MAX];
        lg_text path = lg_text_over(name, sizeof name);
        lam_config_add_portable_path(&path, config, files[i].path, home);
        if (json_object_set_new(sources, name, json_string(files[i].text)) != 0) {
            json_decref(sources);
            return fail_text(files[i].path, "this file is not UTF-8; save it as UTF-8", err);
        }
    }
    return json_object_set_new(metadata, "sources", as_text(sources)) == 0 || lam_fail_memory(err);
}

/* The facts of the model's own stage have a key to themselves. */
static json_t *describe_stages(const lam_model *model)
{
    json_t *stages = json_array();
    for (size_t i = 0; i < model->stage_count; i++) {
        const lam_stage *stage = model->stages[i];
        lam_json_append(&stages,
                        json_pack("{s:o, s:b, s:f, s:f, s:O, s:O*}", "progress",
                                  lam_json_progress(&stage->progress), "is_current",
                                  stage == model->stage, "seconds", stage->progress.seconds,
                                  "step_seconds", stage->step_seconds, "metrics", stage->metrics,
                                  "facts", stage == model->stage ? NULL : stage->facts));
    }
    return stages;
}

static json_t *list_awaited(const lam_model *model)
{
    json_t *names = json_object();
    for (size_t i = 0; names && i < model->layer_count; i++) {
        if (!lam_stage_has_begun(model->layers[i]->stage) &&
            json_object_set_new(names, model->layers[i]->name, json_true()) != 0) {
            json_decref(names);
            names = NULL;
        }
    }
    return names;
}

static bool add_run(json_t *metadata, const lam_model *model, lam_error *err)
{
    const struct {
        const char *key;
        json_t *value;
    } entries[] = {
        {"input_shape", as_text(lam_json_shape(model->input))},
        {"progress", as_text(lam_json_progress(&model->progress))},
        {"stages", as_text(describe_stages(model))},
        {"awaited_layers", as_text(list_awaited(model))},
        {"device_kind", json_string(lam_device_kind(model))},
        {"data_fingerprint", json_sprintf("%016" PRIx64, model->fingerprint)},
        {"facts", as_text(json_incref(model->stage->facts))},
        {"metrics", as_text(json_incref(model->metrics))},
        {"history", as_text(json_incref(model->history))},
        {"notes", as_text(lam_notes_to_json(&model->run->notes))},
        {"outputs", as_text(lam_folder_outputs(&model->run->folder))},
    };
    int failed = 0;
    for (size_t i = 0; i < LAM_COUNT(entries); i++)
        failed |= json_object_set_new(metadata, entries[i].key, entries[i].value);
    return !failed || lam_fail_memory(err);
}

static bool add_recipe(json_t *metadata, const lam_recipe *recipe, lam_error *err)
{
    json_t *json = lam_recipe_to_json(recipe, err);
    return json &&
           (json_object_set_new(metadata, "data", as_text(json)) == 0 || lam_fail_memory(err));
}

static const char *find_folder(const char *path, char folder[PATH_MAX])
{
    char given[PATH_MAX];
    (void)snprintf(given, sizeof given, "%.*s.", (int)(lam_path_name(path) - path), path);
    return realpath(given, folder);
}

json_t *lam_store_describe(lam_model *model, const char *path, lam_error *err)
{
    char folder[PATH_MAX];
    const char *home = path ? find_folder(path, folder) : NULL;
    /* json_pack() leaves out an optional value for which memory runs out, and succeeds. */
    errno = 0;
    json_t *metadata =
        json_pack("{s:s, s:s}", "format_version", FORMAT_VERSION, "lamina_version", lam_version());
    if ((metadata || lam_fail_memory(err)) && add_config(metadata, model->config, home, err) &&
        add_run(metadata, model, err) &&
        (!model->recipe || add_recipe(metadata, model->recipe, err)) &&
        (errno != ENOMEM || lam_fail_memory(err)))
        return metadata;
    json_decref(metadata);
    return NULL;
}

/* Reading. */

static bool check_version_and_checksum(const lam_tensor_file *file, lam_error *err)
{
    const char *version = lam_tensor_file_text(file, "format_version");
    const char *stated = lam_tensor_file_text(file, "checksum");
    lam_checksum actual;
    if (!lam_tensor_file_text(file, "lamina_version") && !(version && stated))
        return lam_fail_in(err, LAM_E_INPUT, file->path,
                           "this safetensors file is not from Lamina; give one that `lamina "
                           "train` wrote, or load weights from .npy files with `init`");
    if (version && strcmp(version, FORMAT_VERSION) != 0)
        return lam_fail_in(err, LAM_E_INPUT, file->path,
                           "this model has format version %.20s, and Lamina " LAMINA_VERSION
                           " reads version " FORMAT_VERSION "; upgrade Lamina",
                           version);
    if (!lam_tensor_file_checksum(file, &actual, err))
        return false;
    return (version && stated && strcmp(stated, actual.text) == 0) ||
           lam_fail_damaged(err, file, "its checksum does not match");
}

char *lam_store_path(const char *path, lam_error *err)
{
    return lam_is_folder(path) ? lam_path_join(path, LAM_MODEL_FILE, err)
                               : lam_format(err, "%s", path);
}

bool lam_store_open(const char *path, lam_tensor_file *file, lam_error *err)
{
    *file = (lam_tensor_file){0};
    char *file_path = lam_store_path(path, err);
    const bool ok = file_path && lam_tensor_file_open(file_path, file, err) &&
                    check_version_and_checksum(file, err);
    free(file_path);
    return ok;
}

bool lam_store_json(const lam_tensor_file *file, const char *key, json_type type, json_t **json,
                    lam_error *err)
{
    const char *text = lam_tensor_file_text(file, key);
    *json = NULL;
    if (text && !lam_json_parse(text, strlen(text), 0, json, err))
        return false;
    if (*json && json_typeof(*json) != type) {
        json_decref(*json);
        *json = NULL;
    }
    return true;
}

bool lam_store_read_config(const lam_tensor_file *file, lam_config **config, lam_error *err)
{
    const char *text = lam_tensor_file_text(file, "config");
    if (!text)
        return lam_fail_damaged(err, file, "it holds no config");
    char folder[PATH_MAX];
    const char *home = find_folder(file->path, folder) ? folder : "/";
    const lam_config_origin origin = {.text = text,
                                      .length = strlen(text),
                                      .name = file->path,
                                      .folder = home,
                                      .is_generated = true,
                                      .is_sealed = true};
    json_t *sources = NULL;
    bool ok = lam_store_json(file, "sources", JSON_OBJECT, &sources, err) &&
              lam_config_create(&origin, config, err);
    for (void *at = json_object_iter(sources); ok && at; at = json_object_iter_next(sources, at)) {
        const char *name = json_object_iter_key(at);
        char *path = name[0] == '/' ? lam_format(err, "%s", name) : lam_path_join(home, name, err);
        const lam_kept_file kept = {path, json_string_value(json_object_iter_value(at))};
        ok = path && (kept.text ? lam_config_keep_file(*config, kept, err)
                                : lam_fail_damaged(err, file, "a source file in it is not text"));
        free(path);
    }
    json_decref(sources);
    return ok;
}

bool lam_store_find_paths(lam_config *config, lam_error *err)
{
    char *path = lam_path_join(lam_config_origin_of(config)->folder, LAM_CONFIG_FILE, err);
    lam_config *of_run = NULL;
    lam_error damage = {0};
    if (path && lam_is_run_config(path) && lam_config_load(path, &of_run, &damage))
        lam_config_adopt_paths(config, of_run);
    lam_config_destroy(&of_run);
    const bool ok = path && (damage.code != LAM_E_MEMORY || lam_fail_memory(err));
    free(path);
    return ok;
}

bool lam_store_read_recipe(const lam_tensor_file *file, lam_recipe **recipe, lam_error *err)
{
    if (!lam_tensor_file_text(file, "data"))
        return true;
    json_t *json = NULL;
    if (!lam_store_json(file, "data", JSON_OBJECT, &json, err))
        return false;
    const bool ok = json ? lam_recipe_from_json(json, file->path, recipe, err)
                         : lam_fail_damaged(err, file, "its columns cannot be read");
    json_decref(json);
    return ok;
}

static bool read_input(const lam_tensor_file *file, lam_shape *input, lam_error *err)
{
    json_t *json = NULL;
    if (!lam_store_json(file, "input_shape", JSON_ARRAY, &json, err))
        return false;
    json_int_t sides[3] = {0};
    bool ok = json && json_unpack(json, "[III!]", &sides[0], &sides[1], &sides[2]) == 0;
    json_decref(json);
    uint64_t size = 1;
    for (size_t i = 0; ok && i < LAM_COUNT(sides); i++) {
        size *= (uint64_t)sides[i];
        ok = sides[i] >= 1 && sides[i] <= INT32_MAX && size <= INT32_MAX;
    }
    *input = (lam_shape){(uint32_t)sides[0], (uint32_t)sides[1], (uint32_t)sides[2]};
    return ok || lam_fail_damaged(err, file, "its input has no possible shape");
}

bool lam_store_read_data(const lam_tensor_file *file, lam_model *model, lam_error *err)
{
    return read_input(file, &model->input, err) &&
           lam_store_read_recipe(file, &model->recipe, err) &&
           (!model->recipe || model->recipe->features == lam_shape_size(model->input) ||
            lam_fail_damaged(err, file, "its columns do not fit its input"));
}

bool lam_store_awaits_layer(const lam_tensor_file *file, const char *name, bool *is_awaited,
                            lam_error *err)
{
    json_t *names = NULL;
    const bool ok = lam_store_json(file, "awaited_layers", JSON_OBJECT, &names, err);
    *is_awaited = json_object_get(names, name) != NULL;
    json_decref(names);
    return ok;
}

static bool read_progress(json_t *json, lam_progress *progress)
{
    json_int_t done = 0, total = 0;
    int finished = 0;
    const bool ok = json && json_unpack(json, "{s:I, s:I, s:b}", "done", &done, "total", &total,
                                        "finished", &finished) == 0;
    progress->done = (uint64_t)done;
    progress->total = (uint64_t)total;
    progress->finished = finished;
    return ok && done >= 0 && done <= total;
}

/* Takes the reference. */
static bool replace(json_t **own, json_t *saved)
{
    const bool fits = saved && json_typeof(saved) == json_typeof(*own);
    json_decref(fits ? *own : saved);
    *own = fits ? saved : *own;
    return fits;
}

static bool read_stage(json_t *json, lam_stage *stage)
{
    json_t *progress = NULL, *metrics = NULL, *facts = NULL;
    int is_current = 0;
    if (json_unpack(json, "{s:o, s:b, s:F, s:F, s:o, s?o}", "progress", &progress, "is_current",
                    &is_current, "seconds", &stage->progress.seconds, "step_seconds",
                    &stage->step_seconds, "metrics", &metrics, "facts", &facts) != 0)
        return false;
    if (is_current && stage->learns)
        stage->model->stage = stage;
    return read_progress(progress, &stage->progress) &&
           replace(&stage->metrics, json_incref(metrics)) &&
           (!facts || replace(&stage->facts, json_incref(facts)));
}

/* A file without the key has one stage that learns, and all that it says is of that one. */
static bool read_stages(const lam_tensor_file *file, lam_model *model, json_t *stages,
                        json_t *progress)
{
    if (!lam_tensor_file_text(file, "stages"))
        return read_progress(progress, &model->stage->progress);
    bool ok = json_array_size(stages) == model->stage_count;
    for (size_t i = 0; ok && i < model->stage_count; i++)
        ok = read_stage(json_array_get(stages, i), model->stages[i]);
    return ok;
}

#define UNREADABLE_RUN "its record of the run cannot be read"

bool lam_store_read_fingerprint(const lam_tensor_file *file, lam_model *model, lam_error *err)
{
    const char *fingerprint = lam_tensor_file_text(file, "data_fingerprint");
    model->fingerprint = fingerprint ? strtoull(fingerprint, NULL, 16) : 0;
    return fingerprint || lam_fail_damaged(err, file, UNREADABLE_RUN);
}

static bool read_over(const lam_tensor_file *file, const char *key, json_t **own, lam_error *err)
{
    json_t *saved = NULL;
    return lam_store_json(file, key, json_typeof(*own), &saved, err) &&
           (replace(own, saved) || lam_fail_damaged(err, file, UNREADABLE_RUN));
}

bool lam_store_read_run(const lam_tensor_file *file, lam_model *model, lam_error *err)
{
    json_t *progress = NULL, *stages = NULL, *notes = NULL;
    const bool ok =
        lam_store_json(file, "progress", JSON_OBJECT, &progress, err) &&
        lam_store_json(file, "stages", JSON_ARRAY, &stages, err) &&
        ((lam_tensor_file_text(file, "device_kind") && read_progress(progress, &model->progress) &&
          read_stages(file, model, stages, progress)) ||
         lam_fail_damaged(err, file, UNREADABLE_RUN)) &&
        read_over(file, "facts", &model->stage->facts, err) &&
        read_over(file, "metrics", &model->metrics, err) &&
        read_over(file, "history", &model->history, err) &&
        lam_store_json(file, "notes", JSON_ARRAY, &notes, err);
    json_decref(progress);
    json_decref(stages);
    if (!ok)
        return false;
    lam_notes_restore(&model->run->notes, notes);
    lam_model_resume_clock(model);
    return true;
}
