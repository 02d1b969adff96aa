/* What a run read, and its settings. A report is for sending, so it names no folders. */
#include <math.h>
#include <string.h>

#include "base/file.h"
#include "base/memory.h"
#include "config/stored.h"
#include "data/io/paths.h"
#include "data/io/pipes.h"
#include "model/report.h"
#include "views/report/report.h"

enum { MAX_LISTED = 200, MAX_LISTED_VALUES = 6, MAX_SETTING_ITEMS = 300 };

typedef struct listing {
    lam_html_report *report;
    json_t *columns;
    size_t count; /* with those that are past MAX_LISTED */
} listing;

/* NULL once the list is full. */
static json_t *add_column(listing *list, const char *name, const char *use)
{
    if (list->count++ >= MAX_LISTED)
        return NULL;
    lam_html_append(list->report, list->columns,
                    json_pack("{s:o, s:s}", "name", lam_html_text(list->report, name), "use", use));
    return json_array_get(list->columns, list->count - 1);
}

static void put_categories(lam_html_report *report, json_t *column, const lam_strings *names)
{
    if (!column)
        return;
    char words[2 * LAM_MAX_HTML_TEXT];
    lg_text text = lg_text_over(words, sizeof words);
    if (names->count > MAX_LISTED_VALUES)
        lg_text_add(&text, "%zu different ones", names->count);
    for (size_t i = 0; names->count <= MAX_LISTED_VALUES && i < names->count; i++)
        lg_text_add(&text, "%s%s", i > 0 ? ", " : "", lam_strings_at(names, i));
    lam_html_put(report, column, "values", lam_html_text(report, words));
}

static void put_range(lam_html_report *report, json_t *column, const lam_variable *variable)
{
    const lam_recipe *recipe = report->model->recipe;
    const lam_summary *summary = &report->model->table->summaries[variable->first];
    lam_variable lone = *variable;
    lone.first = 0;
    lam_date_text rooms[2];
    const char *ends[2];
    for (size_t i = 0; i < 2; i++) {
        const float value = (float)lam_recipe_restore_stored(recipe, variable->first,
                                                             i ? summary->most : summary->least);
        ends[i] = lam_variable_text(&lone, lam_variable_decode(&lone, &value), &rooms[i]);
    }
    if (ends[0] && ends[1] && summary->missing < report->model->table->total_rows)
        lam_html_put(report, column, "values", json_sprintf("%s to %s", ends[0], ends[1]));
}

static void add_variable(listing *list, const lam_variable *variable)
{
    static const char *const uses[LAM_VARIABLE_KINDS] = {
        "number", "category", "date", "time of day", "day of the week", "time of year"};
    const lam_model *model = list->report->model;
    const lam_transform transform = model->recipe->scalings[variable->first].transform;
    char use[64];
    (void)snprintf(use, sizeof use, "%s%s%s", uses[variable->kind], transform ? ", through " : "",
                   transform ? lam_transform_names[transform] : "");
    json_t *column = add_column(list, variable->column, use);
    if (variable->kind == LAM_VARIABLE_CATEGORY)
        put_categories(list->report, column, &variable->values);
    if (!column || !model->table)
        return;
    lam_html_put(list->report, column, "missing",
                 json_integer((json_int_t)model->table->summaries[variable->first].missing));
    if ((variable->kind == LAM_VARIABLE_NUMBER || variable->kind == LAM_VARIABLE_DATE) &&
        model->recipe->normalize != LAM_NORMALIZE_UNIT)
        put_range(list->report, column, variable);
}

/* The few with a special use come first, so that a long list does not lose them. */
static void list_columns(listing *list)
{
    const lam_recipe *recipe = list->report->model->recipe;
    const lam_table *table = list->report->model->table;
    const lam_node *keys = list->report->model->source.section;
    const bool is_target = keys && lam_key_peek(keys, "target") && !recipe->target_column &&
                           (recipe->target_count == 0 || recipe->label_names.count == 0);
    if (recipe->label_name)
        put_categories(list->report,
                       add_column(list, recipe->label_name, is_target ? "target" : "label"),
                       &recipe->label_names);
    if (recipe->row_names_column)
        add_column(list, recipe->row_names_column, "names of the rows");
    if (recipe->target_column)
        add_column(list, recipe->target_column, "target");
    if (recipe->weights_column)
        add_column(list, recipe->weights_column, "weights of the rows");
    for (size_t i = 0; table && i < table->side_column_count; i++)
        add_column(list, table->side_columns[i].name, "for colouring");
    for (uint32_t i = 0; !lam_shape_is_picture(recipe->shape) && i < lam_variable_count(recipe);
         i++) {
        const lam_variable variable = lam_variable_at(recipe, i);
        add_variable(list, &variable);
    }
    for (size_t i = 0; table && i < table->ignored.count; i++) {
        char use[LAM_MAX_HTML_TEXT];
        (void)snprintf(use, sizeof use, "left out %s", lam_strings_at(&table->ignored_for, i));
        add_column(list, lam_strings_at(&table->ignored, i), use);
    }
}

static json_t *describe_file(lam_html_report *report, const char *path, uint64_t rows)
{
    return json_pack("{s:o, s:I}", "name",
                     lam_html_text(report, lam_path_name(lam_path_title(path))), "rows",
                     (json_int_t)rows);
}

static void put_files(lam_html_report *report, json_t *data)
{
    const lam_table *table = report->model->table;
    lam_node *patterns = report->model->source.train;
    size_t count = table ? table->files.count : lam_node_count(patterns);
    if (count == 1 &&
        strcmp(table ? lam_strings_at(&table->files, 0) : lam_node_text(lam_node_at(patterns, 0)),
               LAM_FRAME_PATH) == 0)
        count = 0;
    json_t *files = json_array();
    for (size_t i = 0; i < LAM_MIN(count, MAX_LISTED); i++)
        lam_html_append(
            report, files,
            table ? describe_file(report, lam_strings_at(&table->files, i),
                                  table->file_ends[i] - (i > 0 ? table->file_ends[i - 1] : 0))
                  : describe_file(report, lam_node_text(lam_node_at(patterns, i)), 0));
    lam_html_put(report, data, "files", files);
    lam_html_put(report, data, "file_count", json_integer((json_int_t)count));
}

json_t *lam_html_describe_data(lam_html_report *report)
{
    const lam_model *model = report->model;
    const lam_shape shape = model->input;
    listing list = {report, json_array(), 0};
    if (model->recipe)
        list_columns(&list);
    const double rows = model->table ? (double)model->table->total_rows
                                     : json_number_value(json_object_get(model->metrics, "rows"));
    json_t *data = json_pack("{s:f, s:[I, I], s:I, s:o, s:I}", "rows", rows, "shape",
                             (json_int_t)shape.height, (json_int_t)shape.width, "column_count",
                             (json_int_t)(model->recipe ? lam_variable_count(model->recipe) : 0),
                             "columns", list.columns, "listed_count", (json_int_t)list.count);
    put_files(report, data);
    return data;
}

/* A copy with paths cut to their last part, and long lists cut short. */
static json_t *abridge(lam_html_report *report, json_t *json)
{
    const char *text = json_string_value(json);
    if (text)
        return lam_html_text(report, text[0] == '/' ? lam_path_name(text) : text);
    if (!json_is_array(json) && !json_is_object(json))
        return json_incref(json);
    json_t *copy = json_is_array(json) ? json_array() : json_object();
    for (size_t i = 0; i < LAM_MIN(json_array_size(json), MAX_SETTING_ITEMS); i++)
        lam_html_append(report, copy, abridge(report, json_array_get(json, i)));
    if (json_array_size(json) > MAX_SETTING_ITEMS)
        lam_html_append(report, copy, json_string("…"));
    for (void *at = json_object_iter(json); at && json_object_size(copy) < MAX_SETTING_ITEMS;
         at = json_object_iter_next(json, at))
        lam_html_put(report, copy, json_object_iter_key(at),
                     abridge(report, json_object_iter_value(at)));
    return copy;
}

json_t *lam_html_describe_config(lam_html_report *report)
{
    json_t *config = lam_json_config(report->model->config);
    json_t *abridged = abridge(report, config);
    json_decref(config);
    return abridged;
}
