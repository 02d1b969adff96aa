/* Builds an Arrow stream from the bytes. It is always valid, so it may be refused for what it holds
 * but not for its form. Each buffer has just the size that the specification demands. */
#include "support/fuzz_table.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "data/formats/arrow/abi.h"

enum { MAX_FIELDS = 5, MAX_BATCHES = 4, MAX_ROWS = 24, MAX_OFFSET = 10, MAX_BLOCKS = 1024 };
enum { LIST_LENGTH = 3, MAX_TEXT = 24, VIEW_SIZE = 16, INLINE_TEXT = 12 };

/* `size` is that of a value or an offset. Indices of dictionaries come first, and lists last. */
static const struct type {
    const char *format;
    size_t size;
} types[] = {
    {"c", 1},
    {"C", 1},
    {"s", 2},
    {"S", 2},
    {"i", 4},
    {"I", 4},
    {"l", 8},
    {"L", 8},
    {"n", 0},
    {"b", 0},
    {"e", 2},
    {"f", 4},
    {"g", 8},
    {"u", 4},
    {"U", 8},
    {"vu", 16},
    {"z", 4},
    {"w:3", 3},
    {"tdD", 4},
    {"tdm", 8},
    {"tts", 4},
    {"ttn", 8},
    {"tss:", 8},
    {"tsm:UTC", 8},
    {"tsn:+01:00", 8},
    {"tDs", 8},
    {"tDu", 8},
    {"tiM", 4},
    {"d:38,10", 16},
    {"d:9,-5,32", 4},
    {"d:18,0,64", 8},
    {"d:76,76,256", 32},
    {"d:76,-76,256", 32},
    {"+w:3", 0},
    {"+l", 4},
    {"+L", 8},
};
enum { INDEX_TYPES = 8, LIST_TYPES = 3 };

static struct {
    const uint8_t *data, *end;
    void *blocks[MAX_BLOCKS];
    size_t block_count;
    struct ArrowSchema *schema;
    size_t batches_left;
} input;

static size_t choose(size_t count)
{
    return input.data < input.end ? *input.data++ % count : 0;
}

static void *allocate(size_t count, size_t size)
{
    return input.blocks[input.block_count++] = calloc(count, size);
}

static uint8_t *take_bytes(size_t size)
{
    uint8_t *bytes = allocate(size, 1);
    for (size_t i = 0; i < size; i++)
        bytes[i] = (uint8_t)choose(256);
    return bytes;
}

static void put_integer(uint8_t *buffer, size_t size, size_t index, size_t value)
{
    memcpy(buffer + index * size, &value, size);
}

typedef enum position { FIELD, LIST_ITEM, DICTIONARY_VALUE } position;

static struct ArrowSchema *make_schema(position place)
{
    static const char *const names[] = {"a", "b", "", NULL, "label", "id", "__index_level_0__"};
    const size_t flat_types = LAM_COUNT(types) - LIST_TYPES;
    const size_t type = choose(place == FIELD ? LAM_COUNT(types) : flat_types);
    struct ArrowSchema *schema = allocate(1, sizeof *schema);
    *schema = (struct ArrowSchema){types[type].format, names[choose(LAM_COUNT(names))],
                                   .private_data = (void *)&types[type]};
    if (type >= flat_types) {
        schema->n_children = 1;
        schema->children = allocate(1, sizeof(void *));
        schema->children[0] = make_schema(LIST_ITEM);
    } else if (type < INDEX_TYPES && place != DICTIONARY_VALUE && choose(2)) {
        schema->dictionary = make_schema(DICTIONARY_VALUE);
    }
    return schema;
}

static bool is_null(const struct ArrowArray *array, size_t slot)
{
    const uint8_t *validity = array->buffers[0];
    return validity && !(validity[slot / 8] >> slot % 8 & 1);
}

static struct ArrowArray *make_array(const struct ArrowSchema *schema, size_t length);

/* Of strings and lists. Gives the last. */
static size_t make_offsets(struct ArrowArray *array, size_t slots, size_t size, bool is_even)
{
    uint8_t *offsets = allocate(slots + 1, size);
    size_t end = choose(MAX_OFFSET);
    for (size_t i = 0; i < slots; i++) {
        put_integer(offsets, size, i, end);
        end += is_even && !is_null(array, i) ? LIST_LENGTH : choose(MAX_TEXT);
    }
    put_integer(offsets, size, slots, end);
    array->buffers[1] = offsets;
    return end;
}

static void make_views(struct ArrowArray *array, size_t slots)
{
    static const int64_t sizes[] = {MAX_OFFSET + MAX_TEXT};
    uint8_t *views = allocate(slots, VIEW_SIZE), *text = take_bytes((size_t)sizes[0]);
    for (uint8_t *view = views; view < views + slots * VIEW_SIZE; view += VIEW_SIZE) {
        const size_t length = choose(MAX_TEXT), start = choose(MAX_OFFSET);
        put_integer(view, 4, 0, length);
        memcpy(view + 4, text + start, length > INLINE_TEXT ? 4 : length);
        if (length > INLINE_TEXT)
            put_integer(view, 4, 3, start);
    }
    array->n_buffers = 4;
    array->buffers[1] = views;
    array->buffers[2] = text;
    array->buffers[3] = sizes;
}

static void make_values(const struct ArrowSchema *schema, struct ArrowArray *array, size_t slots)
{
    const char *format = schema->format;
    const size_t size = ((const struct type *)schema->private_data)->size;
    if (format[0] == '+') {
        const bool is_fixed = format[1] == 'w';
        array->n_buffers -= is_fixed;
        array->children[0] = make_array(schema->children[0],
                                        is_fixed ? slots * LIST_LENGTH
                                                 : make_offsets(array, slots, size, choose(8) > 0));
    } else if (strchr("uUz", format[0])) {
        array->buffers[array->n_buffers++] = take_bytes(make_offsets(array, slots, size, false));
    } else if (format[0] == 'v') {
        make_views(array, slots);
    } else {
        uint8_t *values = take_bytes(size ? slots * size : lam_divide_up(slots, 8));
        array->buffers[1] = values;
        array->n_buffers = format[0] == 'n' ? 0 : 2;
        if (schema->dictionary)
            array->dictionary = make_array(schema->dictionary, 1 + choose(MAX_ROWS));
        for (size_t i = 0; schema->dictionary && i < slots; i++)
            if (!is_null(array, i))
                put_integer(values, size, i, values[i * size] % (size_t)array->dictionary->length);
    }
}

static struct ArrowArray *make_array(const struct ArrowSchema *schema, size_t length)
{
    struct ArrowArray *array = allocate(1, sizeof *array);
    const size_t offset = choose(MAX_OFFSET), slots = offset + length;
    const bool has_nulls = choose(2), is_struct = strcmp(schema->format, "+s") == 0;
    *array = (struct ArrowArray){(int64_t)length,
                                 .null_count = -has_nulls,
                                 .offset = (int64_t)offset,
                                 .n_buffers = is_struct ? 1 : 2,
                                 .n_children = schema->n_children,
                                 .buffers = allocate(4, sizeof(void *)),
                                 .children = allocate((size_t)schema->n_children, sizeof(void *))};
    array->buffers[0] = has_nulls ? take_bytes(lam_divide_up(slots, 8)) : NULL;
    for (int64_t i = 0; is_struct && i < schema->n_children; i++)
        array->children[i] = make_array(schema->children[i], slots + choose(2));
    if (!is_struct)
        make_values(schema, array, slots);
    return array;
}

static void release_schema(struct ArrowSchema *schema)
{
    schema->release = NULL;
}

static void release_array(struct ArrowArray *array)
{
    array->release = NULL;
}

static void release_stream(struct ArrowArrayStream *stream)
{
    stream->release = NULL;
}

static int get_schema(struct ArrowArrayStream *stream, struct ArrowSchema *out)
{
    (void)stream;
    const size_t fields = choose(MAX_FIELDS + 2); /* one too many stands for a bare column */
    *out = fields > MAX_FIELDS ? *make_schema(FIELD)
                               : (struct ArrowSchema){"+s", .n_children = (int64_t)fields,
                                                      .children = allocate(fields, sizeof(void *))};
    for (size_t i = 0; fields <= MAX_FIELDS && i < fields; i++)
        out->children[i] = make_schema(FIELD);
    out->release = release_schema;
    input.schema = memcpy(allocate(1, sizeof *out), out, sizeof *out);
    return 0;
}

static int get_next(struct ArrowArrayStream *stream, struct ArrowArray *out)
{
    (void)stream;
    *out = *make_array(input.schema, choose(MAX_ROWS));
    out->release = input.batches_left-- > 0 ? release_array : NULL;
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const keys[] = {
        "",
        "normalize: zscore, label: -1, color_by: 1",
        "categories: auto, only_measurements: true, label: auto",
        "categories: [auto, 3], dates: {1: [time, week]}, row_weights: 2",
        "names: 1, missing: [0, x], rows_per_file: 2",
    };
    input.data = data;
    input.end = data + size;
    input.batches_left = choose(MAX_BATCHES + 1);
    const char *chosen = keys[choose(LAM_COUNT(keys))];
    struct ArrowArrayStream stream = {get_schema, get_next, .release = release_stream};
    lam_frame *frame = NULL;
    lam_error err;
    if (!lam_frame_create(&stream, &frame, &err))
        abort();
    err = fuzz_frame(frame, chosen);
    if (strstr(err.message, "does not hold what the schema says"))
        abort();
    lam_frame_destroy(&frame);
    while (input.block_count > 0)
        free(input.blocks[--input.block_count]);
    return 0;
}
