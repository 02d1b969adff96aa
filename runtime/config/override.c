/* Overrides of a config, written KEY=VALUE. */
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "config/node.h"

static lam_place place_in(const char *assignment, const char *at)
{
    return (lam_place){.file = "override",
                       .column = (uint64_t)(at - assignment) + 1,
                       .line_text = assignment,
                       .line_length = strlen(assignment)};
}

/* By its index, or by the `name` or else the `type` of the first item that has it. */
static lam_node *find_item(lam_node *list, const char *part)
{
    if (!part[strspn(part, "0123456789")]) {
        const unsigned long long index = strtoull(part, NULL, 10);
        return index < list->count ? list->items[index] : NULL;
    }
    for (size_t i = 0; i < list->count; i++) {
        const char *name = lam_key_peek(list->items[i], "name");
        name = name ? name : lam_key_peek(list->items[i], "type");
        if (name && strcasecmp(name, part) == 0)
            return list->items[i];
    }
    return NULL;
}

/* Steps from *node to its entry or item `part`, adding a key that is not there. */
static bool descend(lam_node **node, const char *part, lam_place place, lam_error *err)
{
    lam_node *parent = *node;
    if (!part[0])
        return lam_fail_at(err, LAM_E_INPUT, place,
                           "a key is missing here; write it as in train.epochs=5");
    if (lam_node_is_null(parent))
        lam_node_fill(parent, &(lg_yaml_node){.kind = LG_YAML_MAPPING, .text = ""}, NULL);
    if (parent->kind == LAM_SCALAR)
        return lam_fail_at(err, LAM_E_INPUT, place, "%s is %s, which has no parts; set it whole",
                           lam_node_name(parent).text, lam_node_found(parent).text);
    if (parent->kind == LAM_LIST) {
        *node = find_item(parent, part);
        return *node || lam_fail_at(err, LAM_E_INPUT, place,
                                    "%s is %s, and has no item '%.80s'; count from 0, as in "
                                    "layers.0.size=[30,20]",
                                    lam_node_name(parent).text, lam_node_found(parent).text, part);
    }
    *node = lam_node_entry(parent, part);
    if (*node)
        return true;
    *node = lam_node_add(parent, part);
    if (!*node)
        return lam_fail_memory(err);
    (*node)->key_place = place;
    (*node)->place = place;
    return true;
}

/* What is not a list, a mapping or in quotes is taken as it stands: the shell has had its turn. */
static bool read_value(lam_config *config, const char *text, lam_place place, lg_yaml_node *value,
                       lam_error *err)
{
    lg_yaml yaml;
    *value = (lg_yaml_node){.text = text};
    if (!text[0] || !strchr("[{\"'", text[0]))
        return true;
    if (!lg_yaml_parse(&yaml, &config->arena, NULL, text, strlen(text)))
        return lam_config_check(config, err) &&
               lam_fail_at(err, LAM_E_INPUT, place, "%s", yaml.problem);
    *value = *yaml.root;
    return true;
}

static bool assign(lam_config *config, lam_override override, lam_error *err)
{
    const char *text = override.assignment, *equals = strchr(text, '=');
    if (!equals)
        return lam_fail_at(err, LAM_E_INPUT, place_in(text, text + strlen(text)),
                           "there is no '='; write KEY=VALUE, as in train.epochs=5");
    const char *written = equals + 1 + strspn(equals + 1, " ");
    lg_yaml_node value;
    if (!read_value(config, written, place_in(text, written), &value, err))
        return false;
    lam_node *node = config->root;
    int depth = 0;
    for (const char *at = text; at <= equals; at += strcspn(at, ".=") + 1) {
        size_t length = strcspn(at, ".=");
        while (length && at[length - 1] == ' ')
            length--;
        const char *part = lg_arena_copy(&config->arena, at, length);
        if (!part)
            return lam_config_check(config, err);
        if (++depth > LG_YAML_MAX_DEPTH)
            return lam_fail_at(err, LAM_E_INPUT, place_in(text, at),
                               "no key lies this deep; write it as in train.epochs=5");
        if (!descend(&node, part, place_in(text, at), err))
            return false;
        if (at + strcspn(at, ".=") == equals)
            node->key_place = place_in(text, at);
    }
    node->folder = override.folder;
    node->place = place_in(text, written);
    lam_node_fill(node, &value, NULL);
    return lam_node_check_typography(node, err);
}

bool lam_config_override(lam_config *config, lam_override override, lam_error *err)
{
    lg_arena *arena = &config->arena;
    const lam_override copy = {lg_arena_format(arena, "%s", override.assignment),
                               lg_arena_format(arena, "%s", override.folder)};
    if (!copy.assignment || !copy.folder)
        return lam_config_check(config, err);
    if (!assign(config, copy, err))
        return false;
    lam_override *overrides =
        lg_arena_grow(arena, config->overrides, config->override_count, sizeof copy);
    if (!overrides)
        return lam_config_check(config, err);
    config->overrides = overrides;
    config->overrides[config->override_count++] = copy;
    return true;
}

bool lam_config_set(lam_config *config, const char *assignment, lam_error *err)
{
    lam_override override = {.assignment = assignment};
    return lam_config_working_folder(config, &override.folder, err) &&
           lam_config_override(config, override, err);
}
