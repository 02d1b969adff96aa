/* The writers, and the readers that give no table. */
#include <math.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "data/formats/arrays/npy.h"
#include "data/formats/csv/text_grid.h"
#include "data/formats/pictures/picture.h"
#include "data/io/csv_writer.h"
#include "support/check.h"
#include "support/folder.h"

static char *contents_of(const char *path, size_t *size)
{
    char *bytes = NULL;
    assert_ok(lam_file_read(path, LAM_MIB, &bytes, size, &err));
    return bytes;
}

static void test_csv_cells_stay_text(void **state)
{
    (void)state;
    static const char *const texts[] = {"plain", "a,\"b\"\n", "=1+1", " @x", "-2+3",
                                        "-2.5",  "x;=1",      "+",    NULL};
    lam_csv_writer writer;
    assert_ok(lam_csv_open(&writer, "out.csv", &err));
    for (size_t i = 0; i < LAM_COUNT(texts); i++)
        lam_csv_text(&writer, texts[i]);
    lam_csv_end_row(&writer);
    lam_csv_integer(&writer, INT64_MIN);
    lam_csv_float(&writer, NAN);
    lam_csv_float(&writer, 0.1F);
    lam_csv_number(&writer, 2.0 / 3, 3);
    lam_csv_end_row(&writer);
    assert_int_not_equal(access("out.csv", F_OK), 0);
    assert_ok(lam_csv_commit(&writer, &err));

    char *text = contents_of("out.csv", &(size_t){0});
    assert_string_equal(text, "plain,\"a,\"\"b\"\"\n\",'=1+1,\"' @x\",'-2+3,-2.5,\"x;=1\",'+,\n"
                              "-9223372036854775808,,0.1,0.667\n");
    free(text);
}

static void write_index(lam_csv_writer *writer, uint64_t row, const void *user)
{
    lam_csv_integer(writer, (int64_t)row);
    lam_csv_text(writer, user);
}

static void test_csv_rows_keep_their_order(void **state)
{
    (void)state;
    const lam_csv_rows_desc rows = {5000, 100, write_index, "a,b"};
    lam_csv_writer writer;
    assert_ok(lam_csv_open(&writer, "rows.csv", &err) && lam_csv_rows(&writer, &rows, &err) &&
              lam_csv_commit(&writer, &err));
    lg_text wanted = {0};
    for (unsigned row = 0; row < rows.count; row++)
        lg_text_add(&wanted, "%u,\"a,b\"\n", row);
    char *text = contents_of("rows.csv", &(size_t){0});
    assert_string_equal(text, wanted.data);
    free(text);
    lg_text_release(&wanted);
}

static void test_npy_is_written_to_the_specification(void **state)
{
    (void)state;
    const int16_t values[] = {1, -2, 3, -4, 5, -6};
    assert_ok(lam_npy_write("out.npy", LAM_ELEMENT_INT16, &(lam_dimensions){1, {6}}, values, &err));
    size_t size = 0;
    char *bytes = contents_of("out.npy", &size);
    const char start[] =
        "\x93NUMPY\1\0\x76\0{'descr': '<i2', 'fortran_order': False, 'shape': (6,), }  ";
    assert_int_equal(size, 128 + sizeof values);
    assert_memory_equal(bytes, start, sizeof start - 1);
    assert_int_equal(bytes[127], '\n');
    free(bytes);

    lam_array array;
    assert_ok(
        lam_npy_write("out.npy", LAM_ELEMENT_INT16, &(lam_dimensions){3, {2, 1, 3}}, values, &err));
    assert_ok(lam_npy_read("out.npy", &array, &err));
    assert_memory_equal(array.shape.lengths, ((uint64_t[]){2, 1, 3}), 3 * sizeof(uint64_t));
    assert_near("values", array.values, (double[]){1, -2, 3, -4, 5, -6}, 6, 0, 0);
    free(array.values);

    assert_ok(lam_npy_write("out.npy", LAM_ELEMENT_FLOAT64, &(lam_dimensions){0}, &(double){1e300},
                            &err));
    assert_fails(lam_npy_read("out.npy", &array, &err), LAM_E_INPUT, "too large");
}

enum { WIDTH = 19, HEIGHT = 7, PIXELS = WIDTH * HEIGHT };

static void assert_picture_survives(const char *path, const lam_picture *picture, bool keeps_alpha,
                                    int tolerance)
{
    lam_picture read;
    assert_ok(lam_picture_write(path, picture, &err));
    assert_ok(lam_picture_read(path, &read, &err));
    assert_true(read.width == WIDTH && read.height == HEIGHT && read.is_grey == picture->is_grey);
    for (size_t i = 0; i < PIXELS * 3; i++)
        assert_true(abs(read.rgb[i] - picture->rgb[picture->is_grey ? i / 3 * 3 + 1 : i]) <=
                    tolerance);
    assert_int_equal(read.alpha != NULL, keeps_alpha);
    if (read.alpha)
        assert_memory_equal(read.alpha, picture->alpha, PIXELS);
    lam_picture_free(&read);
}

static void test_pictures_survive_writing(void **state)
{
    (void)state;
    uint8_t rgb[PIXELS * 3];
    uint8_t alpha[PIXELS];
    for (size_t i = 0; i < sizeof rgb; i++)
        rgb[i] = (uint8_t)(i / 3 % WIDTH * 4 + i / 3 / WIDTH * 3 + i % 3 * 60);
    for (size_t i = 0; i < sizeof alpha; i++)
        alpha[i] = (uint8_t)(i * 7);
    for (int is_grey = 0; is_grey < 2; is_grey++) {
        assert_picture_survives("out.png", &(lam_picture){WIDTH, HEIGHT, is_grey, rgb, NULL, false},
                                false, 0);
        assert_picture_survives("out.png",
                                &(lam_picture){WIDTH, HEIGHT, is_grey, rgb, alpha, false}, true, 0);
        assert_picture_survives(
            "out.JPG", &(lam_picture){WIDTH, HEIGHT, is_grey, rgb, alpha, false}, false, 3);
    }

    lam_picture_writer *writer = NULL;
    assert_ok(lam_picture_writer_open(
        "half.png", &(lam_picture_desc){.width = WIDTH, .height = HEIGHT}, &writer, &err));
    assert_ok(lam_picture_writer_add(writer, rgb, NULL, 3, &err));
    lam_picture_writer_destroy(&writer);
    assert_int_not_equal(access("half.png", F_OK), 0);
}

static void test_text_grid(void **state)
{
    (void)state;
    lam_text_grid grid;
    write_text("pairs.csv",
               "My pairs;;\r\n\r\ninput;target;\r\n# off\r\nday 1 a.png;\"b;c.png\";\r\n;;\r\n");
    assert_ok(lam_text_grid_read("pairs.csv", &grid, &err));
    assert_true(grid.rows == 2 && grid.columns == 2 && grid.lines[1] == 5);
    assert_string_equal(lam_text_grid_at(&grid, 1, 0), "day 1 a.png");
    assert_string_equal(lam_text_grid_at(&grid, 1, 1), "b;c.png");
    lam_text_grid_free(&grid);

    write_text("pairs.csv", "a,b\nc,d\ne\n");
    assert_fails(lam_text_grid_read("pairs.csv", &grid, &err), LAM_E_INPUT, "pairs.csv:3:");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_csv_cells_stay_text),
        cmocka_unit_test(test_csv_rows_keep_their_order),
        cmocka_unit_test(test_npy_is_written_to_the_specification),
        cmocka_unit_test(test_pictures_survive_writing),
        cmocka_unit_test(test_text_grid),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, leave_scratch_folder);
}
