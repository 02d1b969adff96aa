/* What a model needs of its config: a copy of its own, and a way into and out of its file. */
#ifndef LAM_CONFIG_STORED_H
#define LAM_CONFIG_STORED_H

#include "config/config.h"
#include "support/text.h"

typedef struct lam_config_origin {
    const char *text;
    size_t length;
    const char *name;   /* that errors show; may be NULL */
    const char *folder; /* that paths are relative to; NULL for the working folder */
    bool is_generated;  /* the user never saw the text, so errors show no line of it */
    bool is_sealed;     /* lam_node_file() finds kept files only */
} lam_config_origin;

/* Nothing of `origin` is kept. */
bool lam_config_create(const lam_config_origin *origin, lam_config **config, lam_error *err);
const lam_config_origin *lam_config_origin_of(const lam_config *config);
/* The config as it was before anybody asked for a key. */
bool lam_config_copy(const lam_config *config, lam_config **copy, lam_error *err);

typedef struct lam_kept_file {
    const char *path, *text;
} lam_kept_file;

/* What lam_node_file() has read, in order. */
const lam_kept_file *lam_config_files(const lam_config *config, size_t *count);
bool lam_config_keep_file(lam_config *config, lam_kept_file file, lam_error *err);

/* Appends one of the config's paths as a model file has it: from `home`, the real path of that
 * file's folder, if they share a folder; or else only its last part, as always where `home` is
 * NULL. */
void lam_config_add_portable_path(lg_text *out, const lam_config *config, const char *path,
                                  const char *home);
/* Like lam_config_emit(), with such paths. */
char *lam_config_emit_portable(const lam_config *config, const char *home, lam_error *err);
/* Where a path is only a last part, takes all of it from `other`. Call it before any is read. */
void lam_config_adopt_paths(lam_config *config, const lam_config *other);

/* A key's text without asking for it; NULL unless it is there and a scalar. */
const char *lam_key_peek(const lam_node *map, const char *key);
/* The name of a mapping's entry, which does not make it a known key; NULL if there is none. */
const char *lam_key_peek_name(const lam_node *map, size_t index);
/* From now on, whoever asks `map` for a key that `overrides` has gets that one. NULL ends this. */
void lam_node_override(lam_node *map, lam_node *overrides);
/* Sets `key` to a list of paths that are relative to the working folder. */
void lam_key_put_paths(lam_node *map, const char *key, const char *const *paths, size_t count);
/* A mapping's entries but `exempt` on one line, to free(); NULL if memory ran out. */
char *lam_node_summarize(const lam_node *map, const char *exempt);
/* Takes a node and all below it as read, for a command that has no use for them. */
void lam_node_skip(lam_node *node);

/* Fails at the first value or kept file that differs from the checkpoint's, leaving out the key
 * named `exempt`. Paths count by their last part, so that a project can move. */
bool lam_config_match(lam_config *config, const lam_config *saved, const char *exempt,
                      lam_error *err);

#endif
