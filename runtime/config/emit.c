/* The tree as YAML. */
#include <fnmatch.h>
#include <string.h>

#include "config/node.h"

/* Readers of YAML 1.1 would see a boolean, a date or a number where Lamina sees text. */
static bool is_more_to_others(const char *text)
{
    return fnmatch(
               "@(y|n|yes|no|on|off|+([0-9])-+([0-9])-+([0-9])|?([-+])0[xbo]*|?([-+]).inf|.nan)",
               text, FNM_EXTMATCH | FNM_CASEFOLD) == 0;
}

static bool can_stand_plain(const char *text)
{
    static const char harmless[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
                                   "0123456789_./+-";
    return text[0] && !text[strspn(text, harmless)] && strcmp(text, "-") != 0 &&
           strncmp(text, "---", 3) != 0 && !is_more_to_others(text);
}

static void add_scalar(lg_text *out, const char *text, bool is_quoted)
{
    if (!is_quoted && can_stand_plain(text))
        lg_text_add(out, "%s", text);
    else
        lg_text_quote(out, text);
}

/* How paths are written. */
typedef struct path_form {
    bool is_portable;
    const char *home;
} path_form;

static void add_path(lg_text *out, const lam_node *node, const char *home)
{
    lg_text path = {0};
    lam_config_add_portable_path(&path, node->config, node->text, home);
    add_scalar(out, path.data ? path.data : "", true);
    out->failed |= path.failed;
    lg_text_release(&path);
}

static bool is_left_out(const lam_node *node)
{
    return node->key && lam_node_is_null(node);
}

static void add_inline(lg_text *out, const lam_node *node, path_form paths)
{
    if (node->is_path && paths.is_portable) {
        add_path(out, node, paths.home);
        return;
    }
    if (node->kind == LAM_SCALAR) {
        const bool has_original = node->original_path && !paths.is_portable;
        add_scalar(out, has_original ? node->original_path : node->text, node->is_quoted);
        return;
    }
    const char *separator = "";
    lg_text_add(out, "%c", node->kind == LAM_LIST ? '[' : '{');
    for (size_t i = 0; i < node->count; i++) {
        const lam_node *item = node->items[i];
        if (is_left_out(item))
            continue;
        lg_text_add(out, "%s", separator);
        if (item->key) {
            add_scalar(out, item->key, false);
            lg_text_add(out, ": ");
        }
        add_inline(out, item, paths);
        separator = ", ";
    }
    lg_text_add(out, "%c", node->kind == LAM_LIST ? ']' : '}');
}

static bool takes_lines(const lam_node *node)
{
    for (size_t i = 0; i < node->count; i++) {
        const lam_node *item = node->items[i];
        if (item->key ? !is_left_out(item) : item->kind == LAM_MAPPING)
            return true;
    }
    return false;
}

/* The first line is already indented. */
static void add_lines(lg_text *out, const lam_node *node, int indent, path_form paths)
{
    int margin = 0;
    for (size_t i = 0; i < node->count; i++) {
        const lam_node *item = node->items[i];
        if (is_left_out(item))
            continue;
        lg_text_add(out, "%*s", margin, "");
        margin = indent;
        if (item->key)
            add_scalar(out, item->key, false);
        if (item->key && takes_lines(item))
            lg_text_add(out, ":\n%*s", indent + 2, "");
        else
            lg_text_add(out, "%c ", item->key ? ':' : '-');
        if (takes_lines(item)) {
            add_lines(out, item, indent + 2, paths);
        } else {
            add_inline(out, item, paths);
            lg_text_add(out, "\n");
        }
    }
}

static char *emit(const lam_config *config, path_form paths, lam_error *err)
{
    lg_text out = {0};
    add_lines(&out, config->root, 0, paths);
    char *text = lg_text_take(&out);
    if (!text)
        (void)lam_fail_memory(err);
    return text;
}

char *lam_config_emit(const lam_config *config, lam_error *err)
{
    return emit(config, (path_form){0}, err);
}

char *lam_config_emit_portable(const lam_config *config, const char *home, lam_error *err)
{
    return emit(config, (path_form){true, home}, err);
}

char *lam_node_summarize(const lam_node *map, const char *exempt)
{
    lg_text out = {0};
    for (size_t i = 0; lam_node_kind_of(map) == LAM_MAPPING && i < map->count; i++) {
        const lam_node *item = map->items[i];
        if (is_left_out(item) || strcmp(item->key, exempt) == 0)
            continue;
        lg_text_add(&out, "%s%s: ", out.length ? ", " : "", item->key);
        add_inline(&out, item, (path_form){0});
    }
    return lg_text_take(&out);
}
