/* The sample of each unit's rows that the report shows. */
#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "base/random.h"
#include "layers/som/report/report.h"

enum { ROWS_PER_UNIT = 10, MAX_ROWS = 16384, MAX_COLUMNS = 64 };
enum { PLACE_SIZE = 32 }; /* the bytes of a row's unit, number and distance */

/* Each row gets a random key, and those with the lowest are taken. */
typedef struct pick {
    uint32_t key, row;
} pick;

typedef struct sample {
    const lam_map *map;
    const lam_table *table;
    lam_html_report *report;
    pick *picks;
    uint32_t *counts; /* per unit, while it has ROWS_PER_UNIT places in `picks` */
    size_t count;
    double *values; /* room for a column */
    json_t *json, *columns;
} sample;

static void pick_rows(sample *rows)
{
    lam_random random = lam_random_stream(rows->map->stage.model->seed, "report rows", 0);
    for (uint32_t row = 0; row < rows->table->rows; row++) {
        const pick next = {(uint32_t)lam_random_bits(&random), row};
        const uint32_t unit = rows->map->data.winners[row].unit;
        if (unit == LAM_NO_UNIT)
            continue;
        pick *own = rows->picks + (size_t)unit * ROWS_PER_UNIT;
        if (rows->counts[unit] == ROWS_PER_UNIT && next.key >= own[ROWS_PER_UNIT - 1].key)
            continue;
        uint32_t place =
            rows->counts[unit] < ROWS_PER_UNIT ? rows->counts[unit]++ : ROWS_PER_UNIT - 1;
        for (; place > 0 && own[place - 1].key > next.key; place--)
            own[place] = own[place - 1];
        own[place] = next;
    }
}

static size_t count_picks(const sample *rows, uint32_t per_unit)
{
    size_t count = 0;
    for (uint32_t unit = 0; unit < lam_grid_units(&rows->map->som->grid); unit++)
        count += LAM_MIN(rows->counts[unit], per_unit);
    return count;
}

static int compare_picks(const void *first, const void *second)
{
    const pick *a = first, *b = second;
    return (a->key != b->key ? a->key < b->key : a->row < b->row) ? -1 : 1;
}

/* Keeps at most `most` rows, as evenly among the units as can be, in the order of their keys. */
static void keep_picks(sample *rows, size_t most)
{
    uint32_t per_unit = ROWS_PER_UNIT;
    while (per_unit > 1 && count_picks(rows, per_unit) > most)
        per_unit--;
    for (size_t unit = 0; unit < lam_grid_units(&rows->map->som->grid); unit++)
        for (uint32_t i = 0; i < LAM_MIN(rows->counts[unit], per_unit); i++)
            rows->picks[rows->count++] = rows->picks[unit * ROWS_PER_UNIT + i];
    qsort(rows->picks, rows->count, sizeof *rows->picks, compare_picks);
    rows->count = LAM_MIN(rows->count, most);
}

static void add_column(sample *rows, lam_variable variable, const double *values, bool is_exact)
{
    const lam_html_column column = {variable, values, rows->count, .is_exact = is_exact};
    lam_html_append(rows->report, rows->columns, lam_html_pack_column(rows->report, &column));
}

static void add_categories(sample *rows, const char *name, const lam_categories *categories)
{
    for (size_t i = 0; i < rows->count; i++)
        rows->values[i] =
            categories->of_row ? categories->of_row[rows->picks[i].row] : rows->picks[i].row;
    add_column(rows, lam_html_category(name, &categories->names), rows->values, false);
}

static void add_numbers(sample *rows, const char *name, const float *numbers)
{
    for (size_t i = 0; i < rows->count; i++)
        rows->values[i] = numbers[rows->picks[i].row];
    add_column(rows, (lam_variable){.name = name}, rows->values, true);
}

static void add_distances(sample *rows)
{
    for (size_t i = 0; i < rows->count; i++)
        rows->values[i] = rows->map->data.winners[rows->picks[i].row].distance;
    add_column(rows, (lam_variable){.name = "distance to unit"}, rows->values, false);
}

/* A row's number is its place in its own file. */
static void put_places(sample *rows)
{
    const lam_table *table = rows->table;
    json_t *units = json_array(), *numbers = json_array();
    for (size_t i = 0; i < rows->count; i++) {
        const uint32_t row = rows->picks[i].row;
        const size_t file = table->files.count > 1 ? lam_table_file_of(table, row) : 0;
        const uint64_t number =
            table->file_rows ? table->file_rows[row]
                             : table->first_row + row - (file > 0 ? table->file_ends[file - 1] : 0);
        lam_html_append(rows->report, units, json_integer(rows->map->data.winners[row].unit));
        lam_html_append(rows->report, numbers, json_integer((json_int_t)number));
        rows->values[i] = (double)file;
    }
    rows->report->text_length += 16 * rows->count;
    lam_html_put(rows->report, rows->json, "units", units);
    lam_html_put(rows->report, rows->json, "numbers", numbers);
    if (table->files.count < 2)
        return;
    lam_strings names = {0};
    lam_error shortage;
    rows->report->failed |= !lam_add_short_names(&names, &table->files, &shortage);
    add_column(rows, lam_html_category("file", &names), rows->values, false);
    lam_strings_free(&names);
}

/* All that is known of the rows but their features. */
static void add_other_columns(sample *rows)
{
    const lam_table *table = rows->table;
    const lam_recipe *recipe = rows->map->stage.model->recipe;
    const char *names = recipe->row_names_column;
    put_places(rows);
    if (table->row_names.count > 0)
        add_categories(rows, names ? names : "name", &(lam_categories){.names = table->row_names});
    if (table->labels.of_row)
        add_categories(rows, table->label_name ? table->label_name : "label", &table->labels);
    if (table->row_weights)
        add_numbers(rows, recipe->weights_column ? recipe->weights_column : "weight",
                    table->row_weights);
    if (table->targets.features == 1)
        add_numbers(rows, recipe->target_column ? recipe->target_column : "target",
                    table->targets.values);
    for (size_t i = 0; i < table->side_column_count; i++) {
        const lam_side_column *column = &table->side_columns[i];
        if (column->numbers)
            add_numbers(rows, column->name, column->numbers);
        else
            add_categories(rows, column->name, &column->categories);
    }
}

/* What a row takes in a column of these names. Where they are many, each row may have its own. */
static size_t size_with(const lam_strings *names)
{
    const size_t own =
        names->count > 1000 ? LAM_MIN(names->text_size / names->count, LAM_MAX_HTML_TEXT) + 8 : 0;
    return LAM_HTML_EXACT_VALUE_SIZE + own;
}

static size_t size_of_other_columns(const lam_table *table)
{
    size_t size = PLACE_SIZE + size_with(&table->row_names) + size_with(&table->labels.names);
    for (size_t i = 0; i < table->side_column_count; i++)
        size += size_with(&table->side_columns[i].categories.names);
    return size;
}

static bool add_variables(sample *rows, const lam_ranking *ranking, uint32_t count, lam_error *err)
{
    const lam_recipe *recipe = rows->map->stage.model->recipe;
    const lam_batch batch = lam_table_rows(rows->table);
    uint32_t *shown = lam_ranking_first(ranking, count, err);
    float *room = lam_alloc(batch.features, sizeof *room, err);
    double *values = lam_alloc(rows->count * count, sizeof *values, err);
    const bool ok = shown && room && values;
    lam_variable variables[MAX_COLUMNS];
    for (uint32_t i = 0; ok && i < count; i++)
        variables[i] = lam_variable_at(recipe, shown[i]);
    for (size_t at = 0; ok && at < rows->count; at++) {
        const float *row = lam_batch_row(&batch, rows->picks[at].row, room);
        for (uint32_t i = 0; i < count; i++)
            values[i * rows->count + at] =
                variables[i].kind == LAM_VARIABLE_NUMBER
                    ? lam_recipe_restore_stored(recipe, variables[i].first, row[variables[i].first])
                    : lam_variable_restore(recipe, &variables[i], row);
    }
    for (uint32_t i = 0; ok && i < count; i++)
        add_column(rows, variables[i], values + i * rows->count, true);
    lam_html_put(rows->report, rows->json, "unshown_columns", json_integer(ranking->count - count));
    free(shown);
    free(room);
    free(values);
    return ok;
}

static bool add_largest_values(sample *rows, lam_error *err)
{
    lam_strings texts = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < rows->count; i++) {
        rows->values[i] = (double)i;
        ok = lam_add_largest_values(rows->map->stage.model->recipe,
                                    lam_csr_row(rows->table->sparse, rows->picks[i].row), &texts,
                                    err);
    }
    if (ok)
        add_column(rows, lam_html_category("highest values", &texts), rows->values, false);
    lam_strings_free(&texts);
    return ok;
}

static bool put_pictures(sample *rows, lam_error *err)
{
    const lam_recipe *recipe = rows->map->stage.model->recipe;
    const lam_batch batch = lam_table_rows(rows->table);
    const bool is_scaled = lam_recipe_scales(recipe);
    lam_html_tiles tiles;
    float *picture = lam_alloc(batch.features, sizeof *picture, err);
    const bool ok = picture && lam_html_tiles_create(&tiles, rows->table->shape, rows->count,
                                                     lam_html_room(rows->report), err);
    for (size_t at = 0; ok && at < rows->count; at++) {
        const float *row = lam_batch_row(&batch, rows->picks[at].row, picture);
        for (uint32_t i = 0; is_scaled && i < batch.features; i++)
            picture[i] = (float)lam_recipe_restore(recipe, i, row[i]);
        lam_html_tiles_add(&tiles, is_scaled ? picture : row);
    }
    if (ok)
        lam_html_put(rows->report, rows->json, "tiles", lam_html_pack_tiles(rows->report, &tiles));
    free(picture);
    return ok;
}

/* Every unit gets one row before any row gets all its columns, or a picture all its pixels. */
static bool fill_sample(sample *rows, const lam_ranking *ranking, lam_error *err)
{
    const lam_table *table = rows->table;
    const size_t room = lam_html_room(rows->report), others = size_of_other_columns(table);
    const size_t each = room / LAM_MAX(LAM_MIN(count_picks(rows, 1), MAX_ROWS), 1);
    const size_t spare = LAM_MAX(each, others + 48) - others;
    const uint32_t columns =
        (uint32_t)LAM_MIN(LAM_MIN(ranking->count, MAX_COLUMNS), spare / LAM_HTML_EXACT_VALUE_SIZE);
    const bool are_pictures = lam_html_is_tile(table->shape);
    const bool lists_largest = table->sparse.starts && columns < ranking->count;
    size_t size = (size_t)columns * LAM_HTML_EXACT_VALUE_SIZE;
    if (are_pictures || lists_largest)
        size = are_pictures ? LAM_MIN((size_t)table->features * 4 / 3, spare)
                            : (size_t)2 * LAM_MAX_HTML_TEXT;
    keep_picks(rows, LAM_MIN(room / (others + size), MAX_ROWS));

    /* The size of text is only guessed. Where that was too low, try again with half the rows. */
    lam_html_report *report = rows->report;
    const size_t arrays = report->arrays.length, text = report->text_length;
    for (;; rows->count /= 2) {
        add_other_columns(rows);
        const bool ok = are_pictures    ? put_pictures(rows, err)
                        : lists_largest ? add_largest_values(rows, err)
                                        : add_variables(rows, ranking, columns, err);
        add_distances(rows);
        if (!ok || rows->count == 0 || lam_html_size(report) <= report->end + room / 8)
            return ok;
        json_array_clear(rows->columns);
        lg_text_cut(&report->arrays, arrays);
        report->text_length = text;
    }
}

bool lam_map_report_rows(const lam_map *map, lam_html_report *report, const lam_ranking *ranking,
                         json_t *part, lam_error *err)
{
    const size_t units = lam_grid_units(&map->som->grid);
    const lam_table *table = map->data.table;
    sample rows = {map,
                   table,
                   report,
                   .picks = lam_alloc(units * ROWS_PER_UNIT, sizeof(pick), err),
                   .counts = lam_alloc(units, sizeof(uint32_t), err),
                   .values = lam_alloc(MAX_ROWS, sizeof(double), err),
                   .json = json_pack("{s:b, s:b}", "are_unit_length",
                                     map->stage.model->recipe->normalize == LAM_NORMALIZE_UNIT,
                                     "are_of_one_process", table->rows < table->total_rows),
                   .columns = json_array()};
    bool ok = rows.picks && rows.counts && rows.values;
    if (ok)
        pick_rows(&rows);
    ok = ok && fill_sample(&rows, ranking, err);
    lam_html_put(report, rows.json, "columns", rows.columns);
    lam_html_put(report, part, "rows", rows.json);
    free(rows.picks);
    free(rows.counts);
    free(rows.values);
    return ok;
}
