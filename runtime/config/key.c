/* Asking a mapping for its keys. */
#include <math.h>
#include <string.h>
#include <strings.h>

#include "base/memory.h"
#include "config/node.h"

/* A section that is left empty is a mapping without keys. */
static bool require_mapping(lam_node *map)
{
    if (!map)
        return false;
    if (lam_node_is_null(map))
        lam_node_fill(map, &(lg_yaml_node){.kind = LG_YAML_MAPPING, .text = ""}, NULL);
    if (map->kind != LAM_MAPPING)
        lam_node_reject(map,
                        "%s must hold keys, not %s; write 'key: value', with a space after the "
                        "colon, on an indented line or in braces",
                        lam_node_name(map).text, lam_node_found(map).text);
    return map->kind == LAM_MAPPING;
}

static void record_asked_key(lam_node *map, const char *key)
{
    for (size_t i = 0; i < map->asked_count; i++)
        if (strcmp(map->asked[i], key) == 0)
            return;
    lg_arena *arena = &map->config->arena;
    const char **asked =
        (const char **)lg_arena_grow(arena, (void *)map->asked, map->asked_count, sizeof key);
    const char *copy = lg_arena_copy(arena, key, strlen(key));
    if (asked && copy) {
        map->asked = asked;
        map->asked[map->asked_count++] = copy;
    }
}

lam_node *lam_key_find(lam_node *map, const char *key)
{
    if (!require_mapping(map))
        return NULL;
    record_asked_key(map, key);
    lam_node *node = lam_node_entry(map, key);
    if (node)
        node->is_known = true;
    lam_node *override = lam_key_find(map->overrides, key);
    if (override)
        return override;
    return lam_node_is_null(node) ? NULL : node;
}

void lam_node_override(lam_node *map, lam_node *overrides)
{
    if (map)
        map->overrides = overrides;
}

const char *lam_key_peek(const lam_node *map, const char *key)
{
    const lam_node *node = lam_node_entry(map, key);
    return !lam_node_is_null(node) && node->kind == LAM_SCALAR ? node->text : NULL;
}

const char *lam_key_peek_name(const lam_node *map, size_t index)
{
    return index < map->count ? map->items[index]->key : NULL;
}

lam_node *lam_key_require(lam_node *map, const char *key, const char *example)
{
    lam_node *node = lam_key_find(map, key);
    if (node || !map)
        return node;
    const size_t length = strlen(key);
    const bool has_key = strncmp(example, key, length) == 0 && example[length] == ':';
    lam_node_reject(map, "%s needs '%s'; add it, as in `%s%s%s`", lam_node_name(map).text, key,
                    has_key ? "" : key, has_key ? "" : ": ", example);
    return NULL;
}

/* The node that takes a value which the user did not give. */
static lam_node *slot(lam_node *map, const char *key)
{
    if (!require_mapping(map))
        return NULL;
    lam_node *node = lam_node_entry(map, key);
    if (!node)
        node = lam_node_add(map, key);
    lam_node_skip(node);
    return node;
}

void lam_key_put(lam_node *map, const char *key, const char *format, ...)
{
    lam_node *node = slot(map, key);
    if (!node)
        return;
    lg_text text = {0};
    va_list arguments;
    va_start(arguments, format);
    lg_text_vadd(&text, format, arguments);
    va_end(arguments);
    lg_arena *arena = &node->config->arena;
    lg_yaml yaml;
    if (text.failed)
        arena->failed = true;
    else if (lg_yaml_parse(&yaml, arena, NULL, text.data, text.length))
        lam_node_fill(node, yaml.root, NULL);
    else
        lam_node_reject(node, "%s", yaml.problem);
    lam_node_skip(node);
    lg_text_release(&text);
}

lam_node *lam_key_section(lam_node *map, const char *key)
{
    lam_node *node = lam_key_find(map, key);
    if (!node)
        node = slot(map, key);
    return require_mapping(node) ? node : NULL;
}

bool lam_key_bool(lam_node *map, const char *key, bool fallback)
{
    static const char *const spellings[] = {"false", "true", "no", "yes", "off",
                                            "on",    "n",    "y",  "0",   "1"};
    lam_node *node = lam_key_find(map, key);
    if (!node) {
        lam_node_set_text(slot(map, key), spellings[fallback], false);
        return fallback;
    }
    for (size_t i = 0; i < LAM_COUNT(spellings); i++) {
        if (strcasecmp(node->text, spellings[i]) == 0) {
            lam_node_set_text(node, spellings[i % 2], false);
            return i % 2;
        }
    }
    lam_node_reject(node, "%s cannot be %s; choose true or false", lam_node_name(node).text,
                    lam_node_found(node).text);
    return fallback;
}

/* A default outside the range means "none". It stays out of the tree, which must read back. */

int64_t lam_key_int(lam_node *map, const char *key, int64_t fallback, int64_t least, int64_t most)
{
    lam_node *node = lam_key_find(map, key);
    if (!node && fallback >= least && fallback <= most)
        lam_node_set_int(slot(map, key), fallback);
    return node ? lam_node_int(node, least, most) : fallback;
}

static bool is_within(double value, double least, double most)
{
    return isfinite(value) && value >= least && value <= most;
}

double lam_key_number(lam_node *map, const char *key, double fallback, double least, double most)
{
    lam_node *node = lam_key_find(map, key);
    if (!node && is_within(fallback, least, most))
        lam_node_set_number(slot(map, key), fallback);
    return node ? lam_node_number(node, least, most) : fallback;
}

const char *lam_key_text(lam_node *map, const char *key, const char *fallback)
{
    lam_node *node = lam_key_find(map, key);
    if (node)
        return lam_node_text(node);
    node = fallback ? slot(map, key) : NULL;
    if (!node)
        return fallback;
    lam_node_set_text(node, fallback, false);
    node->is_quoted = lam_node_is_null(node) || lam_node_is_number(node);
    return node->text;
}

int lam_key_choice(lam_node *map, const char *key, const char *const *choices, int fallback)
{
    lam_node *node = lam_key_find(map, key);
    if (!node && fallback >= 0)
        lam_node_set_text(slot(map, key), choices[fallback], false);
    return node ? lam_node_choice(node, choices) : fallback;
}

/* Finds the nodes of a pair, which are one and the same for a single number. */
static bool split_pair(lam_node *node, lam_node *halves[2])
{
    const size_t count = lam_node_count(node);
    const bool is_text = node->kind == LAM_SCALAR && strpbrk(node->text, "x ,;");
    if (node->kind == LAM_MAPPING || is_text || count < 1 || count > 2) {
        lam_node_reject(node,
                        "%s must be one number or two, not %s; write a pair as [A, B], with a "
                        "point for decimals",
                        lam_node_name(node).text, lam_node_found(node).text);
        return false;
    }
    halves[0] = lam_node_at(node, 0);
    halves[1] = lam_node_at(node, count - 1);
    return true;
}

static lam_node *list_slot(lam_node *map, const char *key)
{
    lam_node *list = slot(map, key);
    if (list)
        lam_node_fill(list, &(lg_yaml_node){.kind = LG_YAML_LIST, .text = ""}, NULL);
    return list;
}

void lam_key_int_pair(lam_node *map, const char *key, int64_t pair[2], int64_t least, int64_t most)
{
    lam_node *node = lam_key_find(map, key), *halves[2];
    if (node && split_pair(node, halves)) {
        for (int i = 0; i < 2; i++)
            pair[i] = lam_node_int(halves[i], least, most);
    } else if (!node && LAM_MIN(pair[0], pair[1]) >= least && LAM_MAX(pair[0], pair[1]) <= most) {
        lam_node *list = list_slot(map, key);
        for (int i = 0; i < 2; i++)
            lam_node_set_int(lam_node_add(list, NULL), pair[i]);
    }
}

void lam_key_number_pair(lam_node *map, const char *key, double pair[2], double least, double most)
{
    lam_node *node = lam_key_find(map, key), *halves[2];
    if (node && split_pair(node, halves)) {
        for (int i = 0; i < 2; i++)
            pair[i] = lam_node_number(halves[i], least, most);
    } else if (!node && is_within(pair[0], least, most) && is_within(pair[1], least, most)) {
        lam_node *list = list_slot(map, key);
        for (int i = 0; i < 2; i++)
            lam_node_set_number(lam_node_add(list, NULL), pair[i]);
    }
}

void lam_key_put_paths(lam_node *map, const char *key, const char *const *paths, size_t count)
{
    lam_node *list = list_slot(map, key);
    if (!list || !lam_config_working_folder(list->config, &list->folder, &list->config->mistake))
        return;
    for (size_t i = 0; i < count; i++)
        lam_node_set_text(lam_node_add(list, NULL), paths[i], true);
}
