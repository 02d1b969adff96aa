/* Finding and reporting what is wrong with a config. */
#include <string.h>

#include "base/memory.h"
#include "config/node.h"
#include "support/suggest.h"

lam_place lam_node_place(const lam_node *node)
{
    for (const lam_node *at = node; at; at = at->parent) {
        /* A section is best shown by its heading. */
        const bool has_heading = at->kind == LAM_MAPPING && at->key;
        const lam_place place = has_heading ? at->key_place : at->place;
        if (place.file && at->parent)
            return place;
    }
    return (lam_place){.file = node ? node->config->origin.name : NULL};
}

void lam_node_reject(lam_node *node, const char *format, ...)
{
    if (!node || node->config->mistake.code != LAM_OK)
        return;
    va_list arguments;
    va_start(arguments, format);
    lam_error_vset(&node->config->mistake, LAM_E_INPUT, lam_node_place(node), format, arguments);
    va_end(arguments);
}

void lam_node_lack_memory(lam_node *node)
{
    if (node)
        node->config->arena.failed = true;
}

bool lam_config_check(const lam_config *config, lam_error *err)
{
    if (config->arena.failed)
        return lam_fail_memory(err);
    if (config->mistake.code == LAM_OK)
        return true;
    *err = config->mistake;
    return false;
}

bool lam_node_check(const lam_node *node, lam_error *err)
{
    return lam_config_check(node->config, err);
}

/* Unknown keys. */

static const lam_node *find_unknown(const lam_node *node)
{
    /* A mistake may have ended the reading before anybody looked into this mapping. */
    const bool is_read = node->asked_count > 0 || node->config->mistake.code == LAM_OK;
    for (size_t i = 0; i < node->count; i++) {
        const lam_node *item = node->items[i];
        const lam_node *unknown =
            item->key && !item->is_known && is_read ? item : find_unknown(item);
        if (unknown)
            return unknown;
    }
    return NULL;
}

/* A mapping in which somebody looked for `key`. */
static const lam_node *find_asking_map(const lam_node *node, const char *key)
{
    for (size_t i = 0; i < node->asked_count; i++)
        if (strcmp(node->asked[i], key) == 0)
            return node;
    const lam_node *asking_map = NULL;
    for (size_t i = 0; !asking_map && i < node->count; i++)
        asking_map = find_asking_map(node->items[i], key);
    return asking_map;
}

/* Returns whether the remedy is a likely one, and more than a list of all keys. */
static bool add_remedy(lg_text *out, const lam_node *unknown)
{
    const lam_node *map = unknown->parent;
    lg_suggestion nearest = {.wanted = unknown->key};
    for (size_t i = 0; i < map->asked_count; i++)
        lg_suggest(&nearest, map->asked[i]);
    const lam_node *asking_map = find_asking_map(map->config->root, unknown->key);
    if (asking_map && (asking_map->key || map->key || !asking_map->parent || !map->parent)) {
        if (asking_map->parent && unknown->key_place.line == 0)
            lg_text_add(out, "did you mean %s.%s?", lam_node_name(asking_map).text, unknown->key);
        else if (asking_map->parent == map->config->root && map->key && asking_map->key &&
                 strcmp(map->key, asking_map->key) == 0)
            lg_text_add(out, "move it into the %s at the left margin", asking_map->key);
        else if (asking_map->parent)
            lg_text_add(out, "move it into %s", lam_node_name(asking_map).text);
        else
            lg_text_add(out, "move it to the left margin");
        return true;
    }
    if (nearest.best) {
        lg_text_add(out, "did you mean '%s'?", nearest.best);
        return true;
    }
    lg_text_add(out, "remove it");
    for (size_t i = 0; i < map->asked_count; i++)
        lg_text_add(out, "%s%s", i == 0 ? ", or use one of " : ", ", map->asked[i]);
    return false;
}

bool lam_config_check_all(const lam_config *config, lam_error *err)
{
    const lam_node *unknown = config->arena.failed ? NULL : find_unknown(config->root);
    if (!unknown)
        return lam_config_check(config, err);
    char remedy[1024];
    lg_text out = lg_text_over(remedy, sizeof remedy);
    /* After a mistake, a key may be unknown only because its reader gave up early. */
    if (!add_remedy(&out, unknown) && !lam_config_check(config, err))
        return false;
    const lam_place place = unknown->key_place.file ? unknown->key_place : lam_node_place(unknown);
    return lam_fail_at(err, LAM_E_INPUT, place, "unknown key '%.80s' in %s; %s", unknown->key,
                       lam_node_name(unknown->parent).text, remedy);
}

/* Typography. YAML takes these characters for part of the text, which nobody means. */

static bool check_text(const char *text, lam_place place, lam_error *err)
{
    static const char *const curly_quotes[] = {"\u201c", "\u201d", "\u201e",
                                               "\u2018", "\u2019", "\u201a"};
    static const char no_break_space[] = "\u00a0";
    for (size_t i = 0; i < LAM_COUNT(curly_quotes); i++)
        if (strncmp(text, curly_quotes[i], strlen(curly_quotes[i])) == 0)
            return lam_fail_at(err, LAM_E_INPUT, place,
                               "these are curly quotes, as word processors type them; use "
                               "straight quotes (\")");
    const char *space = strstr(text, no_break_space);
    if (space && (space == text || strchr(":-", space[-1]) || !space[strlen(no_break_space)]))
        return lam_fail_at(err, LAM_E_INPUT, place,
                           "there is a no-break space here, as web pages have them; type an "
                           "ordinary space in its place");
    return true;
}

bool lam_node_check_typography(const lam_node *node, lam_error *err)
{
    if (node->key && !check_text(node->key, node->key_place, err))
        return false;
    if (!node->is_quoted && !check_text(node->text, node->place, err))
        return false;
    for (size_t i = 0; i < node->count; i++)
        if (!lam_node_check_typography(node->items[i], err))
            return false;
    return lam_config_check(node->config, err);
}
