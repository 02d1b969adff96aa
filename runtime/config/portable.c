/* The paths of a config in a model file. People pass models on, so these name no more of their
 * folders than it takes to find the files again. */
#include <string.h>

#include "base/file.h"
#include "config/node.h"

/* The last part, with any slashes after it. */
static const char *last_part(const char *path)
{
    const char *part = path + strlen(path);
    while (part > path && part[-1] == '/')
        part--;
    while (part > path && part[-1] != '/')
        part--;
    return part;
}

/* The length of the folder that both start with, and its slash. `folder` may lack that. */
static size_t shared_length(const char *path, const char *folder)
{
    size_t length = 0;
    for (size_t i = 0; path[i]; i++) {
        if (path[i] == '/' && (folder[i] == '/' || !folder[i]))
            length = i + 1;
        if (path[i] != folder[i])
            break;
    }
    return length;
}

void lam_config_add_portable_path(lg_text *out, const lam_config *config, const char *path,
                                  const char *home)
{
    size_t shared = (size_t)(last_part(path) - path);
    if (lam_config_find_file(config, path)) {
        /* They need only be told apart. */
        for (size_t i = 0; i < config->file_count; i++) {
            const size_t length = shared_length(path, config->files[i].path);
            shared = length < shared ? length : shared;
        }
    } else if (home && shared_length(path, home) > 1) {
        shared = shared_length(path, home);
        for (const char *at = home + shared - 1; *at; at++)
            lg_text_add(out, "%s", *at == '/' ? "../" : "");
    }
    lg_text_add(out, "%s", path + shared);
}

static bool ends_in_parts(const char *path, const char *parts)
{
    const size_t length = strlen(path), own = strlen(parts);
    return own < length && path[length - own - 1] == '/' && strcmp(path + length - own, parts) == 0;
}

const lam_kept_file *lam_config_find_moved_file(const lam_config *config, const char *path)
{
    const lam_kept_file *best = NULL;
    for (size_t i = 0; config->origin.is_sealed && i < config->file_count; i++) {
        const lam_kept_file *file = &config->files[i];
        if (ends_in_parts(path, file->path + shared_length(file->path, config->origin.folder)) &&
            (!best || strlen(file->path) > strlen(best->path)))
            best = file;
    }
    return best;
}

static void adopt_paths(lam_node *node, const lam_node *other)
{
    lam_config *config = node->config;
    if (!other || node->kind != other->kind)
        return;
    for (size_t i = 0; i < node->count; i++)
        adopt_paths(node->items[i], lam_node_counterpart(node, i, other));
    if (other->text[0] != '/' || !ends_in_parts(other->text, node->text))
        return;
    const char *as_kept = lg_arena_format(&config->arena, "%s/%s", node->folder, node->text);
    if (as_kept && lam_config_find_file(config, as_kept))
        node->original_path = lg_arena_copy(&config->arena, other->text, strlen(other->text));
    else if (as_kept && strcmp(last_part(other->text), node->text) == 0)
        lam_node_set_text(node, other->text, true);
}

void lam_config_adopt_paths(lam_config *config, const lam_config *other)
{
    adopt_paths(config->root, other->root);
}
