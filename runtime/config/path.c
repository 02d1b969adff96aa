/* The files that a config names. */
#include <errno.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"
#include "config/node.h"

enum { MAX_KEPT_BYTES = 1 << 20, MAX_KEPT_FILES = 1024 };

bool lam_config_working_folder(lam_config *config, const char **folder, lam_error *err)
{
    char path[PATH_MAX];
    if (!getcwd(path, sizeof path))
        return lam_fail(err, LAM_E_INPUT, "the working folder cannot be found (%s); cd to another",
                        strerror(errno));
    *folder = lg_arena_copy(&config->arena, path, strlen(path));
    return *folder || lam_config_check(config, err);
}

const char *lam_node_path(lam_node *node)
{
    const char *path = lam_node_text(node);
    if (!path || node->is_path || strcmp(path, "-") == 0)
        return path;
    if (!path[0]) {
        lam_node_reject(node, "%s is empty; give a path", lam_node_name(node).text);
        return path;
    }
    const char *folder = node->folder, *home = getenv("HOME");
    if (strncmp(path, "~/", 2) == 0 && home) {
        folder = home;
        path += 2;
    }
    while (strncmp(path, "./", 2) == 0)
        path += 1 + strspn(path + 1, "/");
    if (path[0] != '/')
        path =
            lg_arena_format(&node->config->arena, "%s/%s", strcmp(folder, "/") ? folder : "", path);
    node->is_path = path != NULL;
    node->text = path ? path : node->text;
    return node->text;
}

const lam_kept_file *lam_config_files(const lam_config *config, size_t *count)
{
    *count = config->file_count;
    return config->files;
}

lam_kept_file *lam_config_find_file(const lam_config *config, const char *path)
{
    for (size_t i = 0; i < config->file_count; i++)
        if (strcmp(config->files[i].path, path) == 0)
            return &config->files[i];
    return NULL;
}

bool lam_config_keep_file(lam_config *config, lam_kept_file file, lam_error *err)
{
    lg_arena *arena = &config->arena;
    const lam_kept_file copy = {lg_arena_copy(arena, file.path, strlen(file.path)),
                                lg_arena_copy(arena, file.text, strlen(file.text))};
    lam_kept_file *earlier = lam_config_find_file(config, file.path);
    if (!earlier && config->file_count == MAX_KEPT_FILES)
        return lam_fail_in(err, LAM_E_LIMIT, config->origin.name,
                           "the config names more than %d source files; join some", MAX_KEPT_FILES);
    lam_kept_file *files =
        earlier ? config->files
                : lg_arena_grow(arena, config->files, config->file_count, sizeof copy);
    if (!files || !copy.path || !copy.text)
        return lam_config_check(config, err);
    config->files = files;
    *(earlier ? earlier : &files[config->file_count++]) = copy;
    return true;
}

static bool read_file(lam_node *node, const char *path, lam_error *err)
{
    if (node->config->origin.is_sealed)
        return lam_fail_at(err, LAM_E_INPUT, lam_node_place(node),
                           "the model does not hold '%s'; train it again", path);
    if (access(path, R_OK) != 0)
        return lam_fail_at(err, LAM_E_INPUT, lam_node_place(node),
                           "cannot read '%s' (%s); paths are relative to the config", path,
                           strerror(errno));
    char *text = NULL;
    size_t size = 0;
    const bool ok = lam_file_read(path, MAX_KEPT_BYTES, &text, &size, err) &&
                    (strlen(text) == size ||
                     lam_fail_in(err, LAM_E_INPUT, path, "this is not text; save it as UTF-8")) &&
                    lam_config_keep_file(node->config, (lam_kept_file){path, text}, err);
    free(text);
    return ok;
}

/* NULL after a failure. */
static const char *load_file(lam_node *node, const char *path, lam_error *err)
{
    if (!lam_config_find_file(node->config, path) && !read_file(node, path, err))
        return NULL;
    const lam_kept_file *file = lam_config_find_file(node->config, path);
    return file ? file->text : NULL;
}

bool lam_node_file(lam_node *node, const char **text, lam_error *err)
{
    if (!node)
        return lam_fail(err, LAM_E_INPUT, "the config does not name a file that it needs; add it");
    const char *path = lam_node_path(node);
    return lam_config_check(node->config, err) && (*text = load_file(node, path, err));
}

const char *lam_node_included_file(lam_node *node, const char *path)
{
    lam_error unread;
    const char *text = load_file(node, path, &unread);
    const lam_kept_file *moved = text ? NULL : lam_config_find_moved_file(node->config, path);
    return moved ? moved->text : text;
}

bool lam_node_replace_file(lam_node *node, const char *text, lam_error *err)
{
    const char *path = lam_node_path(node);
    return !path || lam_config_keep_file(node->config, (lam_kept_file){path, text}, err);
}
