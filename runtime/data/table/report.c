/* Tells what was done with each column. */
#include "data/table/selection.h"

#include <stdio.h>
#include <string.h>

#include "base/memory.h"
#include "data/table/notes.h"
#include "data/table/purposes.h"

typedef enum column_outcome {
    UNUSED,
    FEATURE,
    OTHERWISE_USED,
    IGNORED,
    NAMES,
    COLORS
} column_outcome;

static const char *remedy_for(lam_purpose purpose)
{
    static const char number[] = " (data.columns can use it)";
    static const char *const remedies[LAM_PURPOSE_COUNT] = {
        [LAM_PURPOSE_COUNTER] = number,
        [LAM_PURPOSE_CLOCK] = number,
        [LAM_PURPOSE_DATE] = " (data.dates can use them)",
        [LAM_PURPOSE_CATEGORY] = " (data.categories, data.label or data.color_by can use it)",
        [LAM_PURPOSE_TEXT] = " (data.label or data.color_by can use it)",
        [LAM_PURPOSE_CENSORED] = " (to use it, write a number for each limit)",
        [LAM_PURPOSE_AMOUNT] = " (to use it, remove the symbols, or name it in data.categories)"};
    return remedies[purpose] ? remedies[purpose] : "";
}

static lam_purpose reported_purpose(const lam_columns *columns, uint32_t column)
{
    const lam_purpose purpose = lam_purpose_of(columns, column);
    return purpose == LAM_PURPOSE_FEW_TEXTS ? LAM_PURPOSE_TEXT : purpose;
}

static lam_name_list list_columns(lam_columns *columns, const uint8_t *uses, column_outcome use,
                                  lam_purpose purpose)
{
    lam_name_list list = {0};
    for (uint32_t column = 0; column < columns->count; column++)
        if (uses[column] == use && reported_purpose(columns, column) == purpose)
            lam_name_list_add(&list, lam_columns_name(columns, column), "");
    return list;
}

static void note_columns(lam_columns *columns, const uint8_t *uses, const lam_listener *listener)
{
    static const char *const lookalikes[LAM_PURPOSE_COUNT] = {
        [LAM_PURPOSE_COUNTER] = "a row number",
        [LAM_PURPOSE_CLOCK] = "a clock",
        [LAM_PURPOSE_DATE] = "a date",
        [LAM_PURPOSE_OUTPUT] = "Lamina's output"};
    for (lam_purpose purpose = LAM_PURPOSE_COUNTER; purpose < LAM_PURPOSE_COUNT; purpose++) {
        lam_name_list list = list_columns(columns, uses, UNUSED, purpose);
        if (list.count > 0 && purpose != LAM_PURPOSE_LABEL)
            lam_notify(listener, lam_is_unread_measurement(purpose) ? LAM_WARNING : LAM_NOTE,
                       "left out of training %s%s: %s", lam_purpose_reason(purpose),
                       remedy_for(purpose), list.text);
        list = list_columns(columns, uses, FEATURE, purpose);
        if (list.count > 0 && lookalikes[purpose])
            lam_notify(listener, LAM_WARNING,
                       "what looks like %s is trained on as a measurement: %s; leave it out with "
                       "data.ignore or data.only_measurements, or list the features in "
                       "data.columns",
                       lookalikes[purpose], list.text);
    }
}

static bool mark_listed(lam_columns *columns, lam_node *list, column_outcome use, uint8_t *uses,
                        lam_error *err)
{
    for (size_t i = 0; i < lam_node_count(list); i++) {
        uint32_t column = 0;
        if (!lam_column_of_node(columns, lam_node_at(list, i), "the data", &column, err))
            return false;
        uses[column] = uses[column] == UNUSED ? (uint8_t)use : uses[column];
    }
    return true;
}

/* R's row names and a delimiter at the end of each line are no columns to the user. */
static bool is_bare(const lam_columns *columns, uint32_t column)
{
    return !lam_columns_has_name(columns, column) &&
           (columns->roles[column] == LAM_COLUMN_EMPTY ||
            (columns->roles[column] == LAM_COLUMN_ROW_NAME && lam_columns_is_named(columns)));
}

bool lam_selection_report(const lam_recipe *recipe, const lam_selection *selection,
                          lam_columns *columns, const lam_source *source,
                          const lam_listener *listener, lam_table *table, lam_error *err)
{
    uint8_t *uses = lam_alloc(columns->count, 1, err);
    if (!uses)
        return false;
    for (uint32_t column = 0; column < columns->count; column++)
        if (is_bare(columns, column) || column == selection->label ||
            column == selection->row_weight || column == selection->target)
            uses[column] = OTHERWISE_USED;
    for (uint32_t i = 0; i < recipe->features; i++)
        uses[recipe->positions[i]] = recipe->kinds && recipe->kinds[i] ? OTHERWISE_USED : FEATURE;
    bool ok = mark_listed(columns, source->names, NAMES, uses, err) &&
              mark_listed(columns, source->color_by, COLORS, uses, err) &&
              mark_listed(columns, source->ignore, IGNORED, uses, err);
    for (uint32_t column = 0; ok && column < columns->count; column++) {
        const column_outcome use = uses[column];
        const char *reason = use == NAMES     ? lam_purpose_reason(LAM_PURPOSE_NAME)
                             : use == COLORS  ? "and kept for data.color_by"
                             : use == IGNORED ? "by data.ignore"
                             : source->columns
                                 ? "by data.columns"
                                 : lam_purpose_reason(reported_purpose(columns, column));
        ok = use == FEATURE || use == OTHERWISE_USED ||
             lam_table_leave_out(table, lam_columns_name(columns, column), reason, err);
    }
    if (ok && !source->columns)
        note_columns(columns, uses, listener);
    free(uses);
    return ok;
}

void lam_note_variables(const lam_recipe *recipe, const lam_source *source, const lam_table *table,
                        const lam_listener *listener)
{
    lam_name_list numbers = {0}, categories = {0}, dates = {0};
    const bool is_reported =
        (source->only_measurements && table->ignored.count > 0) || recipe->encoded_count > 0;
    for (uint32_t i = 0; is_reported && i < lam_variable_count(recipe); i++) {
        const lam_variable variable = lam_variable_at(recipe, i);
        char remark[sizeof " (4294967295 values)"] = "";
        if (variable.kind == LAM_VARIABLE_CATEGORY)
            (void)snprintf(remark, sizeof remark, " (%u values)", variable.count);
        else if (variable.kind != LAM_VARIABLE_NUMBER)
            (void)snprintf(remark, sizeof remark, " (%s)", lam_variable_kind_names[variable.kind]);
        lam_name_list_add(variable.kind == LAM_VARIABLE_NUMBER     ? &numbers
                          : variable.kind == LAM_VARIABLE_CATEGORY ? &categories
                                                                   : &dates,
                          variable.column, remark);
    }
    if (numbers.count > 0 && recipe->is_named)
        lam_notify(listener, LAM_NOTE, "used as numbers: %s", numbers.text);
    if (categories.count > 0)
        lam_notify(listener, LAM_NOTE, "used as categories, with a feature for each value: %s",
                   categories.text);
    if (dates.count > 0)
        lam_notify(listener, LAM_NOTE, "used as dates: %s", dates.text);
    if (recipe->target_column)
        lam_notify(listener, LAM_NOTE,
                   "used as a target of numbers: '%.60s'; if they are classes, name it in "
                   "data.categories too",
                   recipe->target_column);
    else if (recipe->target_count > 0)
        lam_notify(listener, LAM_NOTE,
                   "used as a target of numbers, since some have a fraction: '%.60s'",
                   recipe->label_name);
    else if (source->target && table->label_name)
        lam_notify(listener, LAM_NOTE, "used as a target of classes, and as the label: '%.60s'",
                   table->label_name);
    if (recipe->weights_column)
        lam_notify(listener, LAM_NOTE, "used as the rows' weights: '%.60s'",
                   recipe->weights_column);
}
