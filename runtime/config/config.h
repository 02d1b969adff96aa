/* Reading a config. No table of all keys exists: each part of Lamina asks for its own.
 *
 * Asking for a key marks it as known and writes its default into the tree, so the tree can be saved
 * with every default filled in, and a key that nobody asked for is a misspelling. The first mistake
 * sticks to the config and later reads return their defaults: ask for everything, then check once.
 * Strings live as long as the config. */
#ifndef LAM_CONFIG_CONFIG_H
#define LAM_CONFIG_CONFIG_H

#include "base/error.h"

/* A mapping, a list or a scalar, with its place in the file. */
typedef struct lam_node lam_node;

lam_node *lam_config_root(lam_config *config);

/* Keys with defaults. Numbers outside least..most are mistakes. */

lam_node *lam_key_section(lam_node *map, const char *key); /* default: an empty mapping */
bool lam_key_bool(lam_node *map, const char *key, bool fallback);
int64_t lam_key_int(lam_node *map, const char *key, int64_t fallback, int64_t least, int64_t most);
double lam_key_number(lam_node *map, const char *key, double fallback, double least, double most);
const char *lam_key_text(lam_node *map, const char *key, const char *fallback); /* may be NULL */
/* The index in `choices`, which ends in NULL; any letter case matches. */
int lam_key_choice(lam_node *map, const char *key, const char *const *choices, int fallback);
/* Two numbers, or one that stands for both. `pair` holds the default on entry. */
void lam_key_int_pair(lam_node *map, const char *key, int64_t pair[2], int64_t least, int64_t most);
void lam_key_number_pair(lam_node *map, const char *key, double pair[2], double least, double most);

/* Keys without defaults, and values of several forms. */

lam_node *lam_key_find(lam_node *map, const char *key); /* NULL if absent or null */
/* Like lam_key_find(), but absence is a mistake whose remedy shows `example`. */
lam_node *lam_key_require(lam_node *map, const char *key, const char *example);
/* Records a choice made at run time, such as a map's size, as the YAML value of `key`. Do it by the
 * time the layers are laid out, when a resumed run compares its config with the saved one. */
void lam_key_put(lam_node *map, const char *key, const char *format, ...) LAM_PRINTF(3, 4);

/* Nodes. Each function accepts NULL, and then returns zero or its least value. */

typedef enum lam_node_kind { LAM_ABSENT, LAM_SCALAR, LAM_LIST, LAM_MAPPING } lam_node_kind;

lam_node_kind lam_node_kind_of(const lam_node *node);
bool lam_node_is_number(const lam_node *node);            /* a quoted scalar never is */
size_t lam_node_count(const lam_node *node);              /* a scalar counts as a list of itself */
lam_node *lam_node_at(lam_node *node, size_t index);      /* a list's item, or a mapping's value */
const char *lam_node_key_at(lam_node *map, size_t index); /* for keys that the user names */
const char *lam_node_text(lam_node *node);
int64_t lam_node_int(lam_node *node, int64_t least, int64_t most);
double lam_node_number(lam_node *node, double least, double most);
int lam_node_choice(lam_node *node, const char *const *choices);
/* Resolved against the config's folder, or the working folder if it is an override. A saved config
 * holds the absolute form, so it runs from anywhere. "-", for standard input, stays as it is. */
const char *lam_node_path(lam_node *node);

/* The text of the small file that a node names, such as a shader. The config keeps it and a model
 * file carries it, so a saved model never looks for the file. */
bool lam_node_file(lam_node *node, const char **text, lam_error *err);
/* The same for a file that the node's file includes. NULL if it cannot be had. */
const char *lam_node_included_file(lam_node *node, const char *path);
/* Replaces what is kept, after the user has edited the file. */
bool lam_node_replace_file(lam_node *node, const char *text, lam_error *err);

/* Mistakes. */

lam_place lam_node_place(const lam_node *node); /* of the node, or of its nearest written parent */
void lam_node_reject(lam_node *node, const char *format, ...) LAM_PRINTF(2, 3);
void lam_node_lack_memory(lam_node *node); /* sticks like a mistake, but is not the user's */

/* Fails with the first mistake so far. */
bool lam_config_check(const lam_config *config, lam_error *err);
bool lam_node_check(const lam_node *node, lam_error *err); /* of the node's config */
/* The same, but a key that nobody asked for comes first, with the nearest that somebody did. */
bool lam_config_check_all(const lam_config *config, lam_error *err);

/* The tree as YAML; free() it. */
char *lam_config_emit(const lam_config *config, lam_error *err);

#endif
