#include "support/yaml_tree.h"

#include <string.h>

#include "support/table.h"
#include "support/yaml_problem.h"

enum { NODE_WEIGHT = 16 };

typedef struct anchor {
    const lg_yaml_node *node;
    size_t weight;
    unsigned height;
} anchor;

typedef struct reader {
    lg_yaml *yaml;
    lg_arena *arena;
    lg_arena scratch;
    yaml_parser_t parser;
    yaml_event_t event;
    lg_table anchors;
    size_t weight, alias_weight; /* of all nodes so far, and of those that aliases stand for */
    unsigned depth, deepest;
} reader;

static lg_place place_of_node(const lg_yaml *yaml, const lg_yaml_node *node)
{
    return lg_yaml_place(yaml, node->line, node->column);
}

static bool advance(reader *r)
{
    yaml_event_delete(&r->event);
    if (yaml_parser_parse(&r->parser, &r->event))
        return true;
    r->arena->failed |= r->parser.error == YAML_MEMORY_ERROR;
    return false;
}

static lg_place here(const reader *r)
{
    return lg_yaml_place_of_mark(r->yaml, r->event.start_mark);
}

static bool reach_depth(reader *r, unsigned depth)
{
    r->deepest = depth > r->deepest ? depth : r->deepest;
    return depth <= LG_YAML_MAX_DEPTH ||
           lg_yaml_fail(r->yaml, here(r), "this is nested more than %d deep; flatten it",
                        LG_YAML_MAX_DEPTH);
}

static bool read_alias(reader *r, const lg_yaml_node **node)
{
    const char *name = (const char *)r->event.data.alias.anchor;
    const anchor *target = lg_table_find(&r->anchors, name);
    if (!target)
        return lg_yaml_fail(
            r->yaml, here(r),
            "no finished node is named '&%.60s'; define it above, or put quotes around "
            "text that starts with '*'",
            name);
    r->weight += target->weight;
    r->alias_weight += target->weight;
    if (r->alias_weight > LG_YAML_MAX_ALIAS_BYTES)
        return lg_yaml_fail(r->yaml, here(r), "the aliases stand for more than %d MiB; use fewer",
                            LG_YAML_MAX_ALIAS_BYTES >> 20);
    *node = target->node;
    return reach_depth(r, r->depth + target->height);
}

static bool read_scalar(reader *r, lg_yaml_node *node)
{
    const char *text = (const char *)r->event.data.scalar.value;
    const size_t length = r->event.data.scalar.length;
    if (strlen(text) != length)
        return lg_yaml_fail(r->yaml, here(r), "this text holds a NUL character; remove it");
    r->weight += length;
    node->quoted = r->event.data.scalar.style != YAML_PLAIN_SCALAR_STYLE;
    node->text = lg_arena_copy(r->arena, text, length);
    return node->text != NULL;
}

static bool add_entry(reader *r, lg_yaml_node *node, lg_yaml_entry entry)
{
    lg_yaml_entry *entries =
        lg_arena_grow(r->arena, (void *)node->entries, node->count, sizeof entry);
    if (!entries)
        return false;
    entries[node->count++] = entry;
    node->entries = entries;
    return true;
}

/* Adds the entries that `node` lacks from a mapping, or from a list of them. */
static bool merge(reader *r, lg_yaml_node *node, lg_table *keys, const lg_yaml_node *source)
{
    if (source->kind == LG_YAML_SCALAR)
        return lg_yaml_fail(r->yaml, place_of_node(r->yaml, source),
                            "'<<' merges mappings; give it an alias such as *defaults");
    for (size_t i = 0; i < source->count; i++) {
        const lg_yaml_entry entry = source->entries[i];
        if (!entry.key) {
            if (!merge(r, node, keys, entry.value))
                return false;
        } else if (!lg_table_find(keys, entry.key->text) &&
                   !(lg_table_put(keys, &r->scratch, entry.key->text, (void *)entry.key) &&
                     add_entry(r, node, entry))) {
            return false;
        }
    }
    return true;
}

static bool read_node(reader *r, const lg_yaml_node **result);

static bool read_list(reader *r, lg_yaml_node *node)
{
    node->kind = LG_YAML_LIST;
    while (advance(r)) {
        lg_yaml_entry entry = {0};
        if (r->event.type == YAML_SEQUENCE_END_EVENT)
            return true;
        if (!read_node(r, &entry.value) || !add_entry(r, node, entry))
            break;
    }
    return false;
}

static bool read_key(reader *r, lg_table *keys, lg_yaml_entry *entry)
{
    if (!read_node(r, &entry->key) || !entry->key)
        return false;
    const lg_yaml_node *key = entry->key;
    if (key->kind != LG_YAML_SCALAR)
        return lg_yaml_fail(r->yaml, place_of_node(r->yaml, key),
                            "a key must be plain text; put quotes around it");
    const lg_yaml_node *earlier = lg_table_find(keys, key->text);
    if (earlier)
        return lg_yaml_fail(r->yaml, place_of_node(r->yaml, key),
                            "'%.60s' is given twice, first on line %u; rename or remove one",
                            key->text, (unsigned)earlier->line);
    return lg_table_put(keys, &r->scratch, key->text, (void *)key);
}

static bool read_mapping(reader *r, lg_yaml_node *node)
{
    const bool in_braces = r->event.data.mapping_start.style == YAML_FLOW_MAPPING_STYLE;
    const lg_yaml_node *merged = NULL;
    lg_table keys = {0};
    node->kind = LG_YAML_MAPPING;
    while (advance(r)) {
        lg_yaml_entry entry = {0};
        if (r->event.type == YAML_MAPPING_END_EVENT)
            return !merged || merge(r, node, &keys, merged);
        if (!read_key(r, &keys, &entry) || !advance(r) || !read_node(r, &entry.value))
            break;
        if (in_braces && lg_yaml_is_empty(entry.value))
            return lg_yaml_fail(
                r->yaml, place_of_node(r->yaml, entry.key),
                "'%.60s' has no value; inside braces, put quotes around text that has "
                "commas, and a space after each key's colon",
                entry.key->text);
        if (!entry.key->quoted && strcmp(entry.key->text, "<<") == 0)
            merged = entry.value;
        else if (!add_entry(r, node, entry))
            break;
    }
    return false;
}

static const char *anchor_name(const yaml_event_t *event)
{
    if (event->type == YAML_SCALAR_EVENT)
        return (const char *)event->data.scalar.anchor;
    if (event->type == YAML_SEQUENCE_START_EVENT)
        return (const char *)event->data.sequence_start.anchor;
    return (const char *)event->data.mapping_start.anchor;
}

static bool add_anchor(reader *r, const char *name, anchor value)
{
    anchor *stored = lg_arena_alloc(&r->scratch, 1, sizeof *stored);
    if (stored)
        *stored = value;
    return stored && lg_table_put(&r->anchors, &r->scratch, name, stored);
}

/* Reads from the current event to the node's last one. */
static bool read_node(reader *r, const lg_yaml_node **result)
{
    const yaml_event_type_t type = r->event.type;
    if (type == YAML_ALIAS_EVENT)
        return read_alias(r, result);
    const char *name = anchor_name(&r->event);
    name = name ? lg_arena_copy(&r->scratch, name, strlen(name)) : NULL;
    lg_yaml_node *node = lg_arena_alloc(r->arena, 1, sizeof *node);
    if (!node)
        return false;
    node->text = "";
    node->line = (uint32_t)r->event.start_mark.line + 1;
    node->column = (uint32_t)r->event.start_mark.column + 1;
    node->file = r->yaml->file;
    *result = node;

    const size_t weight_before = r->weight;
    const unsigned deepest_before = r->deepest;
    r->weight += NODE_WEIGHT;
    r->deepest = 0;
    if (!reach_depth(r, ++r->depth))
        return false;
    bool ok = false;
    if (type == YAML_SCALAR_EVENT)
        ok = read_scalar(r, node);
    else
        ok = type == YAML_SEQUENCE_START_EVENT ? read_list(r, node) : read_mapping(r, node);
    const anchor measured = {node, r->weight - weight_before, r->deepest - --r->depth};
    return ok && reach_depth(r, deepest_before) && (!name || add_anchor(r, name, measured));
}

static bool read_stream(reader *r)
{
    static const lg_yaml_node nothing = {.line = 1, .column = 1, .text = ""};
    r->yaml->root = &nothing;
    while (advance(r)) {
        if (r->event.type == YAML_STREAM_END_EVENT)
            return true;
        if (r->event.type != YAML_DOCUMENT_START_EVENT)
            continue;
        const lg_place start = here(r);
        const lg_yaml_node *root = &nothing;
        if (!advance(r) || !read_node(r, &root))
            break;
        if (lg_yaml_is_empty(root))
            continue;
        if (r->yaml->root != &nothing)
            return lg_yaml_fail(r->yaml, start,
                                "a second document starts here; keep one in each file");
        r->yaml->root = root;
    }
    return false;
}

bool lg_yaml_parse(lg_yaml *yaml, lg_arena *arena, const char *file, const char *text,
                   size_t length)
{
    *yaml = (lg_yaml){.file = file ? lg_arena_copy(arena, file, strlen(file)) : NULL};
    if (length > LG_YAML_MAX_BYTES)
        return lg_yaml_fail(
            yaml, (lg_place){.file = yaml->file},
            "the file is larger than %d MiB; check that it is the YAML file you meant",
            LG_YAML_MAX_BYTES >> 20);
    reader r = {.yaml = yaml, .arena = arena};
    const char *source = lg_arena_copy(arena, text, length);
    bool ok = false;
    if (source && lg_yaml_index_lines(yaml, arena, source, length) &&
        yaml_parser_initialize(&r.parser)) {
        yaml_parser_set_input_string(&r.parser, (const unsigned char *)source, length);
        ok = read_stream(&r);
        lg_yaml_explain(yaml, &r.parser, source);
        yaml_event_delete(&r.event);
        yaml_parser_delete(&r.parser);
    }
    arena->failed |= r.scratch.failed || (!ok && !yaml->problem[0]);
    lg_arena_release(&r.scratch);
    return arena->failed ? lg_yaml_fail(yaml, (lg_place){.file = yaml->file}, "out of memory") : ok;
}

const lg_yaml_node *lg_yaml_find(const lg_yaml_node *node, const char *key)
{
    for (size_t i = 0; node && node->kind == LG_YAML_MAPPING && i < node->count; i++)
        if (strcmp(node->entries[i].key->text, key) == 0)
            return node->entries[i].value;
    return NULL;
}

bool lg_yaml_is_empty(const lg_yaml_node *node)
{
    return node->kind == LG_YAML_SCALAR && !node->quoted && !node->text[0];
}
