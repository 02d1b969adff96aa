/* Frames, from Arrow streams that are laid out by hand as the specification describes. */
#include <errno.h>
#include <jansson.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/memory.h"
#include "data/formats/arrow/abi.h"
#include "data/formats/reader.h"
#include "support/check.h"
#include "support/folder.h"

enum { MAX_FIELDS = 8 };

typedef struct field {
    struct ArrowSchema schema;
    struct ArrowArray array;
} field;

#define BUFFERS(...)                                                                               \
    .n_buffers = LAM_COUNT(((const void *[]){__VA_ARGS__})), .buffers = (const void *[])           \
    {                                                                                              \
        __VA_ARGS__                                                                                \
    }

/* Gives rows of the same arrays as each batch, by its offset and length. */
typedef struct producer {
    struct ArrowSchema *schemas[MAX_FIELDS];
    struct ArrowArray *arrays[MAX_FIELDS];
    int64_t fields, rows, batch_rows, next_row;
    int64_t failing_row; /* or 0 */
    int live;            /* structs that were handed out and are not yet released */
} producer;

static void release_schema(struct ArrowSchema *schema)
{
    ((producer *)schema->private_data)->live--;
    schema->release = NULL;
}

static void release_array(struct ArrowArray *array)
{
    ((producer *)array->private_data)->live--;
    array->release = NULL;
}

static void release_stream(struct ArrowArrayStream *stream)
{
    ((producer *)stream->private_data)->live--;
    stream->release = NULL;
}

static int get_schema(struct ArrowArrayStream *stream, struct ArrowSchema *out)
{
    producer *source = stream->private_data;
    *out = (struct ArrowSchema){"+s", .n_children = source->fields, .children = source->schemas,
                                .release = release_schema, .private_data = source};
    source->live++;
    return 0;
}

static int get_next(struct ArrowArrayStream *stream, struct ArrowArray *out)
{
    static const void *no_nulls[] = {NULL};
    producer *source = stream->private_data;
    if (source->failing_row > 0 && source->next_row >= source->failing_row)
        return EIO;
    const int64_t length = LAM_MIN(source->batch_rows, source->rows - source->next_row);
    *out = (struct ArrowArray){length,
                               .offset = source->next_row,
                               .n_buffers = 1,
                               .n_children = source->fields,
                               .buffers = no_nulls,
                               .children = source->arrays,
                               .private_data = source,
                               .release = length > 0 ? release_array : NULL};
    source->next_row += length;
    source->live += length > 0;
    return 0;
}

static const char *get_last_error(struct ArrowArrayStream *stream)
{
    (void)stream;
    return "the disk is gone";
}

static struct ArrowArrayStream stream_of(producer *source, field *fields, int64_t count)
{
    source->fields = count;
    source->live++;
    for (int64_t i = 0; i < count; i++) {
        source->schemas[i] = &fields[i].schema;
        source->arrays[i] = &fields[i].array;
    }
    return (struct ArrowArrayStream){get_schema, get_next, get_last_error, release_stream, source};
}

static lam_frame *frame_of(producer *source, field *fields, int64_t count)
{
    struct ArrowArrayStream stream = stream_of(source, fields, count);
    lam_frame *frame = NULL;
    assert_ok(lam_frame_create(&stream, &frame, &err));
    return frame;
}

static bool open_frame(const lam_frame *frame, const lam_listener *listener, lam_reader **reader,
                       lam_error *err)
{
    static const lam_read_options options;
    const lam_reader_desc desc = {.options = &options, .listener = listener, .frame = frame};
    return lam_reader_open("frame", &desc, reader, err);
}

/* `cells` has each as text, with | after it. `numbers` is NULL for a field that has none. */
static void check_field(field column, const char *cells, const float *numbers)
{
    producer source = {.rows = column.array.length, .batch_rows = 2};
    lam_frame *frame = frame_of(&source, &column, 1);
    lam_reader *reader = NULL;
    char got[512];
    lg_text text = lg_text_over(got, sizeof got);
    assert_ok(open_frame(frame, NULL, &reader, &err));
    for (int64_t row = 0; row < source.rows; row++) {
        assert_ok(lam_reader_next(reader, &err));
        for (uint32_t i = 0; i < reader->columns.count; i++) {
            const char *cell = lam_reader_text(reader, i);
            lg_text_add(&text, "%s|", cell ? cell : "");
            if (!numbers)
                continue;
            float value = 0;
            assert_ok(lam_reader_numbers(reader, &i, 1, &value, &err));
            assert_string_equal(lam_float_format(value).text, lam_float_format(*numbers++).text);
        }
    }
    assert_string_equal(got, cells);
    lam_reader_close(&reader);
    lam_frame_destroy(&frame);
    assert_int_equal(source.live, 0);
}

#define PLAIN(format, type, ...)                                                                   \
    (field)                                                                                        \
    {                                                                                              \
        {format, .name = "x"},                                                                     \
        {                                                                                          \
            LAM_COUNT(((type[]){__VA_ARGS__})), BUFFERS(NULL, (type[]){__VA_ARGS__})               \
        }                                                                                          \
    }

static void numbers_of_every_width(void **state)
{
    (void)state;
    check_field(PLAIN("c", int8_t, -128, 127), "-128|127|", (float[]){-128, 127});
    check_field(PLAIN("C", uint8_t, 255), "255|", (float[]){255});
    check_field(PLAIN("s", int16_t, -300), "-300|", (float[]){-300});
    check_field(PLAIN("S", uint16_t, 65535), "65535|", (float[]){65535});
    check_field(PLAIN("i", int32_t, -70000), "-70000|", (float[]){-70000});
    check_field(PLAIN("I", uint32_t, UINT32_MAX), "4294967295|", (float[]){0x1p32F});
    check_field(PLAIN("l", int64_t, INT64_MIN + 1), "-9223372036854775807|", (float[]){-0x1p63F});
    check_field(PLAIN("L", uint64_t, UINT64_MAX), "18446744073709551615|", (float[]){0x1p64F});
    check_field(PLAIN("e", uint16_t, 0x3e00, 0xc000), "1.5|-2|", (float[]){1.5F, -2});
    check_field(PLAIN("f", float, 0.1F, NAN), "0.1||", (float[]){0.1F, NAN});
    check_field(PLAIN("g", double, 0.123456789012, 3), "0.123456789012|3|",
                (float[]){0.123456789012F, 3});
    check_field(PLAIN("tDm", int64_t, 1500), "1.5|", (float[]){1.5F});
}

static void decimals(void **state)
{
    (void)state;
    check_field(PLAIN("d:9,2,32", int32_t, 12345, -5, 0), "123.45|-0.05|0.00|",
                (float[]){123.45F, -0.05F, 0});
    check_field(PLAIN("d:9,-2,64", int64_t, 7), "700|", (float[]){700});
    field wide = PLAIN("d:38,3", int64_t, 0, 1, 0, -1); /* 2^64, and its negative */
    wide.array.length = 2;
    check_field(wide, "18446744073709551.616|-18446744073709551.616|",
                (float[]){0x1p64 / 1000, -0x1p64 / 1000});
}

static void dates_and_times(void **state)
{
    (void)state;
    check_field(PLAIN("tdD", int32_t, 19782, -1), "2024-02-29|1969-12-31|", NULL);
    check_field(PLAIN("tdm", int64_t, 86400000), "1970-01-02|", NULL);
    check_field(PLAIN("tss:", int64_t, 1000000000), "2001-09-09T01:46:40|", NULL);
    check_field(PLAIN("tsm:Europe/Oslo", int64_t, -950), "1969-12-31T23:59:59.050Z|", NULL);
    check_field(PLAIN("ttu", int64_t, 3723000000), "01:02:03|", NULL);
}

static void nulls_and_offsets(void **state)
{
    (void)state;
    const uint8_t valid[] = {0x7f, 0x05}; /* all but 7 and 9 */
    const int32_t values[] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10};
    check_field((field){{"i", .name = "x"}, {5, -1, .offset = 6, BUFFERS(valid, values)}},
                "6||8||10|", (float[]){6, NAN, 8, NAN, 10});
    check_field((field){{"b", .name = "x"}, {5, 2, .offset = 6, BUFFERS(valid, "\x40\x04")}},
                "true||false||true|", (float[]){1, NAN, 0, NAN, 1});
    check_field((field){{"n", .name = "x"}, {2, .null_count = 2}}, "||", (float[]){NAN, NAN});
}

static void strings(void **state)
{
    (void)state;
    const char characters[] = "skipab\u00e9NA";
    check_field((field){{"u", .name = "x"},
                        {3, .offset = 1, BUFFERS(NULL, (int32_t[]){0, 4, 6, 8, 10}, characters)}},
                "ab|\u00e9||", NULL);
    check_field((field){{"U", .name = "x"}, {2, BUFFERS(NULL, (int64_t[]){0, 3, 3}, "1.5")}},
                "1.5||", (float[]){1.5F, NAN});
    const char views[] = "\x0c\0\0\0twelve bytes"
                         "\x0d\0\0\0thir\1\0\0\0\2\0\0\0";
    check_field((field){{"vu", .name = "x"},
                        {2, BUFFERS(NULL, views, "", "..thirteen more", (int64_t[]){0, 15})}},
                "twelve bytes|thirteen more|", NULL);

    field words = {{"u", .name = ""},
                   {2, .offset = 1, BUFFERS(NULL, (int32_t[]){0, 4, 6, 8}, characters)}};
    field codes = PLAIN("c", int8_t, 1, 0, 1);
    codes.schema.dictionary = &words.schema;
    codes.array.dictionary = &words.array;
    check_field(codes, "\u00e9|ab|\u00e9|", NULL);
}

static field list_of(field *items, field lists, struct ArrowSchema **schema,
                     struct ArrowArray **array)
{
    *schema = &items->schema;
    *array = &items->array;
    lists.schema.n_children = lists.array.n_children = 1;
    lists.schema.children = schema;
    lists.array.children = array;
    return lists;
}

static void lists_of_numbers(void **state)
{
    (void)state;
    struct ArrowSchema *schema = NULL;
    struct ArrowArray *array = NULL;
    field items = PLAIN("f", float, 0, 1, 2, 3, 4, 5, 6, 7, 8);
    items.array.offset = 1;
    items.array.length = 8;
    const float numbers[] = {3, 4, NAN, NAN, 7, 8};
    const field fixed = {{"+w:2", .name = "x"}, {3, 1, .offset = 1, BUFFERS("\x0b")}};
    check_field(list_of(&items, fixed, &schema, &array), "3|4|||7|8|", numbers);
    const field even = {{"+l", .name = "x"}, {3, 1, BUFFERS("\x05", (int32_t[]){2, 4, 6, 8})}};
    check_field(list_of(&items, even, &schema, &array), "3|4|||7|8|", numbers);
}

static void keep_note(lam_severity severity, const char *text, void *notes)
{
    (void)severity;
    lg_text_add(notes, "%s\n", text);
}

static void other_types_are_left_out_aloud(void **state)
{
    (void)state;
    struct ArrowSchema *schema = NULL;
    struct ArrowArray *array = NULL;
    field items = PLAIN("f", float, 0, 1, 2);
    const field ragged = {{"+l", .name = "tags"}, {2, BUFFERS(NULL, (int32_t[]){0, 1, 3})}};
    field fields[] = {{{"z", .name = "blob"}, {.length = 2}},
                      list_of(&items, ragged, &schema, &array),
                      PLAIN("g", double, 1, 2)};
    producer source = {.rows = 2, .batch_rows = 2};
    lam_frame *frame = frame_of(&source, fields, LAM_COUNT(fields));
    char heard[1024];
    lg_text notes = lg_text_over(heard, sizeof heard);
    lam_reader *reader = NULL;
    assert_ok(open_frame(frame, &(lam_listener){keep_note, &notes}, &reader, &err));
    assert_int_equal(reader->columns.count, 1);
    assert_non_null(strstr(heard, "'blob', which holds binary data"));
    assert_non_null(strstr(heard, "'tags', which holds lists"));
    lam_reader_close(&reader);
    lam_frame_destroy(&frame);
}

static void faulty_streams_are_refused_and_released(void **state)
{
    (void)state;
    field words = {{"u", .name = ""}, {1, BUFFERS(NULL, (int32_t[]){0, 1}, "a")}};
    field codes = PLAIN("c", int8_t, 0, 0, 1);
    producer source = {.rows = 3, .batch_rows = 2, .failing_row = 2};
    struct ArrowArrayStream stream = stream_of(&source, &codes, 1);
    lam_frame *frame = NULL;
    assert_fails(lam_frame_create(&stream, &frame, &err), LAM_E_INPUT, "the disk is gone");
    assert_int_equal(source.live, 0);
    assert_fails(lam_frame_create(&stream, &frame, &err), LAM_E_INPUT, "read or released");

    codes.schema.dictionary = &words.schema;
    codes.array.dictionary = &words.array;
    source = (producer){.rows = 3, .batch_rows = 2};
    frame = frame_of(&source, &codes, 1);
    lam_reader *reader = NULL;
    assert_fails(open_frame(frame, NULL, &reader, &err), LAM_E_INPUT, "batch 2 does not hold");
    lam_frame_destroy(&frame);
}

/* Or a stream of slices of one array would take the square of its length to check. */
static void a_batch_answers_only_for_its_own_rows(void **state)
{
    (void)state;
    field words = {{"u", .name = ""}, {2, BUFFERS(NULL, (int32_t[]){0, 1, 2}, "7a")}};
    field codes = PLAIN("c", int8_t, 9, 0, 1);
    codes.schema.dictionary = &words.schema;
    codes.array.dictionary = &words.array;
    producer source = {.rows = 3, .batch_rows = 2, .next_row = 1};
    lam_frame *frame = frame_of(&source, &codes, 1);
    lam_reader *reader = NULL;
    float value = 0;
    assert_ok(open_frame(frame, NULL, &reader, &err) && lam_reader_next(reader, &err) &&
              lam_reader_numbers(reader, NULL, 1, &value, &err) && lam_reader_next(reader, &err));
    assert_true(value == 7);
    assert_fails(lam_reader_numbers(reader, NULL, 1, &value, &err), LAM_E_INPUT,
                 "'a' in row 1 (counting from 0) of column 'x'");
    lam_reader_close(&reader);
    lam_frame_destroy(&frame);
}

/* Trains without a config, applies and evaluates, and gives all that came of it as text. */
static char *results_of(const char *path, const lam_frame *frame)
{
    const lam_options options = {.size = sizeof options, .device = "cpu", .frame = frame};
    const lam_files files = {.size = sizeof files, .paths = &path, .count = !frame, .frame = frame};
    lam_config *config = NULL;
    lam_model *model = NULL;
    char *report = NULL, *applied = NULL;
    assert_ok(frame ? lam_config_suggest_frame(frame, &config, &err)
                    : lam_config_suggest(&path, 1, &config, &err));
    assert_ok(report = lam_describe_data(config, &options, &err));
    json_t *data = json_loads(report, 0, NULL);
    lam_free(report);
    json_object_del(data, "files");
    assert_string_equal(json_string_value(json_object_get(data, "label")), "kind");
    assert_ok(lam_model_create(config, &options, &model, &err) &&
              lam_model_train(model, NULL, NULL, &err) &&
              lam_model_apply_files(model, &files, "out.csv", &err) &&
              lam_file_read("out.csv", LAM_MIB, &applied, &(size_t){0}, &err) &&
              (report = lam_model_evaluate(model, &files, &err)));
    json_t *metrics = json_loads(report, 0, NULL);
    json_t *all =
        json_pack("[o, s, O]", data, applied, json_object_get(metrics, "quantization_error"));
    char *text = json_dumps(all, 0);
    assert_non_null(text);
    json_decref(all);
    json_decref(metrics);
    free(applied);
    lam_free(report);
    lam_model_destroy(&model);
    lam_config_destroy(&config);
    return text;
}

/* The rows span several bands and batches. */
static void a_frame_gives_what_its_file_does(void **state)
{
    (void)state;
    enum { ROWS = 2500 };
    static double masses[ROWS];
    static int64_t ids[ROWS];
    static int32_t ends[ROWS + 1], days[ROWS];
    static int16_t ages[ROWS];
    static char kinds[ROWS];
    lg_text csv = {0};
    lg_text_add(&csv, "id,day,mass,kind,age\n");
    for (int row = 0; row < ROWS; row++) {
        ids[row] = 9007199254740993 + 7LL * row;
        days[row] = row % 59;
        masses[row] = row * row % 1009 / 8.0;
        kinds[row] = (char)('a' + row % 3);
        ends[row + 1] = row + 1;
        ages[row] = (int16_t)(row * 37 % 91);
        lg_text_add(&csv, "%lld,1970-%02d-%02d,%g,%c,%d\n", (long long)ids[row], days[row] / 31 + 1,
                    days[row] % 31 + 1, masses[row], kinds[row], ages[row]);
    }
    write_text("table.csv", csv.data);
    lg_text_release(&csv);
    field fields[] = {{{"l", .name = "id"}, {ROWS, BUFFERS(NULL, ids)}},
                      {{"tdD", .name = "day"}, {ROWS, BUFFERS(NULL, days)}},
                      {{"g", .name = "mass"}, {ROWS, BUFFERS(NULL, masses)}},
                      {{"u", .name = "kind"}, {ROWS, BUFFERS(NULL, ends, kinds)}},
                      {{"s", .name = "age"}, {ROWS, BUFFERS(NULL, ages)}}};
    producer source = {.rows = ROWS, .batch_rows = 1500};
    lam_frame *frame = frame_of(&source, fields, LAM_COUNT(fields));
    char *of_frame = results_of(NULL, frame), *of_file = results_of("table.csv", NULL);
    assert_string_equal(of_frame, of_file);
    free(of_frame);
    free(of_file);
    lam_frame_destroy(&frame);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(numbers_of_every_width),
        cmocka_unit_test(decimals),
        cmocka_unit_test(dates_and_times),
        cmocka_unit_test(nulls_and_offsets),
        cmocka_unit_test(strings),
        cmocka_unit_test(lists_of_numbers),
        cmocka_unit_test(other_types_are_left_out_aloud),
        cmocka_unit_test(faulty_streams_are_refused_and_released),
        cmocka_unit_test(a_batch_answers_only_for_its_own_rows),
        cmocka_unit_test_setup_teardown(a_frame_gives_what_its_file_does, enter_scratch_folder,
                                        leave_scratch_folder),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
