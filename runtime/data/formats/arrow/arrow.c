/* A frame as a table. A field is one column, or for a list of numbers one for each place in it. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "data/formats/arrow/frame.h"
#include "data/formats/arrow/values.h"
#include "data/formats/reader.h"
#include "data/table/table.h"

/* Columns become rows a band at a time, which stays in the cache. */
enum { BAND_VALUES = 1 << 15, MIN_BAND_ROWS = 16, MAX_BAND_ROWS = 1024 };

typedef enum list_kind { NO_LIST, FIXED_LIST, LIST, LARGE_LIST } list_kind;

typedef struct frame_field {
    const char *name;
    int64_t child; /* of a batch; -1 where the stream is of one bare column */
    list_kind list;
    lam_arrow_type type; /* of a list, that of its items */
    uint32_t first_column, width;
} frame_field;

typedef struct frame_state {
    frame_field *fields;
    size_t field_count;
    uint32_t *field_of_column;

    const struct ArrowArray *batch;
    int64_t row; /* in the batch */
    float *band;
    int64_t band_start, band_end, band_capacity;

    char *text;
    size_t text_capacity;
    lam_error text_failure; /* spelling a cell cannot fail, so the next row does */
} frame_state;

/* The field's array in a batch. *row becomes an index in it. */
static const struct ArrowArray *array_of(const frame_field *field, const struct ArrowArray *batch,
                                         int64_t *row)
{
    *row += field->child < 0 ? 0 : batch->offset;
    return field->child < 0 ? batch : batch->children[field->child];
}

/* The index of a list's first item, and so the end of the list before it. */
static int64_t list_start(const frame_field *field, const struct ArrowArray *lists, int64_t index)
{
    return field->list == FIXED_LIST
               ? (lists->offset + index) * field->width
               : lam_arrow_integer(
                     lists, field->list == LIST ? LAM_ELEMENT_INT32 : LAM_ELEMENT_INT64, index);
}

/* Opening. */

static bool is_valid(const frame_field *field, const struct ArrowArray *batch)
{
    if (batch->offset < 0 || field->child >= batch->n_children)
        return false;
    int64_t first = 0;
    const struct ArrowArray *array = array_of(field, batch, &first);
    const int64_t end = first + batch->length;
    if (field->list == NO_LIST)
        return lam_arrow_is_valid(&field->type, array, first, end);
    const lam_arrow_type offsets = {.kind = field->list == FIXED_LIST ? LAM_ARROW_NULL
                                                                      : LAM_ARROW_NUMBER};
    return lam_arrow_is_valid(&offsets, array, first, end) && array->n_children == 1 &&
           list_start(field, array, first) >= 0 &&
           lam_arrow_is_valid(&field->type, array->children[0], list_start(field, array, first),
                              list_start(field, array, end));
}

/* pandas and DuckDB give embeddings as lists of any length. 0 unless they all have one. */
static int64_t common_length(const frame_field *field, const lam_frame *frame)
{
    int64_t common = -1;
    for (size_t i = 0; i < frame->batch_count; i++) {
        int64_t first = 0;
        const struct ArrowArray *lists = array_of(field, &frame->batches[i], &first);
        for (int64_t row = first; row < first + frame->batches[i].length; row++) {
            const int64_t length =
                list_start(field, lists, row + 1) - list_start(field, lists, row);
            if (lam_arrow_is_null(lists, row))
                continue;
            if (length <= 0 || (common >= 0 && length != common))
                return 0;
            common = length;
        }
    }
    return LAM_MAX(common, 0);
}

static bool read_type(const struct ArrowSchema *schema, frame_field *field)
{
    const char *format = schema->format;
    field->list = strncmp(format, "+w:", 3) == 0 ? FIXED_LIST
                  : strcmp(format, "+l") == 0    ? LIST
                  : strcmp(format, "+L") == 0    ? LARGE_LIST
                                                 : NO_LIST;
    field->width = field->list == FIXED_LIST ? (uint32_t)strtoul(format + 3, NULL, 10) : 1;
    if (field->list == NO_LIST)
        return lam_arrow_type_read(schema, &field->type);
    return schema->n_children == 1 && lam_arrow_type_read(schema->children[0], &field->type) &&
           !lam_arrow_is_text(&field->type) && field->width > 0;
}

static const char *describe_type(const struct ArrowSchema *schema)
{
    static const struct {
        const char *start, *what;
    } kinds[] = {{"+s", "structs"},
                 {"+m", "maps"},
                 {"+u", "unions"},
                 {"+r", "runs of values"},
                 {"+", "lists that are not numbers of one count"},
                 {"ti", "intervals"}};
    for (size_t i = 0; i < LAM_COUNT(kinds); i++)
        if (strncmp(schema->format, kinds[i].start, strlen(kinds[i].start)) == 0)
            return kinds[i].what;
    return strpbrk(schema->format, "zZw") ? "binary data" : "values of an unknown type";
}

/* Adds to *columns, unless the field is left out. */
static bool add_field(lam_reader *reader, const struct ArrowSchema *schema, int64_t child,
                      uint64_t *columns, lam_error *err)
{
    frame_state *state = reader->state;
    const lam_frame *frame = reader->desc.frame;
    frame_field field = {.name = schema->name ? schema->name : "", .child = child};
    if (!lam_is_utf8(field.name, strlen(field.name)))
        return lam_fail_in(err, LAM_E_INPUT, reader->path,
                           "the name of column %" PRIu64 " is not UTF-8; rename it", *columns + 1);
    const bool is_readable = read_type(schema, &field);
    for (size_t i = 0; is_readable && i < frame->batch_count; i++)
        if (!is_valid(&field, &frame->batches[i]))
            return lam_fail_in(err, LAM_E_INPUT, reader->path,
                               "batch %zu does not hold what the schema says of the column "
                               "'%.200s'; check what made the Arrow stream",
                               i + 1, field.name);
    const int64_t width = !is_readable         ? 0
                          : field.list >= LIST ? common_length(&field, frame)
                                               : field.width;
    if (width == 0) {
        lam_notify(reader->desc.listener, LAM_WARNING,
                   "left out the column '%.200s', which holds %s (Arrow's '%.20s'); to use it, "
                   "turn it into columns of numbers or text",
                   field.name, describe_type(schema), schema->format);
        return true;
    }
    field.first_column = (uint32_t)*columns;
    field.width = (uint32_t)LAM_MIN(width, UINT32_MAX);
    *columns += field.width;
    reader->has_spelled_cells |= lam_arrow_is_text(&field.type);
    state->fields[state->field_count++] = field;
    return true;
}

static bool name_columns(lam_reader *reader, const frame_field *field, lam_error *err)
{
    frame_state *state = reader->state;
    bool ok = true;
    for (uint32_t i = 0; ok && i < field->width; i++) {
        state->field_of_column[field->first_column + i] = (uint32_t)(field - state->fields);
        char *name = field->list == NO_LIST || !*field->name
                         ? lam_format(err, "%s", field->name)
                         : lam_format(err, "%s.%u", field->name, i + 1);
        ok = name && lam_columns_add_name(&reader->columns, name, err);
        free(name);
    }
    return ok;
}

static lam_column_role role_of(const frame_field *field)
{
    if (strcmp(field->name, "__index_level_0__") == 0)
        return LAM_COLUMN_ROW_NAME;
    return field->list != NO_LIST                                             ? LAM_COLUMN_FEATURE
           : field->type.kind == LAM_ARROW_NULL                               ? LAM_COLUMN_EMPTY
           : field->type.kind >= LAM_ARROW_BOOL || field->type.has_dictionary ? LAM_COLUMN_TEXT
                                                                              : LAM_COLUMN_FEATURE;
}

static bool open_frame(lam_reader *reader, lam_error *err)
{
    frame_state *state = reader->state;
    const struct ArrowSchema *schema = &reader->desc.frame->schema;
    const bool is_bare = strcmp(schema->format, "+s") != 0;
    const int64_t count = is_bare ? 1 : schema->n_children;
    uint64_t columns = 0;
    bool ok = (state->fields = lam_alloc((uint64_t)count, sizeof *state->fields, err));
    for (int64_t i = 0; ok && i < count; i++)
        ok = is_bare ? add_field(reader, schema, -1, &columns, err)
                     : add_field(reader, schema->children[i], i, &columns, err);
    if (!ok || !lam_reader_start_numbers(reader, columns, err))
        return false;
    reader->columns.rows = reader->desc.frame->rows;
    state->band_capacity =
        LAM_MIN(LAM_MAX(BAND_VALUES / reader->columns.count, MIN_BAND_ROWS), MAX_BAND_ROWS);
    ok = (state->band = lam_alloc(state->band_capacity * columns, sizeof(float), err)) &&
         (state->field_of_column = lam_alloc(columns, sizeof(uint32_t), err));
    for (size_t i = 0; ok && i < state->field_count; i++) {
        ok = name_columns(reader, &state->fields[i], err);
        reader->columns.roles[state->fields[i].first_column] = (uint8_t)role_of(&state->fields[i]);
    }
    return ok;
}

/* Reading. */

static void blank(float *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        values[i] = NAN;
}

static void fill_field(const frame_state *state, const frame_field *field, size_t columns)
{
    const size_t rows = (size_t)(state->band_end - state->band_start);
    int64_t first = state->band_start;
    const struct ArrowArray *array = array_of(field, state->batch, &first);
    float *cells = state->band + field->first_column;
    if (field->list == NO_LIST) {
        float values[MAX_BAND_ROWS];
        lam_arrow_numbers(&field->type, array, first, rows, values);
        for (size_t row = 0; row < rows; row++)
            cells[row * columns] = values[row];
        return;
    }
    for (int64_t index = first; index < first + (int64_t)rows; index++, cells += columns)
        if (lam_arrow_is_null(array, index))
            blank(cells, field->width);
        else
            lam_arrow_numbers(&field->type, array->children[0], list_start(field, array, index),
                              field->width, cells);
}

static void fill_band(frame_state *state, size_t columns)
{
    state->band_start = state->row;
    state->band_end = LAM_MIN(state->row + state->band_capacity, state->batch->length);
    for (size_t i = 0; i < state->field_count; i++)
        fill_field(state, &state->fields[i], columns);
}

static bool next_row(lam_reader *reader, lam_error *err)
{
    frame_state *state = reader->state;
    if (state->text_failure.code != LAM_OK) {
        *err = state->text_failure;
        return false;
    }
    reader->is_finished = reader->rows_read == reader->columns.rows;
    if (reader->is_finished)
        return true;
    if (reader->rows_read == 0 || ++state->row == state->batch->length) {
        state->batch = reader->rows_read == 0 ? reader->desc.frame->batches : state->batch + 1;
        state->row = state->band_end = 0;
    }
    const size_t columns = reader->columns.count;
    if (state->row == state->band_end)
        fill_band(state, columns);
    if (lam_arrow_is_null(state->batch, state->row))
        blank(reader->numbers, columns);
    else
        memcpy(reader->numbers, state->band + (size_t)(state->row - state->band_start) * columns,
               columns * sizeof(float));
    return true;
}

static const char *spell_cell(lam_reader *reader, uint32_t column)
{
    frame_state *state = reader->state;
    const frame_field *field = &state->fields[state->field_of_column[column]];
    int64_t index = state->row;
    const struct ArrowArray *array = array_of(field, state->batch, &index);
    if (lam_arrow_is_null(state->batch, state->row) || lam_arrow_is_null(array, index))
        return NULL;
    if (field->list != NO_LIST) {
        index = list_start(field, array, index) + column - field->first_column;
        array = array->children[0];
    }
    lam_arrow_text text;
    lam_arrow_spell(&field->type, array, index, &text);
    if (!text.start ||
        !lam_reserve(&state->text, &state->text_capacity, text.length + 1, 1, &state->text_failure))
        return NULL;
    if (!lam_is_utf8(text.start, text.length)) {
        (void)lam_fail_in(&state->text_failure, LAM_E_INPUT, reader->path,
                          "the column '%.200s' holds text that is not UTF-8; decode it first",
                          field->name);
        return NULL;
    }
    *(char *)mempcpy(state->text, text.start, text.length) = '\0';
    return state->text;
}

static void close_frame(lam_reader *reader)
{
    frame_state *state = reader->state;
    free(state->fields);
    free(state->field_of_column);
    free(state->band);
    free(state->text);
}

const lam_format_type lam_arrow_format = {
    .state_size = sizeof(frame_state),
    .open = open_frame,
    .next = next_row,
    .spell = spell_cell,
    .close = close_frame,
};
