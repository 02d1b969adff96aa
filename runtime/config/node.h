/* The tree behind a config, for the files of this folder alone. */
#ifndef LAM_CONFIG_NODE_H
#define LAM_CONFIG_NODE_H

#include "config/stored.h"
#include "support/yaml_tree.h"

struct lam_node {
    lam_config *config;
    lam_node *parent;
    lam_node_kind kind;
    bool is_quoted;
    bool is_known;              /* somebody asked for it */
    bool is_path;               /* `text` has been made absolute */
    const char *key;            /* NULL unless its parent is a mapping */
    const char *text;           /* empty for a list or a mapping */
    const char *folder;         /* that its paths are relative to */
    const char *original_path;  /* where a file that the model keeps came from; or NULL */
    lam_place place, key_place; /* zeroed where the user did not write it */
    lam_node **items;
    size_t count;
    const char **asked; /* of a mapping: every key that somebody looked for */
    size_t asked_count;
    lam_node *overrides; /* see lam_node_override() */
};

typedef struct lam_override {
    const char *assignment, *folder;
} lam_override;

struct lam_config {
    lg_arena arena;
    lam_node *root;
    lam_error mistake;
    lam_kept_file *files;
    size_t file_count;

    /* What the tree was made from, so that a copy can be made afresh. */
    lam_config_origin origin;
    lam_override *overrides;
    size_t override_count;
};

/* Appends an empty scalar to a list, or under `key` to a mapping. NULL if memory ran out. */
lam_node *lam_node_add(lam_node *parent, const char *key);
/* The entry under `key`, even if it is null. It does not count as asking. */
lam_node *lam_node_entry(const lam_node *map, const char *key);
/* What stands in `other`, which is of the same kind, for the node's item; or NULL. */
lam_node *lam_node_counterpart(const lam_node *node, size_t index, const lam_node *other);
bool lam_node_is_null(const lam_node *node);

/* Replaces a node's value. Places come from `yaml`; without it they are all the node's own. */
void lam_node_fill(lam_node *node, const lg_yaml_node *value, const lg_yaml *yaml);
void lam_node_set_text(lam_node *node, const char *text, bool is_quoted);
void lam_node_set_int(lam_node *node, int64_t value);
void lam_node_set_number(lam_node *node, double value);

typedef struct lam_node_label {
    char text[200];
} lam_node_label;

/* As an override names it: "layers.0.size". */
lam_node_label lam_node_name(const lam_node *node);
/* For messages: "'ten'", "a list of 3", "nothing". */
lam_node_label lam_node_found(const lam_node *node);

/* The working folder, in the config's arena. */
bool lam_config_working_folder(lam_config *config, const char **folder, lam_error *err);
/* NULL unless the config keeps it. */
lam_kept_file *lam_config_find_file(const lam_config *config, const char *path);
/* The kept file of a saved model that had this path where the model was trained, or NULL. */
const lam_kept_file *lam_config_find_moved_file(const lam_config *config, const char *path);
bool lam_config_override(lam_config *config, lam_override override, lam_error *err);
/* Fails where text has been through a word processor, or memory ran out. */
bool lam_node_check_typography(const lam_node *node, lam_error *err);

#endif
