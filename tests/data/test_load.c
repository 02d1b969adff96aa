/* Scaling, recipes, sampling and shares. */
#include <math.h>
#include <pthread.h>
#include <string.h>

#include "base/memory.h"
#include "data/formats/arrays/npy.h"
#include "data/table/load.h"
#include "support/check.h"
#include "support/folder.h"

typedef struct data_set {
    lam_config *config;
    lam_source source;
    lam_table *table;
    lam_recipe *recipe;
} data_set;

static data_set configure(const char *keys)
{
    data_set set = {0};
    char yaml[256];
    (void)snprintf(yaml, sizeof yaml, "data: {%s}", keys);
    assert_ok(lam_config_parse(yaml, &set.config, &err));
    set.source = lam_source_read(lam_key_section(lam_config_root(set.config), "data"));
    assert_ok(lam_config_check_all(set.config, &err));
    return set;
}

/* The recipe has been through the text of a model file. */
static data_set load(const char *keys)
{
    data_set set = configure(keys);
    json_t *json = NULL;
    assert_ok(lam_load_source(&set.source, NULL, &set.table, &set.recipe, &err));
    assert_ok(json = lam_recipe_to_json(set.recipe, &err));
    char *text = json_dumps(json, 0);
    json_decref(json);
    lam_recipe_destroy(&set.recipe);
    json = json_loads(text, 0, NULL);
    assert_ok(lam_recipe_from_json(json, "model", &set.recipe, &err));
    json_decref(json);
    free(text);
    return set;
}

static void release(data_set *set)
{
    lam_table_destroy(&set->table);
    lam_recipe_destroy(&set->recipe);
    lam_config_destroy(&set->config);
}

static void assert_values(const lam_table *table, const double *wanted, size_t count)
{
    assert_int_equal(table->rows * table->features, count);
    for (size_t i = 0; i < count; i++) {
        if (isnan(wanted[i]))
            assert_true(isnan(table->values[i]));
        else
            assert_near("value", table->values + i, wanted + i, 1, 1e-7, 1e-6);
    }
}

#define ASSERT_VALUES(table, ...)                                                                  \
    assert_values(table, (double[]){__VA_ARGS__}, LAM_COUNT(((double[]){__VA_ARGS__})))

static void test_normalizing(void **state)
{
    (void)state;
    write_text("a.csv", "far,same,gaps\n10000001,7,2\n10000003,7,\n10000008,7,6\n");
    double deviation = sqrt(26.0 / 3);
    data_set set = load("train: a.csv, normalize: zscore, weights: {gaps: 3}");
    ASSERT_VALUES(set.table, -3 / deviation, 0, -3, -1 / deviation, 0, NAN, 4 / deviation, 0, 3);
    assert_true(fabs(lam_recipe_restore(set.recipe, 2, 3) - 6) < 1e-12);
    assert_true(set.table->missing == 1 && fabs(set.table->summaries[2].deviation - 3) < 1e-6);
    release(&set);

    set = load("train: a.csv, normalize: minmax");
    ASSERT_VALUES(set.table, 0, 0, 0, 2.0 / 7, 0, NAN, 1, 0, 1);
    release(&set);

    write_text("a.csv", "3,2\n0,0\n5,NA\n");
    set = load("train: a.csv, normalize: unit, weights: [1, 2]");
    ASSERT_VALUES(set.table, 0.6, 0.8, 0, 0, sqrt(0.5), NAN);
    release(&set);
}

static void test_transforms_come_first(void **state)
{
    (void)state;
    write_text("a.csv", "a,b,c\n-10,1,2\n40,3,4\n0,7,8\n");
    data_set set =
        load("train: a.csv, transform: {b: log1p, asinh: 5, c: none}, normalize: minmax");
    ASSERT_VALUES(set.table, 0, 0, 0, 1, 0.5, 1.0 / 3, asinh(2) / (asinh(8) + asinh(2)), 1, 1);
    assert_true(fabs(lam_recipe_restore(set.recipe, 0, 1) - 40) < 1e-4);
    assert_true(fabs(lam_recipe_restore(set.recipe, 1, 0.5) - 3) < 1e-5);
    release(&set);

    set = configure("train: a.csv, transform: log1p");
    assert_fails(lam_load_source(&set.source, NULL, &set.table, &set.recipe, &err), LAM_E_INPUT,
                 "a.csv: error: row 0 (counting from 0) has -10 in column 'a'");
    release(&set);
}

static void test_categories_weigh_as_one_column(void **state)
{
    (void)state;
    write_text("a.csv", "soil,x,wet\nsand,1,True\nclay,3,false\nsand,1,\nloam,3,TRUE\n");
    /* The variances of the three soils are 3/16, 3/16 and 4/16, and those of the two others 2/9. */
    const double s = 1 / sqrt(10.0 / 16) / 4, w = 2 / sqrt(4.0 / 9) / 3;
    data_set set = load("train: a.csv, categories: auto, normalize: zscore, weights: {wet: 2}");
    ASSERT_VALUES(set.table, -1, -s, -s, 2 * s, w, -w, 1, 3 * s, -s, -2 * s, -2 * w, 2 * w, -1, -s,
                  -s, 2 * s, NAN, NAN, 1, -s, 3 * s, -2 * s, w, -w);
    assert_string_equal(lam_strings_at(&set.recipe->feature_names, 1), "soil=clay");
    release(&set);

    set = load("train: a.csv, categories: x, columns: x, transform: log1p, normalize: minmax");
    ASSERT_VALUES(set.table, 1, 0, 0, 1, 1, 0, 0, 1);
    release(&set);

    set = configure("train: a.csv, categories: x, transform: {x: log1p}");
    assert_fails(lam_load_source(&set.source, NULL, &set.table, &set.recipe, &err), LAM_E_INPUT,
                 "take no transform");
    release(&set);
}

static void test_dates_become_a_time_and_cycles(void **state)
{
    (void)state;
    /* A Monday at noon, and the Tuesday at six that is a quarter into the leap year. */
    write_text("a.csv", "when\n2024-01-01 12:00\nNA\n2024-04-02T06:00+06:00\n");
    const double monday = 2 * M_PI * 0.5, tuesday = 2 * M_PI * 1.25, april = 2 * M_PI * 92.25;
    data_set set = load("train: a.csv, dates: {when: [year, time, day, week]}");
    ASSERT_VALUES(set.table, 0, 0, -1, sin(monday / 7), cos(monday / 7), sin(monday / 366),
                  cos(monday / 366), NAN, NAN, NAN, NAN, NAN, NAN, NAN, 91.5, 1, 0,
                  sin(tuesday / 7), cos(tuesday / 7), sin(april / 366), cos(april / 366));
    release(&set);
}

static void test_weighted_rows_scale_as_repeated_ones(void **state)
{
    (void)state;
    write_text("a.csv", "x,n,k,y\n1,3,a,5\n4,1,b,\n9,2,a,7\n-50,0,b,1e9\n");
    write_text("b.csv", "x,k,y\n1,a,5\n4,b,\n9,a,7\n1,a,5\n1,a,5\n9,a,7\n");
    for (int i = 0; i < 2; i++) {
        data_set weighted =
            load(i ? "train: a.csv, categories: k, row_weights: n, normalize: minmax"
                   : "train: a.csv, categories: k, row_weights: n, normalize: zscore");
        data_set repeated = load(i ? "train: b.csv, categories: k, normalize: minmax"
                                   : "train: b.csv, categories: k, normalize: zscore");
        assert_true(weighted.table->total_weight == 6 && weighted.table->row_weights[2] == 2);
        assert_int_equal(weighted.table->features, 4);
        for (uint32_t feature = 0; feature < 4; feature++) {
            const lam_scaling *got = &weighted.recipe->scalings[feature];
            const lam_scaling *wanted = &repeated.recipe->scalings[feature];
            assert_true(fabs(got->offset - wanted->offset) + fabs(got->scale - wanted->scale) <
                        1e-12);
        }
        release(&weighted);
        release(&repeated);
    }
    data_set first = load("train: a.csv, row_weights: n");
    write_text("a.csv", "x,n,k,y\n1,2,a,5\n4,1,b,\n9,3,a,7\n-50,0,b,1e9\n");
    data_set second = load("train: a.csv, row_weights: n");
    assert_int_not_equal(lam_table_fingerprint(first.table), lam_table_fingerprint(second.table));
    release(&first);
    release(&second);
}

static bool load_new(const data_set *set, const char *text, lam_table **table, lam_error *err)
{
    write_text("new.csv", text);
    lam_table_destroy(table);
    return lam_load_by_recipe(
        set->recipe, &(lam_new_data){.patterns = (const char *[]){"new.csv"}, .pattern_count = 1},
        NULL, table, err);
}

static void test_new_data_follows_the_recipe(void **state)
{
    (void)state;
    write_text("a.csv", "kind,x,year,y\nm,0,1,10\nn,4,1,30\n");
    data_set set = load("train: a.csv, label: kind, ignore: year, normalize: minmax");
    lam_table *table = NULL;
    assert_ok(load_new(&set, "site;Y;x;kind\nnorth;20;1,0;n\nsouth;50;;a\n", &table, &err));
    ASSERT_VALUES(table, 0.25, 0.5, NAN, 2);
    assert_memory_equal(table->labels.of_row, ((uint32_t[]){1, 2}), 2 * sizeof(uint32_t));
    assert_string_equal(lam_strings_at(&table->row_names, 1), "south");

    static const char *const without_names[] = {"n,1,9,20\n", "1,9,20\n", "1,20\n"};
    for (size_t i = 0; i < LAM_COUNT(without_names); i++) {
        assert_ok(load_new(&set, without_names[i], &table, &err));
        ASSERT_VALUES(table, 0.25, 0.5);
        assert_int_equal(table->label_name != NULL, i == 0);
    }
    assert_fails(load_new(&set, "x,z\n1,2\n", &table, &err), LAM_E_INPUT, "lacks the column 'y'");
    assert_fails(load_new(&set, "1,2,3,4,5\n", &table, &err), LAM_E_INPUT, "5 columns");

    assert_ok(
        lam_load_rows_by_recipe(set.recipe, (lam_rows){(float[]){2, 10}, 1, 2}, &table, &err));
    ASSERT_VALUES(table, 0.5, 0);
    lam_table_destroy(&table);
    release(&set);
}

static void test_a_negative_zero_scales_alike_when_stored(void **state)
{
    (void)state;
    const char *path = "a.csv";
    write_text(path, "-0\n1\n");
    data_set set = load("train: a.csv, normalize: minmax");
    lam_table *again = NULL;
    assert_ok(lam_load_by_recipe(set.recipe, &(lam_new_data){.patterns = &path, .pattern_count = 1},
                                 NULL, &again, &err));
    assert_memory_equal(again->values, set.table->values, 2 * sizeof(float));
    lam_table_destroy(&again);
    release(&set);
}

static void test_values_are_not_copied_without_need(void **state)
{
    (void)state;
    float values[] = {1, 2, 3, 4};
    data_set set = configure("");
    assert_ok(
        lam_load_rows(&set.source, (lam_rows){values, 2, 2}, NULL, &set.table, &set.recipe, &err));
    assert_ptr_equal(set.table->values, values);
    uint64_t fingerprint = lam_table_fingerprint(set.table);
    release(&set);

    assert_ok(
        lam_npy_write("a.npy", LAM_ELEMENT_FLOAT32, &(lam_dimensions){2, {2, 2}}, values, &err));
    set = load("train: a.npy");
    assert_true(set.table->mapping && !set.table->owned_values);
    assert_int_equal(lam_table_fingerprint(set.table), fingerprint);
    release(&set);

    set = load("train: a.npy, normalize: minmax");
    ASSERT_VALUES(set.table, 0, 0, 1, 1);
    assert_int_equal(lam_table_fingerprint(set.table), fingerprint);
    release(&set);

    /* Another order, and a change that scaling would hide. */
    static const char *const others[] = {"3,4\n1,2\n", "2,2\n6,4\n"};
    for (size_t i = 0; i < LAM_COUNT(others); i++) {
        write_text("a.csv", others[i]);
        set = load("train: a.csv, normalize: minmax");
        assert_int_not_equal(lam_table_fingerprint(set.table), fingerprint);
        release(&set);
    }
}

static void keep_forecast(uint64_t rows, lam_shape shape, void *user)
{
    *(uint64_t *)user = rows * lam_shape_size(shape);
}

static void test_the_size_is_foreseen(void **state)
{
    (void)state;
    static const float values[600];
    assert_ok(
        lam_npy_write("a.npy", LAM_ELEMENT_FLOAT32, &(lam_dimensions){2, {300, 2}}, values, &err));
    lg_text text = {0};
    for (int row = 0; row < 5000; row++)
        lg_text_add(&text, "%d.5,%d\n", row % 100, row % 7);
    write_text("a.csv", text.data);
    lg_text_release(&text);
    static const char *const keys[] = {"train: a.npy", "train: a.csv",
                                       "train: [a.npy, a.npy], rows_per_file: 10"};
    for (size_t i = 0; i < LAM_COUNT(keys); i++) {
        uint64_t foreseen = 0;
        const lam_load_desc desc = {.forecast = keep_forecast, .user = &foreseen};
        data_set set = configure(keys[i]);
        assert_ok(lam_load_source(&set.source, &desc, &set.table, &set.recipe, &err));
        const uint64_t size = set.table->rows * set.table->features;
        assert_in_range(foreseen, size - size / 20, size + size / 20);
        release(&set);
    }
}

enum { ROWS = 2500, SHARES = 3 };

/* Row i has the value i, and a label and a group that follow from it. */
static void write_numbered_rows(void)
{
    FILE *files[] = {fopen("1.csv", "w"), fopen("2.csv", "w"), fopen("labels.txt", "w")};
    float values[ROWS];
    for (int i = 0; i < ROWS; i++) {
        values[i] = (float)i;
        FILE *file = files[i >= 1000];
        (void)fprintf(file, "%s%d,%d,g%d,%d\n", i == 0 || i == 1000 ? "x,y,group,age\n" : "", i,
                      i * i % 97, (ROWS - i) / 200, -i);
        (void)fprintf(files[2], "%d\n", i / 100);
    }
    for (size_t i = 0; i < LAM_COUNT(files); i++)
        assert_int_equal(fclose(files[i]), 0);
    assert_ok(
        lam_npy_write("a.npy", LAM_ELEMENT_FLOAT32, &(lam_dimensions){1, {ROWS}}, values, &err));
}

static void test_sampled_rows_keep_their_company(void **state)
{
    (void)state;
    write_numbered_rows();
    data_set set = load("train: [1.csv, 2.csv], labels: labels.txt, rows_per_file: 40, columns: x, "
                        "color_by: [age, group]");
    const lam_table *table = set.table;
    assert_int_equal(table->rows, 80);
    for (uint64_t row = 0; row < table->rows; row++) {
        int i = (int)table->values[row];
        assert_int_equal(lam_table_file_of(table, row), row / 40);
        assert_int_equal(table->file_rows[row] + row / 40 * 1000, i);
        assert_int_equal(table->labels.of_row[row], i / 100);
        assert_true(table->side_columns[0].numbers[row] == (float)-i);
        assert_int_equal(table->side_columns[1].categories.of_row[row], (ROWS - i) / 200);
    }
    assert_true(table->values[39] > 900 && table->values[79] > 2400);
    release(&set);
}

typedef struct meeting {
    pthread_barrier_t barrier;
    double *offers[SHARES];
} meeting;

typedef struct member {
    meeting *place;
    uint32_t rank;
    data_set set;
    lam_error err;
    bool ok;
} member;

static void combine(double *values, size_t count, lam_reduction reduction, void *user)
{
    member *self = user;
    double **offers = self->place->offers;
    offers[self->rank] = values;
    pthread_barrier_wait(&self->place->barrier);
    for (size_t i = 0; self->rank == 0 && i < count; i++) {
        for (size_t rank = 1; rank < SHARES; rank++)
            values[i] =
                reduction == LAM_REDUCE_SUM
                    ? values[i] + offers[rank][i]
                    : (reduction == LAM_REDUCE_MIN ? fmin : fmax)(values[i], offers[rank][i]);
        for (size_t rank = 1; rank < SHARES; rank++)
            offers[rank][i] = values[i];
    }
    pthread_barrier_wait(&self->place->barrier);
}

static void *load_share(void *user)
{
    member *self = user;
    lam_load_desc desc = {.share = {self->rank, SHARES, combine, self}};
    self->ok =
        lam_load_source(&self->set.source, &desc, &self->set.table, &self->set.recipe, &self->err);
    return NULL;
}

static void load_shares(const char *keys, member members[SHARES])
{
    meeting place;
    pthread_t threads[SHARES];
    pthread_barrier_init(&place.barrier, NULL, SHARES);
    for (uint32_t rank = 0; rank < SHARES; rank++) {
        members[rank] = (member){.place = &place, .rank = rank, .set = configure(keys)};
        pthread_create(&threads[rank], NULL, load_share, &members[rank]);
    }
    for (uint32_t rank = 0; rank < SHARES; rank++)
        pthread_join(threads[rank], NULL);
    pthread_barrier_destroy(&place.barrier);
}

static void assert_shares_make_the_whole(const char *keys)
{
    data_set whole = load(keys);
    member members[SHARES];
    load_shares(keys, members);
    uint64_t next = 0;
    uint64_t fingerprint = 0;
    for (uint32_t rank = 0; rank < SHARES; rank++) {
        assert_true(members[rank].ok);
        const lam_table *part = members[rank].set.table;
        assert_true(part->first_row == next && part->total_rows == whole.table->rows);
        assert_true(part->rows <= whole.table->rows / SHARES + 1);
        for (uint64_t i = 0; i < part->rows * part->features; i++)
            assert_true(fabsf(part->values[i] - whole.table->values[next * part->features + i]) <
                        1e-6F);
        assert_memory_equal(part->labels.of_row, whole.table->labels.of_row + next,
                            part->rows * sizeof(uint32_t));
        next += part->rows;
        fingerprint += lam_table_fingerprint(part);
        release(&members[rank].set);
    }
    assert_int_equal(next, whole.table->rows);
    assert_int_equal(fingerprint, lam_table_fingerprint(whole.table));
    release(&whole);
}

static void test_shares(void **state)
{
    (void)state;
    write_numbered_rows();
    assert_shares_make_the_whole("train: [1.csv, 2.csv], label: group, normalize: zscore");
    assert_shares_make_the_whole(
        "train: [1.csv, 2.csv], labels: labels.txt, normalize: minmax, rows_per_file: 1");
    assert_shares_make_the_whole("train: a.npy, labels: labels.txt");
    /* Only the last share sees the third value, the earliest date and which number is the day. */
    write_text("a.csv", "l,k,n,t\np,b,1,2/3/2024\nq,b,0,3/3/2024\np,c,2.5,4/3/2024\n"
                        "q,b,4,5/3/2024\np,c,1,6/3/2024\nq,a,2,2/13/2023\n");
    assert_shares_make_the_whole("train: a.csv, label: l, categories: auto, row_weights: n, "
                                 "dates: {t: [time, week]}, normalize: zscore");

    write_text("a.csv", "1\n2\n3\n4\n5\ninf\n");
    member members[SHARES];
    load_shares("train: a.csv", members);
    for (uint32_t rank = 0; rank < SHARES; rank++) {
        assert_false(members[rank].ok);
        assert_error(&members[rank].err, LAM_E_INPUT, "a.csv:6:1:");
        release(&members[rank].set);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_normalizing),
        cmocka_unit_test(test_transforms_come_first),
        cmocka_unit_test(test_categories_weigh_as_one_column),
        cmocka_unit_test(test_dates_become_a_time_and_cycles),
        cmocka_unit_test(test_weighted_rows_scale_as_repeated_ones),
        cmocka_unit_test(test_new_data_follows_the_recipe),
        cmocka_unit_test(test_a_negative_zero_scales_alike_when_stored),
        cmocka_unit_test(test_values_are_not_copied_without_need),
        cmocka_unit_test(test_the_size_is_foreseen),
        cmocka_unit_test(test_sampled_rows_keep_their_company),
        cmocka_unit_test(test_shares),
    };
    return cmocka_run_group_tests(tests, enter_scratch_folder, leave_scratch_folder);
}
