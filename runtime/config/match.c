/* Whether a config still says what its checkpoint's did. */
#include <string.h>

#include "base/file.h"
#include "config/node.h"

#define REMEDY                                                                                     \
    "undo the change to resume, or start a new run from those weights with the option `from`"

static bool is_same_scalar(lam_node *node, const lam_node *saved)
{
    if (strcmp(node->text, saved->text) == 0)
        return true;
    return (node->is_path || saved->text[0] == '/') && node->kind == LAM_SCALAR &&
           strcmp(lam_path_name(lam_node_path(node)), lam_path_name(saved->text)) == 0;
}

static bool fail_changed(const lam_node *at, const lam_node *node, const lam_node *saved,
                         lam_error *err)
{
    return lam_fail_at(err, LAM_E_INPUT, lam_node_place(at),
                       "the config has changed: %s is %s, but the checkpoint has %s; " REMEDY,
                       lam_node_name(node ? node : saved).text, lam_node_found(node).text,
                       lam_node_found(saved).text);
}

static bool is_exempt(const lam_node *node, const char *exempt)
{
    return node->key && strcmp(node->key, exempt) == 0;
}

static bool match_node(lam_node *node, const lam_node *saved, const char *exempt, lam_error *err)
{
    if (lam_node_is_null(node) && lam_node_is_null(saved))
        return true;
    if (!saved || node->kind != saved->kind ||
        (node->kind == LAM_LIST && node->count != saved->count) || !is_same_scalar(node, saved))
        return fail_changed(node, node, saved, err);
    for (size_t i = 0; i < node->count; i++) {
        lam_node *item = node->items[i];
        if (!is_exempt(item, exempt) &&
            !match_node(item, lam_node_counterpart(node, i, saved), exempt, err))
            return false;
    }
    for (size_t i = 0; i < saved->count; i++) {
        const lam_node *item = saved->items[i];
        if (!is_exempt(item, exempt) && !lam_node_counterpart(saved, i, node))
            return fail_changed(node, NULL, item, err);
    }
    return true;
}

bool lam_config_match(lam_config *config, const lam_config *saved, const char *exempt,
                      lam_error *err)
{
    if (!match_node(config->root, saved->root, exempt, err))
        return false;
    for (size_t i = 0; i < config->file_count; i++)
        if (i >= saved->file_count || strcmp(config->files[i].text, saved->files[i].text) != 0)
            return lam_fail_in(err, LAM_E_INPUT, config->files[i].path,
                               "this file has changed since the checkpoint; " REMEDY);
    return true;
}
