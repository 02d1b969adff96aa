/* Building and walking the tree. */
#include "config/node.h"

#include <inttypes.h>
#include <string.h>
#include <strings.h>

#include "base/number.h"

lam_node *lam_config_root(lam_config *config)
{
    return config->root;
}

lam_node *lam_node_add(lam_node *parent, const char *key)
{
    if (!parent)
        return NULL;
    lg_arena *arena = &parent->config->arena;
    lam_node **items =
        (lam_node **)lg_arena_grow(arena, (void *)parent->items, parent->count, sizeof(lam_node *));
    lam_node *node = lg_arena_alloc(arena, 1, sizeof *node);
    const char *kept_key = key ? lg_arena_copy(arena, key, strlen(key)) : NULL;
    if (!items || !node || (key && !kept_key))
        return NULL;
    *node = (lam_node){.config = parent->config,
                       .parent = parent,
                       .kind = LAM_SCALAR,
                       .key = kept_key,
                       .text = "",
                       .folder = parent->folder};
    parent->items = items;
    parent->items[parent->count++] = node;
    return node;
}

lam_node *lam_node_entry(const lam_node *map, const char *key)
{
    for (size_t i = 0; map && map->kind == LAM_MAPPING && i < map->count; i++)
        if (strcmp(map->items[i]->key, key) == 0)
            return map->items[i];
    return NULL;
}

/* Keys mostly keep their order, which saves the search. */
lam_node *lam_node_counterpart(const lam_node *node, size_t index, const lam_node *other)
{
    const char *key = node->items[index]->key;
    if (index < other->count && (!key || strcmp(other->items[index]->key, key) == 0))
        return other->items[index];
    return key ? lam_node_entry(other, key) : NULL;
}

bool lam_node_is_null(const lam_node *node)
{
    return !node || (node->kind == LAM_SCALAR && !node->is_quoted &&
                     (!node->text[0] || strcmp(node->text, "~") == 0 ||
                      strcasecmp(node->text, "null") == 0));
}

static lam_place place_in(const lg_yaml *yaml, const lg_yaml_node *node, lam_place otherwise)
{
    return yaml && node ? lg_yaml_place(yaml, node->line, node->column) : otherwise;
}

void lam_node_fill(lam_node *node, const lg_yaml_node *value, const lg_yaml *yaml)
{
    static const lam_node_kind kinds[] = {
        [LG_YAML_SCALAR] = LAM_SCALAR, [LG_YAML_LIST] = LAM_LIST, [LG_YAML_MAPPING] = LAM_MAPPING};
    node->kind = kinds[value->kind];
    node->text = value->text;
    node->is_quoted = value->quoted;
    node->is_path = false;
    node->original_path = NULL;
    node->place = place_in(yaml, value, node->place);
    node->items = NULL;
    node->count = 0;
    for (size_t i = 0; i < value->count; i++) {
        const lg_yaml_entry entry = value->entries[i];
        lam_node *item = lam_node_add(node, entry.key ? entry.key->text : NULL);
        if (!item)
            return;
        item->place = node->place;
        item->key_place = place_in(yaml, entry.key, node->place);
        lam_node_fill(item, entry.value, yaml);
    }
}

void lam_node_set_text(lam_node *node, const char *text, bool is_quoted)
{
    const char *copy = node ? lg_arena_copy(&node->config->arena, text, strlen(text)) : NULL;
    if (copy)
        lam_node_fill(node, &(lg_yaml_node){.text = copy, .quoted = is_quoted}, NULL);
}

void lam_node_set_int(lam_node *node, int64_t value)
{
    char text[32];
    (void)snprintf(text, sizeof text, "%" PRId64, value);
    lam_node_set_text(node, text, false);
}

void lam_node_set_number(lam_node *node, double value)
{
    lam_number_text number = lam_number_format(value, 15);
    if (lam_number_parse(number.text, NULL) != value)
        number = lam_number_format(value, 17);
    /* Readers of YAML 1.1 take 1e-05 for text, and 1.0e-05 for a number. */
    const int digits = (int)strcspn(number.text, ".e");
    char text[sizeof number.text + 8];
    lg_text out = lg_text_over(text, sizeof text);
    lg_text_add(&out, "%.*s%s%s", digits, number.text, number.text[digits] == 'e' ? ".0" : "",
                number.text + digits);
    lam_node_set_text(node, text, false);
}

lam_node_kind lam_node_kind_of(const lam_node *node)
{
    return node ? node->kind : LAM_ABSENT;
}

size_t lam_node_count(const lam_node *node)
{
    if (!node)
        return 0;
    return node->kind == LAM_SCALAR ? 1 : node->count;
}

lam_node *lam_node_at(lam_node *node, size_t index)
{
    if (index >= lam_node_count(node))
        return NULL;
    lam_node *item = node->kind == LAM_SCALAR ? node : node->items[index];
    item->is_known = true;
    return item;
}

const char *lam_node_key_at(lam_node *map, size_t index)
{
    const lam_node *item = lam_node_kind_of(map) == LAM_MAPPING ? lam_node_at(map, index) : NULL;
    return item ? item->key : NULL;
}

void lam_node_skip(lam_node *node)
{
    if (!node)
        return;
    node->is_known = true;
    for (size_t i = 0; i < node->count; i++)
        lam_node_skip(node->items[i]);
}

static void add_name(lg_text *out, const lam_node *node)
{
    const lam_node *parent = node->parent;
    if (parent->parent) {
        add_name(out, parent);
        lg_text_add(out, ".");
    }
    if (node->key) {
        lg_text_add(out, "%s", node->key);
        return;
    }
    size_t index = 0;
    while (index < parent->count && parent->items[index] != node)
        index++;
    lg_text_add(out, "%zu", index);
}

lam_node_label lam_node_name(const lam_node *node)
{
    lam_node_label label;
    lg_text out = lg_text_over(label.text, sizeof label.text);
    if (node->parent)
        add_name(&out, node);
    else
        lg_text_add(&out, "the config");
    return label;
}

lam_node_label lam_node_found(const lam_node *node)
{
    lam_node_label label;
    lg_text out = lg_text_over(label.text, sizeof label.text);
    if (lam_node_is_null(node))
        lg_text_add(&out, "nothing");
    else if (node->kind == LAM_SCALAR)
        lg_text_add(&out, "'%.80s'", node->text);
    else if (node->kind == LAM_LIST)
        lg_text_add(&out, "a list of %zu", node->count);
    else
        lg_text_add(&out, "a mapping");
    return label;
}
