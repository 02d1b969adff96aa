/* What a user hands over before there is a model: paths, and data without a config. */
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "config/stored.h"
#include "data/table/files.h"
#include "model/store/store.h"

static bool holds_model(const char *folder)
{
    lam_error ignored;
    char *path = lam_store_path(folder, &ignored);
    const bool found = path && access(path, F_OK) == 0;
    free(path);
    return found;
}

lam_path_kind lam_path_kind_of(const char *path)
{
    if (lam_is_folder(path))
        return holds_model(path) ? LAM_PATH_MODEL : LAM_PATH_DATA;
    if (lam_path_ends_with(path, ".safetensors"))
        return LAM_PATH_MODEL;
    return lam_is_data_path(path) ? LAM_PATH_DATA : LAM_PATH_CONFIG;
}

/* Takes `data`, which is NULL where making it failed. */
static bool suggest_for(char *data, lam_config **config, lam_error *err)
{
    *config = NULL;
    char *text =
        data ? lam_format(err, "data: %s\nlayers: [{type: %s}]\n", data, lam_default_type()) : NULL;
    const lam_config_origin origin = {
        .text = text, .length = text ? strlen(text) : 0, .is_generated = true};
    const bool ok = text && lam_config_create(&origin, config, err);
    free(text);
    free(data);
    return ok;
}

bool lam_config_suggest(const char *const *paths, size_t count, lam_config **config, lam_error *err)
{
    return suggest_for(lam_source_suggest(paths, count, err), config, err);
}

bool lam_config_suggest_frame(const lam_frame *frame, lam_config **config, lam_error *err)
{
    return suggest_for(lam_source_suggest_frame(frame, err), config, err);
}
