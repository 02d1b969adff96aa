/* Which columns of a file serve what purpose. The first file of training and the config make the
 * recipe; every file is then matched with the recipe. selection.c finds columns by name, choice.c
 * makes the recipe, matching.c matches, and report.c tells the user. */
#ifndef LAM_DATA_TABLE_SELECTION_H
#define LAM_DATA_TABLE_SELECTION_H

#include "data/formats/columns.h"
#include "data/prepare/encoder.h"

/* A file's columns, each of which may be LAM_NOT_FOUND. */
typedef struct lam_selection {
    uint32_t *features; /* per feature of the recipe; NULL where they are the first columns */
    uint32_t label, row_name, row_weight, target;
} lam_selection;

/* The column that a node names or numbers. `path` is their file, or NULL. */
bool lam_column_of_node(lam_columns *columns, lam_node *node, const char *path, uint32_t *column,
                        lam_error *err);
bool lam_column_of_name(lam_columns *columns, const char *name, lam_place place, const char *path,
                        uint32_t *column, lam_error *err);
/* Whether the node says `auto`, and no column has that name. */
bool lam_is_auto(lam_node *node, const lam_columns *columns);
/* Appends the remedy for a name that no column has: the nearest name, or all of them. */
void lam_column_suggest(lg_text *remedy, lam_columns *columns, const char *name);

typedef struct lam_choice_desc {
    const lam_source *source;
    lam_columns *columns;
    const char *path;
    bool has_more_files;
    /* Of a model that the new one goes on from, or NULL. What the config leaves to be judged from
     * the data is then as it was there. */
    const lam_recipe *earlier;
} lam_choice_desc;

/* Starts a zeroed encoder. Its recipe of columns is not yet fitted: the scales hold only the
 * weights. Even on failure, the encoder is the caller's to free. */
bool lam_columns_choose(const lam_choice_desc *desc, lam_encoder *encoder, lam_error *err);

/* What a file calls a column of training. The files of one panel may spell a marker differently or
 * leave it out, and then its detector stands in. */
const char *lam_selection_name_in(const lam_recipe *recipe, const lam_columns *columns,
                                  const char *name);

/* Release `selection->features` with free(). */
bool lam_selection_match(const lam_recipe *recipe, lam_columns *columns, const char *path,
                         const lam_listener *listener, lam_selection *selection, lam_error *err);

/* Lists in the table the columns that serve no purpose. It tells of those that the user did not
 * leave out, and of features that seem to be no measurements. */
bool lam_selection_report(const lam_recipe *recipe, const lam_selection *selection,
                          lam_columns *columns, const lam_source *source,
                          const lam_listener *listener, lam_table *table, lam_error *err);
/* Tells what the features are made of, unless they are simply all the columns. */
void lam_note_variables(const lam_recipe *recipe, const lam_source *source, const lam_table *table,
                        const lam_listener *listener);

/* `transform` and `weights`: checked when the config is read, set once the columns are known. */
void lam_scaling_keys_check(const lam_source *source);
bool lam_scaling_keys_apply(const lam_source *source, lam_columns *columns, const char *path,
                            lam_recipe *recipe, lam_error *err);

#endif
