#include "data/table/selection.h"

#include <string.h>

#include "base/memory.h"
#include "base/number.h"
#include "support/suggest.h"

enum { MAX_NAMES_SHOWN = 12, LIST_SIZE = 1024 };

static void add_to_list(lg_text *list, size_t *count, const char *name)
{
    if (*count < MAX_NAMES_SHOWN)
        lg_text_add(list, "%s'%.60s'", *count > 0 ? ", " : "", name);
    else if (*count == MAX_NAMES_SHOWN)
        lg_text_add(list, " and more");
    ++*count;
}

void lam_column_suggest(lg_text *remedy, lam_columns *columns, const char *name)
{
    lg_suggestion suggestion = {.wanted = name};
    for (size_t column = 0; column < columns->names.words.count; column++)
        lg_suggest(&suggestion, lam_strings_at(&columns->names.words, column));
    if (suggestion.best) {
        lg_text_add(remedy, "did you mean '%.60s'?", suggestion.best);
    } else if (lam_columns_is_named(columns)) {
        lg_text_add(remedy, "its columns are ");
        size_t count = 0;
        for (uint32_t column = 0; column < columns->count; column++)
            add_to_list(remedy, &count, lam_columns_name(columns, column));
    } else {
        lg_text_add(remedy, "its columns have no names, so give a number from 1 to %u",
                    columns->count);
    }
}

bool lam_column_of_name(lam_columns *columns, const char *name, lam_place place, const char *path,
                        uint32_t *column, lam_error *err)
{
    *column = lam_columns_find(columns, name);
    if (*column != LAM_NOT_FOUND)
        return true;
    char text[LIST_SIZE];
    lg_text remedy = lg_text_over(text, sizeof text);
    lam_column_suggest(&remedy, columns, name);
    return lam_fail_at(err, LAM_E_INPUT, place, "%s has no column '%.200s'; %s",
                       path ? path : "the data", name, text);
}

bool lam_column_of_node(lam_columns *columns, lam_node *node, const char *path, uint32_t *column,
                        lam_error *err)
{
    const char *text = lam_node_text(node);
    if (!lam_node_is_number(node))
        return lam_column_of_name(columns, text, lam_node_place(node), path, column, err);
    double number = lam_number_parse(text, NULL);
    number += number < 0 ? columns->count + 1 : 0;
    if (number >= 1 && number <= columns->count && number == (uint32_t)number) {
        *column = (uint32_t)number - 1;
        return true;
    }
    return lam_fail_at(err, LAM_E_INPUT, lam_node_place(node),
                       "%s has no column number %s; give a number from 1 to %u, or put a name in "
                       "quotes",
                       path, text, columns->count);
}

typedef struct column_choice {
    const lam_source *source;
    lam_columns *columns;
    const char *path;
    bool *is_taken; /* per column: it is a feature already, or cannot become one */
    uint32_t *features, feature_count;
    uint32_t label, row_name;
} column_choice;

static bool take_column(column_choice *choice, lam_node *node, uint32_t *column, lam_error *err)
{
    if (node && !lam_column_of_node(choice->columns, node, choice->path, column, err))
        return false;
    if (*column != LAM_NOT_FOUND)
        choice->is_taken[*column] = true;
    return true;
}

static bool choose_columns(column_choice *choice, bool has_more_files, lam_error *err)
{
    const lam_source *source = choice->source;
    const lam_columns *columns = choice->columns;
    if (!take_column(choice, source->labels ? NULL : source->label, &choice->label, err) ||
        !take_column(choice, source->names, &choice->row_name, err))
        return false;
    for (size_t i = 0; i < lam_node_count(source->ignore); i++)
        if (!take_column(choice, lam_node_at(source->ignore, i), &(uint32_t){0}, err))
            return false;

    for (size_t i = 0; i < (source->columns ? lam_node_count(source->columns) : columns->count);
         i++) {
        uint32_t column = (uint32_t)i;
        if (source->columns && !lam_column_of_node(choice->columns, lam_node_at(source->columns, i),
                                                   choice->path, &column, err))
            return false;
        /* A column that is empty here may have its values in the next file. */
        bool may_fill = columns->roles[column] == LAM_COLUMN_EMPTY && has_more_files &&
                        lam_columns_has_name(choice->columns, column);
        if (choice->is_taken[column] ||
            !(source->columns || columns->roles[column] == LAM_COLUMN_FEATURE || may_fill))
            continue;
        choice->is_taken[column] = true;
        choice->features[choice->feature_count++] = column;
    }
    uint32_t own_label = lam_columns_find_role(columns, LAM_COLUMN_LABEL);
    if (!source->label && !source->labels && own_label != LAM_NOT_FOUND &&
        !choice->is_taken[own_label])
        choice->label = own_label;
    if (choice->feature_count == 0 && own_label != LAM_NOT_FOUND)
        return lam_fail_in(err, LAM_E_INPUT, choice->path,
                           "the file has labels but no features; train on the data that it belongs "
                           "to, and name this file in data.labels");
    return choice->feature_count > 0 ||
           lam_fail_in(err, LAM_E_INPUT, choice->path,
                       "no column of numbers is left to train on; check the keys "
                       "data.delimiter, data.decimal, data.columns and data.ignore");
}

static bool copy_name(lam_columns *columns, uint32_t column, char **name, lam_error *err)
{
    return column == LAM_NOT_FOUND ||
           (*name = lam_format(err, "%s", lam_columns_name(columns, column)));
}

static bool fill_recipe(const column_choice *choice, lam_recipe *recipe, lam_error *err)
{
    lam_columns *columns = choice->columns;
    recipe->normalize = choice->source->normalize;
    recipe->is_named = lam_columns_is_named(columns);
    recipe->column_count = columns->count;
    recipe->label_column = choice->label;
    if (recipe->features == columns->count && !choice->source->columns)
        recipe->shape = columns->shape;
    for (uint32_t feature = 0; feature < recipe->features; feature++) {
        recipe->positions[feature] = choice->features[feature];
        if (!lam_strings_add(&recipe->feature_names,
                             lam_columns_name(columns, choice->features[feature]), err))
            return false;
    }
    recipe->options = lam_read_options_to_json(&choice->source->options);
    return (recipe->options || lam_fail_memory(err)) &&
           copy_name(columns, choice->label, &recipe->label_name, err) &&
           copy_name(columns, choice->row_name, &recipe->row_names_column, err) &&
           lam_scaling_keys_apply(choice->source, columns, choice->path, recipe, err);
}

bool lam_recipe_choose(const lam_source *source, lam_columns *columns, const char *path,
                       bool has_more_files, lam_recipe **recipe, lam_error *err)
{
    column_choice choice = {.source = source,
                            .columns = columns,
                            .path = path,
                            .is_taken = lam_alloc(columns->count, sizeof(bool), err),
                            .features = lam_alloc(columns->count, sizeof(uint32_t), err),
                            .label = LAM_NOT_FOUND,
                            .row_name = LAM_NOT_FOUND};
    bool ok = choice.is_taken && choice.features && choose_columns(&choice, has_more_files, err);
    *recipe = ok ? lam_recipe_create(choice.feature_count, err) : NULL;
    ok = *recipe && fill_recipe(&choice, *recipe, err);
    if (!ok)
        lam_recipe_destroy(recipe);
    free(choice.is_taken);
    free(choice.features);
    return ok;
}

static void note_left_out(lam_columns *columns, const bool *is_accounted_for,
                          const lam_listener *listener)
{
    static const struct {
        lam_column_role first, last;
        const char *reason;
    } kinds[] = {
        {LAM_COLUMN_TEXT, LAM_COLUMN_CATEGORY, "as text (data.label or data.color_by can use it)"},
        {LAM_COLUMN_EMPTY, LAM_COLUMN_EMPTY, "for having no values"},
        {LAM_COLUMN_SPARE, LAM_COLUMN_SPARE, "unless data.columns names it"},
        {LAM_COLUMN_ROW_NAME, LAM_COLUMN_ROW_NAME, "and kept as the rows' names"},
    };
    for (size_t kind = 0; kind < LAM_COUNT(kinds); kind++) {
        char text[LIST_SIZE];
        lg_text list = lg_text_over(text, sizeof text);
        size_t count = 0;
        for (uint32_t column = 0; column < columns->count; column++)
            if (!is_accounted_for[column] && columns->roles[column] >= kinds[kind].first &&
                columns->roles[column] <= kinds[kind].last)
                add_to_list(&list, &count, lam_columns_name(columns, column));
        if (count > 0)
            lam_notify(listener, LAM_NOTE, "left out of training %s: %s", kinds[kind].reason, text);
    }
}

static bool mark_listed(lam_columns *columns, lam_node *list, bool *is_marked, lam_error *err)
{
    for (size_t i = 0; i < lam_node_count(list); i++) {
        uint32_t column = 0;
        if (!lam_column_of_node(columns, lam_node_at(list, i), "the data", &column, err))
            return false;
        is_marked[column] = true;
    }
    return true;
}

bool lam_selection_list_ignored(const lam_recipe *recipe, const lam_selection *selection,
                                lam_columns *columns, const lam_source *source,
                                const lam_listener *listener, lam_strings *ignored, lam_error *err)
{
    bool *is_used = lam_alloc(columns->count, sizeof *is_used, err);
    bool ok = is_used != NULL;
    for (uint32_t feature = 0; ok && feature < recipe->features; feature++)
        is_used[recipe->positions[feature]] = true;
    for (uint32_t column = 0; ok && column < columns->count; column++) {
        /* R's row names and a delimiter at the end of each line are no columns to the user. */
        bool is_bare =
            !lam_columns_has_name(columns, column) &&
            (columns->roles[column] == LAM_COLUMN_EMPTY ||
             (columns->roles[column] == LAM_COLUMN_ROW_NAME && lam_columns_is_named(columns)));
        is_used[column] |= is_bare || column == selection->label;
        ok = is_used[column] || lam_strings_add(ignored, lam_columns_name(columns, column), err);
    }
    ok = ok && mark_listed(columns, source->ignore, is_used, err) &&
         mark_listed(columns, source->names, is_used, err) &&
         mark_listed(columns, source->color_by, is_used, err);
    if (ok && !source->columns)
        note_left_out(columns, is_used, listener);
    free(is_used);
    return ok;
}
