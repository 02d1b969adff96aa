/* From the config's keys and the first file's columns to a recipe of columns. */
#include "data/table/selection.h"

#include <string.h>

#include "base/memory.h"
#include "data/table/purposes.h"

enum { CATEGORY = 1 << LAM_VARIABLE_CATEGORY };

typedef struct column_use {
    uint8_t kinds;    /* that the config names: the bits 1 << lam_variable_kind; 0 for numbers */
    bool is_optional; /* a category by `auto` */
    bool has_role;    /* as the label, the names, the weights or a colour */
    bool is_barred;   /* it is a feature already, or cannot become one */
    bool was_number;  /* in the earlier recipe */
    const lam_variable *known; /* its first variable there, if it was no number */
} column_use;

typedef struct column_choice {
    lam_choice_desc desc;
    column_use *uses;
    uint32_t *features, feature_count; /* the chosen columns, in order */
    uint32_t label, row_name, row_weight, target;
    bool has_class_target; /* which is the label */
    bool finds_categories;
} column_choice;

static bool find_column(const column_choice *choice, lam_node *node, uint32_t *column,
                        lam_error *err)
{
    return lam_column_of_node(choice->desc.columns, node, choice->desc.path, column, err);
}

/* A word stands for itself where it is the key's whole value, or where no column has that name. */
static bool is_keyword(const column_choice *choice, lam_node *list, size_t index, const char *word)
{
    return strcmp(lam_node_text(lam_node_at(list, index)), word) == 0 &&
           (lam_node_kind_of(list) == LAM_SCALAR ||
            lam_columns_find(choice->desc.columns, word) == LAM_NOT_FOUND);
}

static void recall_earlier(column_choice *choice)
{
    const lam_recipe *earlier = choice->desc.earlier;
    const lam_variable *known = earlier->encoded;
    for (uint32_t i = 0; i < lam_variable_count(earlier); i++) {
        const lam_variable variable = lam_variable_at(earlier, i);
        const uint32_t column = lam_columns_find(choice->desc.columns, variable.column);
        if (column != LAM_NOT_FOUND && variable.kind == LAM_VARIABLE_NUMBER)
            choice->uses[column].was_number = true;
        else if (column != LAM_NOT_FOUND && !choice->uses[column].known)
            choice->uses[column].known = known;
        known += variable.kind != LAM_VARIABLE_NUMBER;
    }
}

static bool read_encodings(column_choice *choice, lam_error *err)
{
    const lam_source *source = choice->desc.source;
    uint32_t column = 0;
    for (size_t i = 0; i < lam_node_count(source->categories); i++) {
        if (is_keyword(choice, source->categories, i, "auto")) {
            choice->finds_categories = true;
        } else if (!is_keyword(choice, source->categories, i, "none")) {
            if (!find_column(choice, lam_node_at(source->categories, i), &column, err))
                return false;
            choice->uses[column].kinds = CATEGORY;
        }
    }
    for (size_t i = 0; i < lam_node_count(source->dates); i++) {
        lam_node *entry = lam_node_at(source->dates, i);
        if (!(lam_node_kind_of(source->dates) == LAM_MAPPING
                  ? lam_column_of_name(choice->desc.columns, lam_node_key_at(source->dates, i),
                                       lam_node_place(entry), choice->desc.path, &column, err)
                  : find_column(choice, entry, &column, err)))
            return false;
        if (choice->uses[column].kinds == CATEGORY)
            return lam_fail_at(err, LAM_E_INPUT, lam_node_place(entry),
                               "the column '%.200s' is in data.categories too; keep it in one",
                               lam_columns_name(choice->desc.columns, column));
        choice->uses[column].kinds |= (uint8_t)lam_source_date_kinds(source, i);
    }
    return true;
}

/* A column with a role is no feature, unless it is named as categories or dates. */
static void note_role(column_use *use)
{
    use->has_role = true;
    use->is_barred |= use->kinds == 0;
}

static bool give_role(column_choice *choice, lam_node *node, uint32_t *column, lam_error *err)
{
    if (!node)
        return true;
    if (!find_column(choice, node, column, err))
        return false;
    note_role(&choice->uses[*column]);
    return true;
}

static bool read_label(column_choice *choice, lam_error *err)
{
    const lam_choice_desc *desc = &choice->desc;
    if (desc->source->labels)
        return true;
    if (!lam_is_auto(desc->source->label, desc->columns))
        return give_role(choice, desc->source->label, &choice->label, err);
    choice->label = lam_purposes_label(desc->columns);
    if (choice->label != LAM_NOT_FOUND)
        note_role(&choice->uses[choice->label]);
    return true;
}

static bool holds_classes(const column_choice *choice, uint32_t column)
{
    const lam_columns *columns = choice->desc.columns;
    const lam_column_role role = columns->roles[column];
    return choice->uses[column].kinds == CATEGORY ||
           (role != LAM_COLUMN_FEATURE && role != LAM_COLUMN_SPARE && role != LAM_COLUMN_EMPTY &&
            !lam_is_unread_measurement(lam_purpose_of(columns, column)));
}

/* The word `label` stands for the labels, wherever they come from, unless a column has that name.
 */
static bool read_target(column_choice *choice, lam_error *err)
{
    const lam_source *source = choice->desc.source;
    uint32_t column = 0;
    if (!source->target || (strcmp(lam_node_text(source->target), "label") == 0 &&
                            lam_columns_find(choice->desc.columns, "label") == LAM_NOT_FOUND))
        return true;
    if (!find_column(choice, source->target, &column, err))
        return false;
    choice->has_class_target = holds_classes(choice, column);
    if (choice->has_class_target && source->labels)
        return lam_fail_at(err, LAM_E_INPUT, lam_node_place(source->target),
                           "a target of classes is also the label, but data.labels names others; "
                           "remove that key, or learn those with `target: label`");
    choice->uses[column] = (column_use){.has_role = true, .is_barred = true};
    if (choice->has_class_target)
        choice->label = column;
    else
        choice->target = column;
    if (choice->label == choice->target)
        choice->label = LAM_NOT_FOUND;
    return true;
}

static bool read_roles(column_choice *choice, lam_error *err)
{
    const lam_source *source = choice->desc.source;
    if (!read_label(choice, err) || !give_role(choice, source->names, &choice->row_name, err) ||
        !give_role(choice, source->row_weights, &choice->row_weight, err) ||
        !read_target(choice, err))
        return false;
    uint32_t column = 0;
    for (size_t i = 0; i < lam_node_count(source->ignore); i++) {
        if (!find_column(choice, lam_node_at(source->ignore, i), &column, err))
            return false;
        choice->uses[column].is_barred = true;
    }
    for (size_t i = 0; i < lam_node_count(source->color_by); i++) {
        if (!find_column(choice, lam_node_at(source->color_by, i), &column, err))
            return false;
        choice->uses[column].has_role = true;
    }
    return true;
}

static void add_feature(column_choice *choice, uint32_t column)
{
    if (!choice->uses[column].is_barred)
        choice->features[choice->feature_count++] = column;
    choice->uses[column].is_barred = true;
}

static bool is_found_category(const column_choice *choice, uint32_t column)
{
    const lam_choice_desc *desc = &choice->desc;
    if (!choice->finds_categories || choice->uses[column].kinds)
        return false;
    if (desc->earlier) {
        const lam_variable *known = choice->uses[column].known;
        return known && known->kind == LAM_VARIABLE_CATEGORY;
    }
    const lam_purpose purpose = lam_purpose_of(desc->columns, column);
    return purpose == LAM_PURPOSE_CATEGORY || purpose == LAM_PURPOSE_FEW_TEXTS;
}

static bool holds_numbers(const column_choice *choice, uint32_t column)
{
    const lam_columns *columns = choice->desc.columns;
    /* A column that is empty here may have its values in the next file. */
    const bool may_fill = columns->roles[column] == LAM_COLUMN_EMPTY &&
                          choice->desc.has_more_files && lam_columns_has_name(columns, column);
    return !choice->uses[column].kinds && !is_found_category(choice, column) &&
           (columns->roles[column] == LAM_COLUMN_FEATURE || may_fill);
}

static bool is_measurement(const column_choice *choice, uint32_t column)
{
    const lam_choice_desc *desc = &choice->desc;
    const lam_purpose purpose = lam_purpose_of(desc->columns, column);
    return !desc->source->only_measurements || purpose == LAM_PURPOSE_MEASUREMENT ||
           (purpose == LAM_PURPOSE_EMPTY && desc->has_more_files) ||
           choice->uses[column].was_number;
}

static bool add_listed(column_choice *choice, lam_node *list, lam_error *err)
{
    for (size_t i = 0; i < lam_node_count(list); i++) {
        uint32_t column = 0;
        if (!find_column(choice, lam_node_at(list, i), &column, err))
            return false;
        if (is_found_category(choice, column))
            choice->uses[column].kinds = CATEGORY;
        add_feature(choice, column);
    }
    return true;
}

/* Numbers come first, so that they keep their places whatever else is used. */
static bool choose_features(column_choice *choice, lam_error *err)
{
    lam_node *list = choice->desc.source->columns;
    const uint32_t count = choice->desc.columns->count;
    if (!add_listed(choice, list, err))
        return false;
    for (uint32_t column = 0; !list && column < count; column++)
        if (holds_numbers(choice, column) && is_measurement(choice, column))
            add_feature(choice, column);
    for (uint32_t column = 0; column < count; column++) {
        column_use *use = &choice->uses[column];
        use->is_optional = !list && !use->has_role && is_found_category(choice, column);
        if (use->is_optional)
            use->kinds = CATEGORY;
        if (use->kinds)
            add_feature(choice, column);
    }
    /* Counters are better than nothing. */
    const bool has_none = !list && choice->feature_count == 0;
    for (uint32_t column = 0; has_none && column < count; column++)
        if (holds_numbers(choice, column))
            add_feature(choice, column);
    return true;
}

static bool choose_label(column_choice *choice, lam_error *err)
{
    const lam_choice_desc *desc = &choice->desc;
    const uint32_t own = lam_columns_find_role(desc->columns, LAM_COLUMN_LABEL);
    if ((!desc->source->label || lam_is_auto(desc->source->label, desc->columns)) &&
        !choice->has_class_target && !desc->source->labels && own != LAM_NOT_FOUND &&
        !choice->uses[own].is_barred)
        choice->label = own;
    if (choice->feature_count == 0 && own != LAM_NOT_FOUND)
        return lam_fail_in(err, LAM_E_INPUT, desc->path,
                           "the file has labels but no features; train on the data that it belongs "
                           "to, and name this file in data.labels");
    return choice->feature_count > 0 ||
           lam_fail_in(err, LAM_E_INPUT, desc->path,
                       "no column of numbers is left to train on; check the keys data.delimiter, "
                       "data.decimal, data.columns, data.ignore and data.categories");
}

static bool copy_name(lam_columns *columns, uint32_t column, char **name, lam_error *err)
{
    return column == LAM_NOT_FOUND ||
           (*name = lam_format(err, "%s", lam_columns_name(columns, column)));
}

static bool keep_detectors(lam_columns *columns, lam_recipe *recipe, lam_error *err)
{
    const lam_strings *detectors = &columns->detectors.words;
    recipe->detectors = detectors->count > 0 ? json_object() : NULL;
    for (uint32_t column = 0; column < detectors->count; column++)
        if (json_object_set_new(recipe->detectors, lam_columns_name(columns, column),
                                json_string(lam_strings_at(detectors, column))) != 0)
            return lam_fail_memory(err);
    return true;
}

static bool fill_recipe(const column_choice *choice, lam_encoder *encoder, lam_error *err)
{
    const lam_choice_desc *desc = &choice->desc;
    lam_columns *columns = desc->columns;
    lam_recipe *recipe = encoder->columns = lam_recipe_create(choice->feature_count, err);
    if (!recipe)
        return false;
    recipe->normalize = desc->source->normalize;
    recipe->is_named = lam_columns_is_named(columns);
    recipe->column_count = columns->count;
    recipe->label_column = choice->label;
    recipe->weights_position = choice->row_weight;
    recipe->target_position = choice->target;
    recipe->target_count = choice->target != LAM_NOT_FOUND;
    if (recipe->features == columns->count && !desc->source->columns)
        recipe->shape = columns->shape;
    for (uint32_t feature = 0; feature < recipe->features; feature++) {
        const uint32_t column = recipe->positions[feature] = choice->features[feature];
        const column_use use = choice->uses[column];
        if (!lam_strings_add(&recipe->feature_names, lam_columns_name(columns, column), err) ||
            (use.kinds &&
             !lam_encoder_add(encoder, feature, use.kinds, use.is_optional, use.known, err)))
            return false;
    }
    recipe->options = lam_read_options_to_json(&desc->source->options);
    return (recipe->options || lam_fail_memory(err)) && keep_detectors(columns, recipe, err) &&
           copy_name(columns, choice->label, &recipe->label_name, err) &&
           copy_name(columns, choice->row_name, &recipe->row_names_column, err) &&
           copy_name(columns, choice->row_weight, &recipe->weights_column, err) &&
           copy_name(columns, choice->target, &recipe->target_column, err) &&
           lam_scaling_keys_apply(desc->source, columns, desc->path, recipe, err);
}

bool lam_columns_choose(const lam_choice_desc *desc, lam_encoder *encoder, lam_error *err)
{
    column_choice choice = {.desc = *desc,
                            .uses = lam_alloc(desc->columns->count, sizeof(column_use), err),
                            .features = lam_alloc(desc->columns->count, sizeof(uint32_t), err),
                            .label = LAM_NOT_FOUND,
                            .row_name = LAM_NOT_FOUND,
                            .row_weight = LAM_NOT_FOUND,
                            .target = LAM_NOT_FOUND};
    bool ok = choice.uses && choice.features;
    if (ok && desc->earlier)
        recall_earlier(&choice);
    ok = ok && read_encodings(&choice, err) && read_roles(&choice, err) &&
         choose_features(&choice, err) && choose_label(&choice, err) &&
         fill_recipe(&choice, encoder, err);
    free(choice.uses);
    free(choice.features);
    return ok;
}
