#include "data/table/collector.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/pages.h"
#include "data/table/parallel_read.h"

bool lam_collector_reserve(lam_collector *collector, uint64_t rows, const lam_reader *reader,
                           lam_error *err)
{
    lam_table *table = collector->table;
    if (collector->is_sparse)
        return true;
    uint64_t size = rows * table->features * sizeof(float);
    table->owned_values = lam_table_may_fit(size) ? lam_pages_alloc(size) : NULL;
    collector->value_capacity = rows;
    bool is_size_certain = !reader->format->is_text && !reader->input->gzip;
    if (table->owned_values && is_size_certain)
        lam_pages_touch(table->owned_values, size);
    return table->owned_values ||
           lam_fail_in(err, LAM_E_LIMIT, reader->path,
                       "%" PRIu64 " rows of %u features need %" PRIu64 " MiB, more than there is "
                       "memory for; sample them with data.rows_per_file, or save them as a float32 "
                       ".npy file that needs no scaling, which is read in place",
                       rows, table->features, lam_divide_up(size, LAM_MIB));
}

enum { MAX_KEPT_NAME_BYTES = 32 << 20 };

static bool add_category(lam_category_builder *builder, lam_reader *reader, uint32_t column,
                         bool is_kept, lam_error *err)
{
    uint32_t category = 0;
    const char *name = column == LAM_NOT_FOUND ? NULL : lam_reader_text(reader, column);
    return lam_category_of(builder, name, &category, err) &&
           (!is_kept || lam_category_add_row(builder, category, err));
}

/* Files without labels or row names may come before one that has them. */
static bool pad_labels(lam_collector *collector, lam_error *err)
{
    while (collector->labels.rows < collector->table->rows)
        if (!lam_category_add_row(&collector->labels, LAM_NO_CATEGORY, err))
            return false;
    return true;
}

static bool pad_row_names(lam_table *table, lam_error *err)
{
    while (table->row_names.count < table->rows)
        if (!lam_strings_add(&table->row_names, "", err))
            return false;
    return true;
}

/* Gives `fill` to the rows so far that have no number, and makes room for one more. */
static bool pad_numbers(float **numbers, lam_row_array_size *size, uint64_t rows, float fill,
                        lam_error *err)
{
    if (!lam_reserve(numbers, &size->capacity, rows + 1, sizeof fill, err))
        return false;
    while (size->count < rows)
        (*numbers)[size->count++] = fill;
    return true;
}

/* In a file without those columns, each row counts once and has no target. */
static bool pad_weights_and_targets(lam_collector *collector, bool has_weights, bool has_targets,
                                    lam_error *err)
{
    lam_table *table = collector->table;
    return (!has_weights ||
            pad_numbers(&table->row_weights, &collector->weights, table->rows, 1, err)) &&
           (!has_targets ||
            pad_numbers(&table->owned_targets, &collector->targets, table->rows, NAN, err));
}

static bool add_weight_and_target(lam_collector *collector, const lam_row_cells *row,
                                  const lam_selection *selection, bool is_kept, lam_error *err)
{
    const bool has_weight = selection->row_weight != LAM_NOT_FOUND;
    const bool has_target = selection->target != LAM_NOT_FOUND;
    float weight = 0, target = 0;
    if (!pad_weights_and_targets(collector, has_weight, has_target, err) ||
        (has_weight && !lam_row_read_weight(row, selection->row_weight, &weight, err)) ||
        (has_target && !lam_row_read_target(row, selection->target, &target, err)))
        return false;
    if (is_kept && has_weight)
        collector->table->row_weights[collector->weights.count++] = weight;
    if (is_kept && has_target)
        collector->table->owned_targets[collector->targets.count++] = target;
    return true;
}

static bool add_side_values(lam_collector *collector, lam_reader *reader, bool is_kept,
                            lam_error *err)
{
    const lam_table *table = collector->table;
    for (size_t i = 0; i < table->side_column_count; i++) {
        lam_side_builder *side = &collector->sides[i];
        float **numbers = &table->side_columns[i].numbers;
        float value = 0;
        if (side->is_text) {
            if (!add_category(&side->categories, reader, side->column, is_kept, err))
                return false;
        } else if (is_kept) {
            if (!lam_reserve(numbers, &side->capacity, table->rows + 1, sizeof value, err) ||
                !lam_reader_numbers(reader, &side->column, 1, &value, err))
                return false;
            (*numbers)[table->rows] = isinf(value) ? NAN : value;
        }
    }
    return true;
}

static bool add_row_name(lam_collector *collector, lam_reader *reader, uint32_t column,
                         lam_error *err)
{
    lam_table *table = collector->table;
    const bool is_listed = column == LAM_NOT_FOUND && reader->row_names.count > 0;
    if ((column == LAM_NOT_FOUND && !is_listed) || collector->has_dropped_row_names)
        return true;
    const char *name = is_listed         ? lam_strings_at(&reader->row_names, reader->rows_read - 1)
                       : reader->numbers ? lam_reader_text(reader, column)
                                         : reader->splitter.cells[column];
    if (collector->needs_only_keys && table->row_names.text_size > MAX_KEPT_NAME_BYTES &&
        !(name && lam_cell_read_count(name, &(uint64_t){0}))) {
        lam_strings_free(&table->row_names);
        collector->has_dropped_row_names = true;
        return true;
    }
    return pad_row_names(table, err) && lam_strings_add(&table->row_names, name ? name : "", err);
}

static bool add_values(lam_collector *collector, lam_reader *reader, const lam_selection *selection,
                       const float *features, lam_error *err)
{
    lam_table *table = collector->table;
    if (collector->is_sparse)
        return lam_sparse_copier_add(&collector->copier, reader, features, &table->owned_sparse,
                                     err);
    if (!lam_reserve(&table->owned_values, &collector->value_capacity, table->rows + 1,
                     table->features * sizeof(float), err))
        return false;
    float *values = table->owned_values + table->rows * table->features;
    if (!features)
        return lam_reader_numbers(reader, selection->features, table->features, values, err);
    memcpy(values, features, table->features * sizeof(float));
    return true;
}

/* Categories are noted in the rows of other shares too, so that all shares number them alike.
 * `features` is NULL unless they have been read already. */
static bool add_row(lam_collector *collector, lam_reader *reader, const lam_selection *selection,
                    uint64_t line, const float *features, lam_error *err)
{
    lam_table *table = collector->table;
    const lam_row_cells cells = {reader, line};
    if (table->total_rows == LAM_MAX_ROWS)
        return lam_fail_in(err, LAM_E_LIMIT, reader->path,
                           "the data has more than %" PRIu64
                           " rows; sample it with data.rows_per_file",
                           LAM_MAX_ROWS);
    bool is_kept = table->total_rows >= table->first_row && table->total_rows < collector->end_row;
    table->total_rows++;
    if (selection->label != LAM_NOT_FOUND &&
        (!pad_labels(collector, err) ||
         !add_category(&collector->labels, reader, selection->label, is_kept, err)))
        return false;
    if (!add_side_values(collector, reader, is_kept, err) ||
        !add_weight_and_target(collector, &cells, selection, is_kept, err) ||
        (collector->encoder->count > 0 &&
         !lam_encoder_read(collector->encoder, &cells, is_kept, table, err)))
        return false;
    if (!is_kept)
        return true;

    if (collector->is_sampled) {
        if (!lam_reserve(&table->file_rows, &collector->file_row_capacity, table->rows + 1,
                         sizeof *table->file_rows, err))
            return false;
        table->file_rows[table->rows] = reader->rows_read - 1;
    }
    if (!add_values(collector, reader, selection, features, err) ||
        !add_row_name(collector, reader, selection->row_name, err))
        return false;
    table->rows++;
    return true;
}

static bool take_row(const lam_parallel_read_desc *desc, uint64_t line, const float *features,
                     lam_error *err)
{
    return add_row(desc->user, desc->reader, desc->selection, line, features, err);
}

/* Parts read every row's features, and no other numbers. */
static bool can_read_in_parts(const lam_collector *collector, const lam_reader *reader)
{
    return reader->format->has_separate_rows && !reader->lines.encoding && !collector->is_sampled &&
           collector->end_row == UINT64_MAX && collector->table->side_column_count == 0;
}

/* The columns whose cells are not read as features; free() them. */
static uint32_t *list_text_columns(const lam_encoder *encoder, const lam_selection *selection,
                                   size_t *count, lam_error *err)
{
    const uint32_t others[] = {selection->label, selection->row_name, selection->row_weight,
                               selection->target};
    uint32_t *columns = lam_alloc(encoder->count + LAM_COUNT(others), sizeof *columns, err);
    for (size_t i = 0; columns && i < encoder->count + LAM_COUNT(others); i++) {
        columns[*count] =
            i < encoder->count ? encoder->encoded[i].column : others[i - encoder->count];
        *count += columns[*count] != LAM_NOT_FOUND;
    }
    return columns;
}

bool lam_collector_read(lam_collector *collector, lam_reader *reader,
                        const lam_selection *selection, lam_picks picks, lam_error *err)
{
    size_t text_count = 0;
    uint32_t *text_columns = list_text_columns(collector->encoder, selection, &text_count, err);
    if (!text_columns)
        return false;
    const lam_parallel_read_desc desc = {reader,       selection,  collector->table->features,
                                         text_columns, text_count, take_row,
                                         collector};
    lam_parallel_read *parts = NULL;
    bool ok =
        !can_read_in_parts(collector, reader) || (parts = lam_parallel_read_create(&desc, err));
    ok = ok && (!collector->is_sparse ||
                lam_sparse_copier_open(&collector->copier, reader, selection->features,
                                       collector->table->features, err));
    collector->has_row_names |= selection->row_name != LAM_NOT_FOUND || reader->row_names.count > 0;
    for (uint64_t taken = 0; ok && (ok = lam_reader_next(reader, err)) && !reader->is_finished;) {
        if (picks.rows && (taken == picks.count || picks.rows[taken] != reader->rows_read - 1))
            continue;
        taken++;
        ok = add_row(collector, reader, selection, reader->lines.number, NULL, err) &&
             (!parts || lam_parallel_read_run(parts, err));
    }
    lam_parallel_read_destroy(&parts);
    free(text_columns);
    lam_sparse_copier_close(&collector->copier);
    return ok;
}

/* The file's pages are let go as they are used, so that the data is never in memory twice. */
static void convert_elements(lam_element type, char *elements, size_t count, float *values)
{
    enum { PIECE = 1 << 20 };
    const size_t size = lam_element_size(type);
#pragma omp parallel for schedule(dynamic) if (count > PIECE)
    for (size_t first = 0; first < count; first += PIECE) {
        const size_t length = LAM_MIN(PIECE, count - first);
        lam_elements_to_floats(type, false, elements + first * size, length, values + first);
        lam_pages_drop(elements + first * size, length * size);
    }
}

bool lam_collector_map(lam_collector *collector, const lam_reader *reader, lam_error *err)
{
    lam_table *table = collector->table;
    table->total_rows = reader->columns.rows;
    table->rows = LAM_MIN(collector->end_row, table->total_rows) - table->first_row;
    uint64_t row_size = table->features * lam_element_size(reader->array_type);
    uint64_t start = reader->array_offset + table->first_row * row_size;
    uint64_t lead = start % (uint64_t)sysconf(_SC_PAGESIZE);
    size_t size = LAM_MAX(lead + table->rows * row_size, 1);
    void *mapping =
        mmap(NULL, size, PROT_READ, MAP_PRIVATE, reader->input->descriptor, (off_t)(start - lead));
    if (mapping == MAP_FAILED)
        return lam_fail_in(err, LAM_E_LIMIT, reader->path,
                           "cannot map the file into memory: %s; "
                           "sample it with data.rows_per_file",
                           strerror(errno));
    if (reader->array_type != LAM_ELEMENT_FLOAT32) {
        const bool ok = lam_collector_reserve(collector, table->rows, reader, err);
        if (ok)
            convert_elements(reader->array_type, (char *)mapping + lead,
                             table->rows * table->features, table->owned_values);
        munmap(mapping, size);
        return ok;
    }
    fstat(reader->input->descriptor, &table->mapped_file);
    table->mapping = mapping;
    table->mapping_size = size;
    table->values = (const float *)((const char *)mapping + lead);
    return true;
}

bool lam_collector_finish(lam_collector *collector, lam_error *err)
{
    lam_table *table = collector->table;
    if (collector->is_sparse) {
        if (!lam_csr_store_reserve(&table->owned_sparse, 0, err))
            return false;
        table->sparse = lam_csr_of(&table->owned_sparse);
    } else if (!table->mapping) {
        if (collector->value_capacity != table->rows || !table->owned_values) {
            float *fitted = realloc(table->owned_values,
                                    LAM_MAX(table->rows * table->features, 1) * sizeof(float));
            if (!fitted)
                return lam_fail_memory(err);
            table->owned_values = fitted;
        }
        table->values = table->owned_values;
    }
    for (size_t i = 0; i < table->side_column_count; i++) {
        lam_side_builder *side = &collector->sides[i];
        lam_side_column *column = &table->side_columns[i];
        if (!(side->is_text
                  ? lam_categories_finish(&side->categories, 0, &column->categories, err)
                  : lam_reserve(&column->numbers, &side->capacity, 1, sizeof(float), err)))
            return false;
    }
    if (!pad_weights_and_targets(collector, table->row_weights, table->owned_targets, err))
        return false;
    if (table->owned_targets)
        table->targets = (lam_rows){table->owned_targets, table->rows, 1};
    return (!table->label_name || pad_labels(collector, err)) &&
           (!collector->has_row_names || collector->has_dropped_row_names ||
            pad_row_names(table, err));
}

void lam_collector_free(lam_collector *collector)
{
    for (size_t i = 0; collector->sides && i < collector->table->side_column_count; i++)
        lam_category_builder_free(&collector->sides[i].categories);
    free(collector->sides);
    lam_category_builder_free(&collector->labels);
}
