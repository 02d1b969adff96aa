/* Which columns of a file serve what purpose. The first file of training and the config make the
 * recipe; every file is then matched with the recipe. */
#ifndef LAM_DATA_TABLE_SELECTION_H
#define LAM_DATA_TABLE_SELECTION_H

#include "data/formats/columns.h"
#include "data/prepare/recipe.h"

/* A file's columns, each of which may be LAM_NOT_FOUND. */
typedef struct lam_selection {
    uint32_t *features; /* per feature of the recipe; NULL where they are the first columns */
    uint32_t label, row_name;
} lam_selection;

/* The column that a node names or numbers. `path` is their file, or NULL. */
bool lam_column_of_node(lam_columns *columns, lam_node *node, const char *path, uint32_t *column,
                        lam_error *err);
bool lam_column_of_name(lam_columns *columns, const char *name, lam_place place, const char *path,
                        uint32_t *column, lam_error *err);
/* Appends the remedy for a name that no column has: the nearest name, or all of them. */
void lam_column_suggest(lg_text *remedy, lam_columns *columns, const char *name);

/* Makes a recipe that is not yet fitted: its scales hold only the weights. */
bool lam_recipe_choose(const lam_source *source, lam_columns *columns, const char *path,
                       bool has_more_files, lam_recipe **recipe, lam_error *err);

/* Release `selection->features` with free(). */
bool lam_selection_match(const lam_recipe *recipe, lam_columns *columns, const char *path,
                         const lam_listener *listener, lam_selection *selection, lam_error *err);

/* Lists the columns that serve no purpose, and tells of those that the user did not leave out. */
bool lam_selection_list_ignored(const lam_recipe *recipe, const lam_selection *selection,
                                lam_columns *columns, const lam_source *source,
                                const lam_listener *listener, lam_strings *ignored, lam_error *err);

/* `transform` and `weights`: checked when the config is read, set once the columns are known. */
void lam_scaling_keys_check(const lam_source *source);
bool lam_scaling_keys_apply(const lam_source *source, lam_columns *columns, const char *path,
                            lam_recipe *recipe, lam_error *err);

#endif
