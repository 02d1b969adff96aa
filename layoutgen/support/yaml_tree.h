/* One YAML document as a read-only tree whose nodes know their places.
 *
 * Scalars stay text: `on`, `null` and `010` mean what the reader of the tree decides. Aliases share
 * the node that they name and `<<` merges mappings; tags are ignored. */
#ifndef LG_SUPPORT_YAML_TREE_H
#define LG_SUPPORT_YAML_TREE_H

#include "support/arena.h"
#include "support/diagnostic.h"

enum {
    LG_YAML_MAX_BYTES = 16 << 20,
    LG_YAML_MAX_DEPTH = 32,           /* with aliases expanded */
    LG_YAML_MAX_ALIAS_BYTES = 4 << 20 /* that all aliases stand for: text, and 16 for each node */
};

typedef enum lg_yaml_kind { LG_YAML_SCALAR, LG_YAML_LIST, LG_YAML_MAPPING } lg_yaml_kind;

typedef struct lg_yaml_entry {
    const struct lg_yaml_node *key; /* a scalar, unique in its mapping; NULL in a list */
    const struct lg_yaml_node *value;
} lg_yaml_entry;

typedef struct lg_yaml_node {
    lg_yaml_kind kind;
    bool quoted;           /* a scalar in quotes, or after | or > */
    uint32_t line, column; /* from 1; the column counts characters */
    const char *text;      /* never NULL: UTF-8 without NUL, empty for a list or a mapping */
    const char *file;      /* its document's; NULL for the root of an empty one */
    const lg_yaml_entry *entries;
    size_t count;
} lg_yaml_node;

typedef struct lg_yaml {
    const lg_yaml_node *root; /* an empty scalar if the file has no content */
    const char *file;
    const char **lines; /* where each line starts, then where the last one ends */
    size_t line_count;

    /* After a failure: what is wrong, then "; " and the remedy. */
    char problem[256];
    lg_place problem_place;
} lg_yaml;

/* Everything, with copies of `file` and `text`, lives in `arena`. On failure `problem` is set, and
 * `arena->failed` tells whether memory was to blame. */
bool lg_yaml_parse(lg_yaml *yaml, lg_arena *arena, const char *file, const char *text,
                   size_t length);

/* The place of a node's `line` and `column`, with the source line. */
lg_place lg_yaml_place(const lg_yaml *yaml, uint32_t line, uint32_t column);

/* The value of `key`, by linear search. NULL if it is absent, or `node` is no mapping or NULL. */
const lg_yaml_node *lg_yaml_find(const lg_yaml_node *node, const char *key);

/* Whether the node is a key's missing value, as in "key:". */
bool lg_yaml_is_empty(const lg_yaml_node *node);

#endif
