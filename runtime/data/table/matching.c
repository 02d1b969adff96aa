/* Finds a recipe's features among the columns of a file. */
#include "data/table/selection.h"

#include <string.h>
#include <strings.h>

#include "base/memory.h"
#include "data/table/notes.h"

/* A file may lack a column of categories, whose cells are then all missing. */
static bool is_category(const lam_recipe *recipe, uint32_t feature)
{
    return recipe->kinds && recipe->kinds[feature] == LAM_VARIABLE_CATEGORY;
}

static void note_absent_categories(const lam_recipe *recipe, const lam_selection *selection,
                                   const char *path, const lam_listener *listener)
{
    lam_name_list absent = {0};
    for (uint32_t feature = 0; recipe->kinds && feature < recipe->features; feature++)
        if (is_category(recipe, feature) && selection->features[feature] == LAM_NOT_FOUND)
            lam_name_list_add(&absent, lam_strings_at(&recipe->feature_names, feature), "");
    if (absent.count > 0)
        lam_notify(listener, LAM_NOTE, "%s lacks the column%s %s, so %s categories are missing",
                   path, absent.count == 1 ? "" : "s", absent.text,
                   absent.count == 1 ? "its" : "their");
}

/* The file has the numbers, in their order, and nothing else of the model's. */
static bool match_numbers(const lam_recipe *recipe, const lam_columns *columns,
                          lam_selection *selection)
{
    uint32_t column = 0;
    for (uint32_t feature = 0; feature < recipe->features; feature++) {
        selection->features[feature] = LAM_NOT_FOUND;
        if (is_category(recipe, feature))
            continue;
        while (column < columns->count && columns->roles[column] != LAM_COLUMN_FEATURE)
            column++;
        if (column == columns->count || recipe->kinds[feature] != LAM_VARIABLE_NUMBER)
            return false;
        selection->features[feature] = column++;
    }
    return column > 0 &&
           !memchr(columns->roles + column, LAM_COLUMN_FEATURE, columns->count - column);
}

/* Without all the columns of training, it may have just those that give features, or the numbers.
 */
static bool match_encoded(const lam_recipe *recipe, const lam_columns *columns, const char *path,
                          lam_selection *selection, lam_error *err)
{
    if (columns->count != recipe->features)
        return match_numbers(recipe, columns, selection) ||
               lam_fail_in(err, LAM_E_INPUT, path,
                           "the data has %u columns, but that of training had %u; give it the "
                           "same, or name them",
                           columns->count, recipe->column_count);
    /* The file keeps the order of training's, in which the features need not be. */
    uint32_t *before = lam_alloc((uint64_t)recipe->column_count + 1, sizeof *before, err);
    if (!before)
        return false;
    for (uint32_t feature = 0; feature < recipe->features; feature++)
        before[recipe->positions[feature] + 1] = 1;
    for (uint32_t column = 1; column < recipe->column_count; column++)
        before[column] += before[column - 1];
    for (uint32_t feature = 0; feature < recipe->features; feature++)
        selection->features[feature] = before[recipe->positions[feature]];
    free(before);
    return true;
}

/* A matrix need not have all the words of training, but should have some. */
static bool note_absent_features(const lam_recipe *recipe, const lam_selection *selection,
                                 const char *path, const lam_listener *listener, lam_error *err)
{
    uint32_t absent = 0;
    for (uint32_t feature = 0; feature < recipe->features; feature++)
        absent += selection->features[feature] == LAM_NOT_FOUND;
    if (absent == recipe->features)
        return lam_fail_in(err, LAM_E_INPUT, path,
                           "the names of its features include none of the model's, such as "
                           "'%.60s'; name them as in training, with data.feature_names",
                           lam_strings_at(&recipe->feature_names, 0));
    if (absent > 0)
        lam_notify(listener, LAM_NOTE, "%s lacks %u of the model's %u features, which count as 0",
                   path, absent, recipe->features);
    return true;
}

static void match_by_index(const lam_recipe *recipe, const lam_columns *columns,
                           lam_selection *selection)
{
    for (uint32_t feature = 0; feature < recipe->features; feature++) {
        const uint32_t column = recipe->positions[feature];
        const bool is_there =
            column < columns->count && columns->roles[column] == LAM_COLUMN_FEATURE;
        selection->features[feature] = is_there ? column : LAM_NOT_FOUND;
    }
}

const char *lam_selection_name_in(const lam_recipe *recipe, const lam_columns *columns,
                                  const char *name)
{
    const char *detector = lam_recipe_detector(recipe, name);
    return lam_columns_find(columns, name) == LAM_NOT_FOUND &&
                   lam_columns_find(columns, detector) != LAM_NOT_FOUND
               ? detector
               : name;
}

static void note_other_markers(const lam_recipe *recipe, lam_columns *columns,
                               const lam_selection *selection, const char *path,
                               const lam_listener *listener)
{
    for (uint32_t feature = 0; recipe->detectors && feature < recipe->features; feature++) {
        const char *name = lam_strings_at(&recipe->feature_names, feature);
        const char *detector = lam_selection_name_in(recipe, columns, name);
        if (detector == name || selection->features[feature] == LAM_NOT_FOUND)
            continue;
        const char *marker = lam_columns_name(columns, selection->features[feature]);
        if (strcasecmp(marker, detector) != 0)
            lam_notify(listener, LAM_WARNING,
                       "%s: '%.200s' is taken for '%.200s', as both are on the detector '%.200s'; "
                       "check that the panel is the same",
                       path, marker, name, detector);
    }
}

static bool match_by_name(const lam_recipe *recipe, lam_columns *columns, const char *path,
                          lam_selection *selection, lam_error *err)
{
    bool *is_taken = lam_alloc(columns->count, sizeof *is_taken, err);
    bool ok = is_taken != NULL;
    for (uint32_t feature = 0; ok && feature < recipe->features; feature++) {
        const char *name = lam_strings_at(&recipe->feature_names, feature);
        uint32_t column = selection->features[feature] =
            lam_columns_find(columns, lam_selection_name_in(recipe, columns, name));
        if (column != LAM_NOT_FOUND && !is_taken[column]) {
            is_taken[column] = true;
        } else if (is_category(recipe, feature) || columns->is_vocabulary) {
            selection->features[feature] = LAM_NOT_FOUND;
        } else if (!columns->is_sparse || name[strspn(name, "0123456789")] != '\0') {
            char text[LAM_MESSAGE_SIZE / 2];
            lg_text remedy = lg_text_over(text, sizeof text);
            lam_column_suggest(&remedy, columns, name);
            ok = lam_fail_in(err, LAM_E_INPUT, path,
                             "the data lacks the column '%.200s', which is a feature of the model; "
                             "add or rename it: %s",
                             name, text);
        }
    }
    /* A word may happen to be called as the labels are. */
    const uint32_t label =
        recipe->label_name ? lam_columns_find(columns, recipe->label_name) : LAM_NOT_FOUND;
    if (ok && label != LAM_NOT_FOUND && !(columns->is_vocabulary && is_taken[label]))
        selection->label = label;
    free(is_taken);
    if (recipe->weights_column)
        selection->row_weight = lam_columns_find(columns, recipe->weights_column);
    if (recipe->target_column)
        selection->target = lam_columns_find(columns, recipe->target_column);
    return ok;
}

/* The file has the columns of training, or those without the target or else the label, or just the
 * features. */
static bool match_by_position(const lam_recipe *recipe, const lam_columns *columns,
                              const char *path, lam_selection *selection, lam_error *err)
{
    const bool is_open_ended = columns->is_sparse && !columns->is_vocabulary;
    bool has_all = columns->count == recipe->column_count && !is_open_ended;
    const uint32_t answer = recipe->target_column ? recipe->target_position : recipe->label_column;
    bool lacks_answer =
        columns->count + 1 == recipe->column_count && answer != LAM_NOT_FOUND && !is_open_ended;
    if (has_all || lacks_answer) {
        for (uint32_t feature = 0; feature < recipe->features; feature++) {
            uint32_t position = recipe->positions[feature];
            selection->features[feature] =
                position - (lacks_answer && position >= answer && position > 0);
        }
        if (has_all && recipe->label_column != LAM_NOT_FOUND)
            selection->label = recipe->label_column;
        if (has_all && recipe->weights_column)
            selection->row_weight = recipe->weights_position;
        if (has_all && recipe->target_column)
            selection->target = recipe->target_position;
        return true;
    }
    if (recipe->kinds)
        return match_encoded(recipe, columns, path, selection, err);
    uint32_t count = 0;
    for (uint32_t column = 0; column < columns->count; column++)
        if (columns->roles[column] == LAM_COLUMN_FEATURE && count++ < recipe->features)
            selection->features[count - 1] = column;
    for (; is_open_ended && count < recipe->features; count++)
        selection->features[count] = LAM_NOT_FOUND;
    return count == recipe->features ||
           lam_fail_in(err, LAM_E_INPUT, path,
                       "the data has %u columns of numbers, but the model has %u features; give it "
                       "the columns that it was trained on",
                       count, recipe->features);
}

static bool check_shape(lam_shape wanted, lam_shape found, const char *path, lam_error *err)
{
    if (!lam_shape_is_picture(wanted) || !lam_shape_is_picture(found) ||
        memcmp(&wanted, &found, sizeof found) == 0)
        return true;
    return lam_fail_in(err, LAM_E_INPUT, path,
                       "the picture is %u x %u x %u, but those of training are %u x %u x %u; make "
                       "all the same size, or train on patches with data.tile",
                       found.width, found.height, found.channels, wanted.width, wanted.height,
                       wanted.channels);
}

bool lam_selection_match(const lam_recipe *recipe, lam_columns *columns, const char *path,
                         const lam_listener *listener, lam_selection *selection, lam_error *err)
{
    *selection = (lam_selection){
        .features = lam_alloc(recipe->features, sizeof *selection->features, err),
        .label =
            recipe->label_name ? lam_columns_find_role(columns, LAM_COLUMN_LABEL) : LAM_NOT_FOUND,
        .row_name = recipe->row_names_column ? lam_columns_find(columns, recipe->row_names_column)
                                             : LAM_NOT_FOUND,
        .row_weight = LAM_NOT_FOUND,
        .target = LAM_NOT_FOUND,
    };
    if (selection->row_name == LAM_NOT_FOUND)
        selection->row_name = lam_columns_find_role(columns, LAM_COLUMN_ROW_NAME);
    bool is_by_name = recipe->is_named && lam_columns_is_named(columns);
    if (!selection->features || !check_shape(recipe->shape, columns->shape, path, err))
        return false;
    if (columns->is_positional)
        match_by_index(recipe, columns, selection);
    else if (!(is_by_name ? match_by_name(recipe, columns, path, selection, err)
                          : match_by_position(recipe, columns, path, selection, err)))
        return false;
    if (is_by_name && columns->is_vocabulary &&
        !note_absent_features(recipe, selection, path, listener, err))
        return false;
    if (recipe->is_named && !is_by_name)
        lam_notify(listener, LAM_NOTE,
                   "%s: the columns have no names, so they are matched by position", path);
    if (selection->row_name == selection->label)
        selection->row_name = LAM_NOT_FOUND;
    note_absent_categories(recipe, selection, path, listener);
    note_other_markers(recipe, columns, selection, path, listener);

    for (uint32_t feature = 0; feature < recipe->features; feature++)
        if (selection->features[feature] != feature || recipe->kinds)
            return true;
    free(selection->features);
    selection->features = NULL;
    return true;
}
