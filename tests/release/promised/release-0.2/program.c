/* Uses all that lamina.h gained in release 0.2.0. Every later release must compile this file and
 * pass it unchanged. Its argument is the folder models/, and it writes into the working folder. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <lamina.h>

/* What programs that are already compiled rely on. */
_Static_assert(LAM_E_FAULT == 8, "a constant has changed");
#if UINTPTR_MAX == UINT64_MAX
#define AT(type, member, offset) _Static_assert(offsetof(type, member) == (offset), #member)
_Static_assert(sizeof(lam_sparse_rows) == 40 && sizeof(lam_region) == 24,
               "a fixed struct has changed");
AT(lam_sparse_rows, indices, 8);
AT(lam_sparse_rows, values, 16);
AT(lam_sparse_rows, count, 24);
AT(lam_sparse_rows, features, 32);
AT(lam_options, labels, 96);
AT(lam_options, label_names, 104);
AT(lam_options, targets, 112);
AT(lam_options, height, 120);
AT(lam_options, width, 124);
AT(lam_options, frame, 128);
AT(lam_options, row_weights, 136);
AT(lam_options, debug, 144);
AT(lam_options, sparse_rows, 152);
AT(lam_options, row_names, 160);
AT(lam_progress, stage, 56);
AT(lam_progress, stage_count, 60);
AT(lam_files, frame, 48);
AT(lam_files, rows, 56);
AT(lam_files, join, 64);
AT(lam_files, sparse_rows, 72);
AT(lam_answer, numbers, 8);
AT(lam_answer, codes, 16);
AT(lam_answer, texts, 24);
AT(lam_answer, text_count, 32);
AT(lam_answers, count, 8);
AT(lam_answers, columns, 16);
AT(lam_cluster_options, clusters, 8);
AT(lam_cluster_options, method, 16);
AT(lam_cluster_options, folder, 24);
AT(lam_cluster_options, force, 32);
AT(lam_cluster_options, reread, 33);
AT(lam_sweep_plan, variations, 8);
AT(lam_sweep_plan, variation_count, 16);
AT(lam_sweep_plan, seeds, 24);
AT(lam_drawing, size, 8);
AT(lam_drawing, page_count, 16);
AT(lam_region, column, 8);
AT(lam_region, radius, 16);
AT(lam_stimulus, pattern, 8);
AT(lam_stimulus, values, 16);
AT(lam_stimulus, row, 24);
#endif

/* The even rows lie near (0, 8), and the odd ones near (8, 0). */
enum { ROWS = 8, UNITS = 4 };
static const float points[ROWS][2] = {{0, 7}, {7, 0}, {0, 8},  {8, 0},
                                      {0, 9}, {9, 0}, {0, 10}, {10, 0}};
static const lam_rows rows = {&points[0][0], ROWS, 2};
static const lam_files in_memory = {.size = sizeof in_memory, .rows = &rows};

static lam_error err;

#define MAP "layers: [{type: som, size: [4, 1]}]\n"
#define CHECK(condition) check(condition, #condition)

static void check(bool holds, const char *condition)
{
    if (holds)
        return;
    (void)fprintf(stderr, "not so: %s\nthe last error: %s\n", condition, err.message);
    exit(1);
}

static bool mentions(char *report, const char *words)
{
    const bool is_there = report && strstr(report, words);
    lam_free(report);
    return is_there;
}

static bool exists(const char *path)
{
    FILE *file = fopen(path, "r");
    return file && fclose(file) == 0;
}

static void write_text(const char *path, const char *text)
{
    FILE *file = fopen(path, "w");
    CHECK(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

static bool first_line_mentions(const char *path, const char *words)
{
    char line[200] = "";
    FILE *file = fopen(path, "r");
    CHECK(file && fgets(line, sizeof line, file) && fclose(file) == 0);
    return strstr(line, words);
}

static double value_of(lam_model *model, const char *field, uint64_t index)
{
    lam_tensor *tensor = NULL;
    CHECK(lam_model_read(model, field, &tensor, &err) && index < tensor->count);
    const double value = lam_tensor_at(tensor, index);
    lam_tensor_destroy(&tensor);
    return value;
}

static double distance_to(lam_model *map, const float point[2], uint64_t unit)
{
    return hypot(point[0] - value_of(map, "som.weights", 2 * unit),
                 point[1] - value_of(map, "som.weights", 2 * unit + 1));
}

static const lam_answer *column_of(const lam_answers *answers, const char *name)
{
    size_t i = 0;
    while (i + 1 < answers->count && strcmp(answers->columns[i]->name, name) != 0)
        i++;
    CHECK(answers->rows == ROWS && strcmp(answers->columns[i]->name, name) == 0);
    return answers->columns[i];
}

static lam_model *create(const char *yaml, lam_options options)
{
    lam_config *config = NULL;
    lam_model *model = NULL;
    options.size = sizeof options;
    options.device = options.device ? options.device : "cpu";
    CHECK(lam_config_parse(yaml, &config, &err));
    CHECK(lam_model_create(config, &options, &model, &err));
    lam_config_destroy(&config);
    return model;
}

static lam_model *train(const char *yaml, lam_options options)
{
    lam_model *model = create(yaml, options);
    CHECK(lam_model_train(model, NULL, NULL, &err));
    return model;
}

/* `input` must hold the points, and the map must not scale them. */
static void check_answers(lam_model *map, const lam_files *input)
{
    lam_answers *answers = NULL;
    lam_tensor *distances = NULL, *outputs = NULL;
    CHECK(lam_model_answer(map, input, &answers, &err));
    CHECK(lam_model_distances_of(map, input, &distances, &err) && distances->shape[1] == UNITS);
    CHECK(lam_model_outputs_of(map, input, &outputs, &err) && outputs->shape[3] == 3);
    for (uint64_t row = 0; row < ROWS; row++) {
        const int32_t winner = column_of(answers, "unit")->codes[row];
        const float least = column_of(answers, "distance")->numbers[row];
        CHECK(fabs(distance_to(map, points[row], (uint64_t)winner) - least) < 1e-3);
        CHECK(lam_tensor_at(outputs, 3 * row + 1) == winner);
        for (uint64_t unit = 0; unit < UNITS; unit++) {
            const double apart = distance_to(map, points[row], unit);
            CHECK(fabs(lam_tensor_at(distances, row * UNITS + unit) - apart) < 1e-3);
            CHECK(apart > least - 1e-3);
        }
    }
    lam_answers_destroy(&answers);
    lam_tensor_destroy(&distances);
    lam_tensor_destroy(&outputs);
    CHECK(answers == NULL);
}

/* Arrow's C interface, as far as a stream of one batch of floats needs it. */

struct ArrowSchema {
    const char *format, *name, *metadata;
    int64_t flags, n_children;
    struct ArrowSchema **children, *dictionary;
    void (*release)(struct ArrowSchema *);
    void *private_data;
};

struct ArrowArray {
    int64_t length, null_count, offset, n_buffers, n_children;
    const void **buffers;
    struct ArrowArray **children, *dictionary;
    void (*release)(struct ArrowArray *);
    void *private_data;
};

struct ArrowArrayStream {
    int (*get_schema)(struct ArrowArrayStream *, struct ArrowSchema *);
    int (*get_next)(struct ArrowArrayStream *, struct ArrowArray *);
    const char *(*get_last_error)(struct ArrowArrayStream *);
    void (*release)(struct ArrowArrayStream *);
    void *private_data;
};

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

static const char *get_last_error(struct ArrowArrayStream *stream)
{
    (void)stream;
    return NULL;
}

static int get_schema(struct ArrowArrayStream *stream, struct ArrowSchema *schema)
{
    static struct ArrowSchema x = {.format = "f", .name = "x", .release = release_schema};
    static struct ArrowSchema y = {.format = "f", .name = "y", .release = release_schema};
    static struct ArrowSchema *columns[] = {&x, &y};
    (void)stream;
    *schema = (struct ArrowSchema){
        .format = "+s", .n_children = 2, .children = columns, .release = release_schema};
    return 0;
}

static int get_next(struct ArrowArrayStream *stream, struct ArrowArray *batch)
{
    static float values[2][ROWS];
    static const void *buffers[2][2] = {{NULL, values[0]}, {NULL, values[1]}};
    static struct ArrowArray x = {ROWS, 0, 0, 2, 0, buffers[0], NULL, NULL, release_array, NULL};
    static struct ArrowArray y = {ROWS, 0, 0, 2, 0, buffers[1], NULL, NULL, release_array, NULL};
    static struct ArrowArray *columns[] = {&x, &y};
    for (int i = 0; i < 2 * ROWS; i++)
        values[i % 2][i / 2] = points[i / 2][i % 2];
    *batch = (struct ArrowArray){ROWS, 0, 0, 1, 2, buffers[0], columns, NULL, release_array, NULL};
    if (stream->private_data)
        batch->release = NULL;
    stream->private_data = values;
    return 0;
}

static void check_frames(void)
{
    struct ArrowArrayStream stream = {get_schema, get_next, get_last_error, release_stream, NULL};
    lam_frame *frame = NULL;
    lam_config *config = NULL;
    CHECK(lam_frame_create(&stream, &frame, &err));
    const lam_options options = {.size = sizeof options, .frame = frame};
    CHECK(lam_config_suggest_frame(frame, &config, &err));
    CHECK(mentions(lam_describe_data(config, &options, &err), "\"y\""));
    lam_config_destroy(&config);

    lam_model *map = train(MAP, options);
    check_answers(map, &(lam_files){.size = sizeof(lam_files), .frame = frame});
    lam_frame_destroy(&frame);
    CHECK(frame == NULL);

    write_text("noted.csv", "y,remark,x\n8,tall,0\n0,wide,8\n");
    const lam_files files = {
        .size = sizeof files, .paths = (const char *[]){"noted.csv"}, .count = 1, .join = 1};
    CHECK(lam_model_apply_files(map, &files, "joined.csv", &err));
    CHECK(first_line_mentions("joined.csv", "remark"));
    lam_model_destroy(&map);
}

static void check_sparse_rows(void)
{
    const lam_sparse_rows sparse = {(const uint64_t[]){0, 1, 2, 3, 4, 5, 6, 7, 8},
                                    (const uint32_t[]){1, 0, 1, 0, 1, 0, 1, 0},
                                    (const float[]){7, 7, 8, 8, 9, 9, 10, 10}, ROWS, 2};
    lam_model *map = train(MAP, (lam_options){.sparse_rows = &sparse});
    check_answers(map, &(lam_files){.size = sizeof(lam_files), .sparse_rows = &sparse});
    check_answers(map, &in_memory);
    lam_model_destroy(&map);
}

static void check_labels_targets_and_weights(void)
{
    lam_answers *answers = NULL;
    lam_model *map = train(MAP "data: {target: shape}",
                           (lam_options){.rows = &rows,
                                         .labels = (const int32_t[]){0, 1, 0, 1, 0, 1, 0, -1},
                                         .label_names = (const char *[]){"tall", "wide", NULL}});
    CHECK(lam_model_answer(map, &in_memory, &answers, &err));
    lam_model_destroy(&map);
    const lam_answer *predicted = column_of(answers, "predicted");
    CHECK(predicted->text_count == 2 && strcmp(predicted->texts[predicted->codes[3]], "wide") == 0);
    lam_answers_destroy(&answers);

    const lam_rows targets = {(const float[]){1, 50, 1, 50, 1, 50, 1, 50}, ROWS, 1};
    map = train(MAP "data: {target: price}", (lam_options){.rows = &rows, .targets = &targets});
    CHECK(lam_model_answer(map, &in_memory, &answers, &err));
    predicted = column_of(answers, "predicted");
    CHECK(fabsf(predicted->numbers[2] - 1) < 5 && fabsf(predicted->numbers[3] - 50) < 5);
    lam_answers_destroy(&answers);
    lam_model_destroy(&map);

    /* A single unit is the weighted mean. */
    map = train("layers: [{type: som, size: [1, 1]}]",
                (lam_options){.rows = &rows, .row_weights = (const float[ROWS]){3, 1}});
    CHECK(fabs(value_of(map, "som.weights", 0) - 7 / 4.0) < 1e-4);
    lam_model_destroy(&map);
}

static void check_stages(void)
{
    lam_tensor *response = NULL;
    const lam_rows pictures = {&points[0][0], 2, ROWS};
    lam_model *model = create("layers:\n"
                              "  - {type: som, name: v1, size: [2, 1], window: 2}\n"
                              "  - {type: som, size: [2, 1]}\n",
                              (lam_options){.rows = &pictures, .height = 2, .width = 4});
    const lam_progress *progress = lam_model_progress(model);
    CHECK(progress->stage == 0 && progress->stage_count == 2);
    CHECK(lam_model_train(model, NULL, NULL, &err) && progress->stage == 1);
    CHECK(lam_model_show(model, &(lam_stimulus){.size = sizeof(lam_stimulus), .row = 1}, &err));
    CHECK(lam_model_response(model, "v1", 0, &response, &err) && response->rank == 3);
    CHECK(response->shape[0] == 1 && response->shape[1] == 3 && response->shape[2] == 2);
    lam_tensor_destroy(&response);
    lam_model_destroy(&model);
}

static void check_clusters_and_sweeps(lam_model *map)
{
    const lam_cluster_options two = {.size = sizeof two,
                                     .clusters = 2,
                                     .method = "average",
                                     .folder = "two",
                                     .force = true,
                                     .reread = true};
    lam_answers *answers = NULL;
    CHECK(lam_model_cluster(map, &two, &err) && exists("two/cluster_profiles.csv"));
    CHECK(mentions(lam_model_clusters(map, &err), "\"average\""));
    CHECK(lam_model_answer(map, &in_memory, &answers, &err));
    const int32_t *clusters = column_of(answers, "cluster")->codes;
    for (int row = 0; row < ROWS; row++)
        CHECK((clusters[row] == clusters[0]) == (row % 2 == 0));
    lam_answers_destroy(&answers);

    const lam_options options = {.size = sizeof options, .device = "cpu", .rows = &rows};
    const lam_sweep_plan plan = {sizeof plan, (const char *[]){"layers.0.clusters=1,2"}, 1, 2};
    lam_config *config = NULL;
    CHECK(lam_config_parse(MAP, &config, &err));
    CHECK(mentions(lam_sweep(config, &options, &plan, &err), "\"least_agreement\""));
    lam_config_destroy(&config);
}

static void check_drawing(lam_model *map)
{
    lam_drawing *drawing = NULL;
    CHECK(mentions(lam_model_views(map, &err), "\"umatrix\""));
    CHECK(lam_model_draw(map, "umatrix", 0, "pdf", &drawing, &err) && drawing->page_count == 1);
    CHECK(strncmp(drawing->bytes, "%PDF", 4) == 0 && drawing->bytes[drawing->size] == '\0');
    lam_drawing_destroy(&drawing);
    CHECK(drawing == NULL);
    CHECK(lam_model_plot_as(map, "plots", "svg", &err));
    CHECK(exists("plots/umatrix.svg") && exists("plots/report.html"));
    CHECK(lam_model_set(map, "report.rows=false", &err));
    CHECK(mentions(lam_model_report(map, &err), "<script"));
}

static void check_steering(lam_model *map)
{
    const lam_progress *progress = lam_model_progress(map);
    CHECK(lam_model_step(map, &err) && lam_model_mark(map, &err));
    const double first = value_of(map, "som.weights", 0), last = value_of(map, "som.weights", 7);
    const lam_region corner = {.row = 0, .column = 3, .radius = 0.5};
    CHECK(lam_model_write(map, "som.weights", (const double[]){-4, -6}, 2, &corner, &err));
    CHECK(value_of(map, "som.weights", 0) == first && value_of(map, "som.weights", 7) == -6);
    CHECK(lam_model_step(map, &err) && progress->done == 2);
    CHECK(lam_model_rewind(map, &err) && progress->done == 1);
    CHECK(value_of(map, "som.weights", 7) == last);

    CHECK(mentions(lam_model_parameters(map, &err), "\"som.sigma\""));
    CHECK(lam_model_tune(map, "som.sigma", 0.5, &err));
    CHECK(mentions(lam_model_changes(map, &err), "\"som.sigma\""));
    CHECK(lam_model_train(map, NULL, NULL, &err) && exists("run/changes.csv"));
    CHECK(exists("run/record/som.weights.npy"));
    CHECK(lam_model_write_frames(map, "som.weights", "frames", &err));
    CHECK(exists("frames/som.weights-00001.png"));

    lam_tensor *response = NULL;
    lam_match matches[ROWS];
    const lam_stimulus stimulus = {.size = sizeof stimulus, .values = points[6]};
    CHECK(lam_model_show(map, &stimulus, &err));
    CHECK(lam_model_response(map, "som", 0, &response, &err) && response->count == 3);
    CHECK(lam_model_match(map, &rows, matches, &err));
    CHECK(lam_tensor_at(response, 1) == matches[6].unit);
    lam_tensor_destroy(&response);
    CHECK(mentions(lam_model_unit_rows(map, "som", matches[6].unit, ROWS, &err), "\"seventh\""));
}

static void check_lesions(const char *models)
{
    char path[4096];
    lam_model *sheet = NULL;
    CHECK(snprintf(path, sizeof path, "%s/sheet.safetensors", models) < (int)sizeof path);
    CHECK(lam_model_open(path, NULL, &sheet, &err));
    CHECK(mentions(lam_model_changes(sheet, &err), "\"v1.inhibition.strength\""));
    CHECK(value_of(sheet, "v1.neurons[2][2].is_silent", 0) == 1);
    CHECK(lam_model_silence(sheet, "v1", NULL, false, &err));
    CHECK(lam_model_silence(sheet, "v1", &(lam_region){.row = 4, .column = 1}, true, &err));
    CHECK(value_of(sheet, "v1.neurons[2][2].is_silent", 0) == 0);
    CHECK(value_of(sheet, "v1.neurons[4][1].is_silent", 0) == 1);
    lam_model_destroy(&sheet);
}

static void check_debugging(void)
{
    write_text("layout.yaml", "blocks: {Cells: {instance: cells, fields: {values: 'float[4]'}}}");
    write_text("stray.comp", "void lam_main(uint item) { cells.values[item] = 1.0; }");
    lam_model *model =
        create("layers:\n"
               "  - type: custom\n"
               "    layout: layout.yaml\n"
               "    passes: [{shader: stray.comp, when: batch, over: 5, writes: [Cells]}]\n"
               "train: {rows: 1, epochs: 1}\n",
               (lam_options){.device = "vulkan", .debug = 1});
    CHECK(!lam_model_train(model, NULL, NULL, &err) && err.code == LAM_E_FAULT);
    lam_model_destroy(&model);
}

int main(int count, char **arguments)
{
    const char *const names[ROWS] = {"a", "b", "c", "d", "e", "f", "seventh", "h"};
    CHECK(count == 2);
    lam_model *map = create(MAP "train: {epochs: 4, record: {fields: [som.weights], every: 4}}",
                            (lam_options){.rows = &rows, .row_names = names, .folder = "run"});
    check_steering(map);
    check_drawing(map);
    check_clusters_and_sweeps(map);
    lam_model_destroy(&map);

    check_frames();
    check_sparse_rows();
    check_labels_targets_and_weights();
    check_stages();
    check_lesions(arguments[1]);
    check_debugging();
    return 0;
}
