/* A small GCAL, with awkward sizes and cropped fields, against the reference. */
#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "model/model.h"
#include "reference/sheet.h"
#include "support/device.h"

enum { RETINA = 14, LGN = 10, V1 = 11, STEPS = 5, SHAPES = 2 };

/* ON and OFF are the two signs of one kernel. */
#define LGN_SHEET(name, sign)                                                                      \
    "- {type: sheet, name: " name ", size: 10, side: 1.25, gain_control: {radius: 0.3},\n"         \
    "   projections: [{from: input, radius: 0.4, sigma: 0.07, surround: 0.2, strength: " sign      \
    "6}]}\n"

static const char config_text[] =
    "data: {pattern: {size: 14, side: 1.75, count: 2, spread: 0.5, length: 0.3, width: 0.08}}\n"
    "train: {steps: 5}\n"
    "layers:\n" LGN_SHEET("lgn_on", "") LGN_SHEET(
        "lgn_off", "-") "- {type: sheet, name: v1, size: 11, settle: 4, threshold: 0.3,\n"
                        "   homeostasis: {target: 0.05, rate: 0.2, smoothing: 0.8},\n"
                        "   measure: {frequency: 1.5, angles: 4, phases: 3}, projections: [\n"
                        "   {from: v1, radius: 0.95, sigma: 0.2, strength: -1.4, rate: 30},\n"
                        "   {from: lgn_on, radius: 0.3, strength: 1.5, rate: 0.5},\n"
                        "   {from: v1, radius: 0.2, sigma: 0.07, strength: 1.1},\n"
                        "   {from: lgn_off, radius: 0.4, strength: 1.2, rate: 0.3},\n"
                        "   {from: input, radius: 0.2, sigma: 0.1, strength: 0.2}]}\n";

typedef struct cortex {
    double pixels[RETINA * RETINA];
    ref_map retina;
    ref_sheet on, off, v1;
} cortex;

static const char *const v1_fields[] = {"v1.weights.inhibition", "v1.weights.lgn_on", NULL,
                                        "v1.weights.lgn_off", "v1.weights.afferent"};

static void create_lgn(cortex *ref, ref_sheet *sheet, double strength)
{
    *sheet = (ref_sheet){.activity = {LGN, LGN, 8, NULL},
                         .settle_steps = 2,
                         .constant = 0.11,
                         .projections = {{&ref->retina, .radius = 0.4, .sigma = 0.07,
                                          .surround = 0.2, .strength = strength},
                                         {&sheet->activity, .radius = 0.3, .sigma = 0.125,
                                          .strength = 0.6, .is_pool = true}},
                         .projection_count = 2};
    ref_sheet_create(sheet);
}

static void create_cortex(cortex *ref)
{
    ref->retina = (ref_map){RETINA, RETINA, 8, ref->pixels};
    create_lgn(ref, &ref->on, 6);
    create_lgn(ref, &ref->off, -6);
    ref->v1 = (ref_sheet){
        .activity = {V1, V1, V1, NULL},
        .settle_steps = 4,
        .threshold = 0.3,
        .constant = 1,
        .target = 0.05,
        .adaptation = 0.2,
        .smoothing = 0.8,
        .projections =
            {{&ref->v1.activity, .radius = 0.95, .sigma = 0.2, .strength = -1.4, .rate = 30},
             {&ref->on.activity, .radius = 0.3, .sigma = 0.3, .strength = 1.5, .rate = 0.5},
             {&ref->v1.activity, .radius = 0.2, .sigma = 0.07, .strength = 1.1},
             {&ref->off.activity, .radius = 0.4, .sigma = 0.4, .strength = 1.2, .rate = 0.3},
             {&ref->retina, .radius = 0.2, .sigma = 0.1, .strength = 0.2}},
        .projection_count = 5};
    ref_sheet_create(&ref->v1);
}

static void respond(cortex *ref)
{
    ref_sheet_respond(&ref->on);
    ref_sheet_respond(&ref->off);
    ref_sheet_respond(&ref->v1);
}

static lam_tensor *read_field(lam_model *model, const char *name)
{
    lam_tensor *tensor = NULL;
    assert_ok(lam_model_read(model, name, &tensor, &err));
    return tensor;
}

static void assert_field(lam_model *model, const char *name, const double *want, double absolute)
{
    lam_tensor *tensor = read_field(model, name);
    assert_near(name, tensor->values, want, tensor->count, absolute, 1e-4);
    lam_tensor_destroy(&tensor);
}

/* Random weights are the reference's Gaussians times a factor, whose mean is the same near the
 * centre and far from it. The reference goes on from them. */
static void take_random_weights(lam_model *model, const char *name, ref_projection *projection)
{
    lam_tensor *tensor = read_field(model, name);
    const size_t square = tensor->shape[2] * tensor->shape[3];
    assert_int_equal(tensor->shape[2], 2 * projection->reach + 1);
    double got = 0, want = 0, factors = 0, squares = 0, count = 0;
    for (size_t i = 0; i < tensor->count; i++) {
        const double weight = lam_tensor_at(tensor, i), smooth = projection->weights[i];
        assert_true((weight > 0) == (smooth > 0));
        got += weight;
        want += smooth;
        if (smooth > 0) {
            factors += weight / smooth;
            squares += pow(weight / smooth, 2);
            count++;
        }
        if ((i + 1) % square == 0)
            assert_true(fabs(got - want) < 1e-4);
        projection->weights[i] = weight;
    }
    /* Of a uniform number, over its mean. */
    assert_true(fabs(factors / count - 1) < 0.05 && fabs(squares / count - 4.0 / 3) < 0.15);
    lam_tensor_destroy(&tensor);
}

static void train_reference(cortex *ref, const lam_model *model)
{
    size_t active = 0;
    for (uint64_t step = 0; step < STEPS; step++) {
        lam_placement shapes[SHAPES];
        lam_pattern_place(&model->pattern, model->seed, step, shapes);
        memset(ref->pixels, 0, sizeof ref->pixels);
        for (size_t i = 0; i < SHAPES; i++)
            ref_add_gaussian(&ref->retina, shapes[i].x, shapes[i].y, shapes[i].angle * M_PI / 180,
                             0.3, 0.08, 1);
        respond(ref);
        ref_sheet_learn(&ref->v1);
        for (int unit = 0; unit < V1 * V1; unit++)
            active += ref->v1.activity.values[unit] > 0;
    }
    /* Both the neurons that are skipped and those that are not must be many. */
    assert_in_range(active, STEPS * V1 * V1 / 10, STEPS * V1 * V1 * 7 / 10);
}

static void assert_measured(cortex *ref, lam_model *model)
{
    double level[V1 * V1] = {0}, diagonal[V1 * V1] = {0}, total[V1 * V1] = {0};
    for (int angle = 0; angle < 4; angle++) {
        double peaks[V1 * V1] = {0};
        for (int phase = 0; phase < 3; phase++) {
            ref_draw_grating(&ref->retina, 1.5, angle * M_PI / 4, phase * 2 * M_PI / 3);
            respond(ref);
            for (int unit = 0; unit < V1 * V1; unit++)
                peaks[unit] = fmax(peaks[unit], ref->v1.drives[unit]);
        }
        for (int unit = 0; unit < V1 * V1; unit++) {
            level[unit] += peaks[unit] * cos(angle * M_PI / 2);
            diagonal[unit] += peaks[unit] * sin(angle * M_PI / 2);
            total[unit] += peaks[unit];
        }
    }
    lam_tensor *angles = read_field(model, "v1.orientation");
    lam_tensor *lengths = read_field(model, "v1.selectivity");
    for (size_t unit = 0; unit < angles->count; unit++) {
        const double angle = lam_tensor_at(angles, unit), length = lam_tensor_at(lengths, unit);
        assert_true(angle >= 0 && angle <= (float)M_PI);
        assert_true(hypot(length * cos(2 * angle) - level[unit] / total[unit],
                          length * sin(2 * angle) - diagonal[unit] / total[unit]) < 1e-3);
    }
    lam_tensor_destroy(&angles);
    lam_tensor_destroy(&lengths);
}

static void assert_applied(cortex *ref, lam_model *model)
{
    enum { ROWS = 3, PIXELS = RETINA * RETINA, UNITS = V1 * V1 };
    float rows[ROWS][PIXELS];
    double want[ROWS][UNITS];
    for (int row = 0; row < ROWS; row++) {
        memset(ref->pixels, 0, sizeof ref->pixels);
        ref_add_gaussian(&ref->retina, 0.2 * row, -0.1, row, 0.4, 0.08, 0.7);
        for (int i = 0; i < PIXELS; i++)
            rows[row][i] = (float)ref->pixels[i];
        respond(ref);
        memcpy(want[row], ref->v1.activity.values, sizeof want[row]);
    }
    lam_tensor *outputs = NULL;
    assert_ok(lam_model_apply(model, &(lam_rows){(float *)rows, ROWS, PIXELS}, &outputs, &err));
    assert_near("outputs", outputs->values, (double *)want, (size_t)ROWS * UNITS, 1e-4, 1e-4);
    lam_tensor_destroy(&outputs);
}

static lam_model *create_model(const char *text, lam_config **config)
{
    lam_model *model = NULL;
    const char *device = getenv("LAMINA_TEST_DEVICE");
    const lam_options options = {.size = sizeof options,
                                 .device = device && *device ? device : "vulkan"};
    assert_ok(lam_config_parse(text, config, &err));
    assert_ok(lam_model_create(*config, &options, &model, &err));
    return model;
}

static void check_against_reference(void)
{
    lam_config *config = NULL;
    lam_model *model = create_model(config_text, &config);
    cortex ref;
    create_cortex(&ref);
    for (size_t i = 0; i < ref.v1.projection_count; i++)
        if (ref.v1.projections[i].rate > 0)
            take_random_weights(model, v1_fields[i], &ref.v1.projections[i]);

    train_reference(&ref, model);
    assert_ok(lam_model_train(model, NULL, NULL, &err));
    assert_field(model, "lgn_on.stimulus", ref.pixels, 1e-5);
    assert_field(model, "lgn_on.activity", ref.on.activity.values, 1e-4);
    assert_field(model, "lgn_off.activity", ref.off.activity.values, 1e-4);
    assert_field(model, "v1.drive", ref.v1.drives, 1e-4);
    assert_field(model, "v1.activity", ref.v1.activity.values, 1e-4);
    assert_field(model, "v1.neurons.threshold", ref.v1.thresholds, 1e-5);
    assert_field(model, "v1.neurons.average", ref.v1.averages, 1e-5);
    for (size_t i = 0; i < ref.v1.projection_count; i++)
        if (v1_fields[i])
            assert_field(model, v1_fields[i], ref.v1.projections[i].weights, 2e-6);
    assert_measured(&ref, model);
    assert_applied(&ref, model);

    ref_sheet_destroy(&ref.on);
    ref_sheet_destroy(&ref.off);
    ref_sheet_destroy(&ref.v1);
    lam_model_destroy(&model);
    lam_config_destroy(&config);
}

/* One sheet of side 1 on a picture, with a shared excitation. Radii are in the source's cells. */
typedef struct geometry {
    int pixels, size;
    double input_side;
    int afferent, excitation, inhibition;
    double threshold;
    size_t least_active, most_active;
} geometry;

static const geometry geometries[] = {
    /* The shared kernel takes several blocks. The neurons' own fields take several lists, each of
     * them full, and have more weights than learning keeps in registers. */
    {8, 42, 1, 1, 12, 33, 0.4, 1200, 1764},
    /* The afferent fields are wider than a team and taller than a burst, and the lateral ones one
     * cell. Most tiles are at an edge. */
    {40, 6, 1, 17, 0, 0, 0.7, 6, 30},
    /* The fields at the rim lie partly off the picture, and many tiles never fire. */
    {9, 27, 0.6, 4, 2, 7, 0.88, 80, 400},
    {3, 1, 1, 1, 1, 2, 0.1, 1, 1},
};

static void check_geometry(const geometry *shape)
{
    const double density = shape->pixels / shape->input_side;
    const double radii[] = {(shape->afferent + 0.5) / density,
                            (shape->excitation + 0.5) / shape->size,
                            (shape->inhibition + 0.5) / shape->size};
    char text[1024];
    (void)snprintf(
        text, sizeof text,
        "data: {pattern: {size: %d, side: %g, count: 1, spread: 0.1, length: 0.9, width: 0.4}}\n"
        "train: {steps: 2}\n"
        "layers:\n"
        "- {type: sheet, name: v1, size: %d, settle: 3, threshold: %g, measure: false,\n"
        "   projections: [{from: input, radius: %f, sigma: 0.1, rate: 2, random: false},\n"
        "   {from: v1, radius: %f, sigma: 0.2, strength: 0.8},\n"
        "   {from: v1, radius: %f, sigma: 0.6, strength: -0.9, rate: 3, random: false}]}\n",
        shape->pixels, shape->input_side, shape->size, shape->threshold, radii[0], radii[1],
        radii[2]);
    lam_config *config = NULL;
    lam_model *model = create_model(text, &config);
    const size_t pixels = (size_t)shape->pixels * (size_t)shape->pixels;
    ref_map retina = {shape->pixels, shape->pixels, density, test_allocate(pixels, sizeof(double))};
    ref_sheet v1 = {
        .activity = {shape->size, shape->size, shape->size, NULL},
        .settle_steps = 3,
        .threshold = shape->threshold,
        .constant = 1,
        .projections = {{&retina, .radius = radii[0], .sigma = 0.1, .strength = 1, .rate = 2},
                        {&v1.activity, .radius = radii[1], .sigma = 0.2, .strength = 0.8},
                        {&v1.activity, .radius = radii[2], .sigma = 0.6, .strength = -0.9,
                         .rate = 3}},
        .projection_count = 3};
    ref_sheet_create(&v1);
    for (uint64_t step = 0; step < 2; step++) {
        lam_placement bar;
        lam_pattern_place(&model->pattern, model->seed, step, &bar);
        memset(retina.values, 0, pixels * sizeof(double));
        ref_add_gaussian(&retina, bar.x, bar.y, bar.angle * M_PI / 180, 0.9, 0.4, 1);
        ref_sheet_respond(&v1);
        ref_sheet_learn(&v1);
    }
    size_t active = 0;
    for (int unit = 0; unit < shape->size * shape->size; unit++)
        active += v1.activity.values[unit] > 0;
    assert_in_range(active, shape->least_active, shape->most_active);

    assert_ok(lam_model_train(model, NULL, NULL, &err));
    assert_field(model, "v1.activity", v1.activity.values, 1e-5);
    assert_field(model, "v1.weights.afferent", v1.projections[0].weights, 1e-7);
    assert_field(model, "v1.weights.inhibition", v1.projections[2].weights, 1e-7);
    free(retina.values);
    ref_sheet_destroy(&v1);
    lam_model_destroy(&model);
    lam_config_destroy(&config);
}

static void check_geometries(void)
{
    for (size_t i = 0; i < LAM_COUNT(geometries); i++)
        check_geometry(&geometries[i]);
}

/* The middle neuron's field is a disc of 21 cells, and the first one's is cropped to 8. */
static void check_written_weights(void)
{
    static const char text[] = "data: {pattern: {size: 5, type: noise}}\n"
                               "layers: [{type: sheet, size: 5, name: v1, measure: false,\n"
                               "          projections: [{from: input, radius: 0.5, rate: 1}]}]\n";
    lam_config *config = NULL;
    lam_model *model = create_model(text, &config);
    assert_ok(lam_model_write(model, "v1.weights.afferent", &(double){0.01}, 1, NULL, &err));
    assert_ok(lam_model_step(model, &err));
    lam_tensor *weights = read_field(model, "v1.weights.afferent");
    for (size_t unit = 0; unit <= 12; unit += 12) {
        double sum = 0;
        int used = 0;
        for (size_t cell = 0; cell < 25; cell++) {
            sum += lam_tensor_at(weights, 25 * unit + cell);
            used += lam_tensor_at(weights, 25 * unit + cell) != 0;
        }
        assert_int_equal(used, unit == 0 ? 8 : 21);
        assert_true(fabs(sum - 1) < 1e-6);
    }
    lam_tensor_destroy(&weights);
    lam_model_destroy(&model);
    lam_config_destroy(&config);
}

static void in_the_devices_own_form(void **state)
{
    (void)state;
    check_against_reference();
    check_geometries();
    check_written_weights();
}

/* The weights of V1 take 264 KB, so these are two bands. */
static void with_teams_and_in_bands(void **state)
{
    (void)state;
    setenv("LAMINA_SHEET_TEAMS", "1", 1);
    check_geometries();
    check_written_weights();
    /* With a coarser alignment, the least band is more than this sheet. */
    lam_gpu *gpu = test_device_open((lam_gpu_desc){0});
    const bool has_bands = lam_gpu_describe(gpu)->slice_alignment == 16;
    test_device_close(&gpu);
    if (has_bands)
        setenv("LAMINA_BINDING_LIMIT", "200000", 1);
    check_against_reference();
}

int main(void)
{
    const char *validates = getenv("LAMINA_TEST_VALIDATE");
    setenv("LAMINA_VALIDATE", validates ? validates : "1", 1);
    const struct CMUnitTest tests[] = {cmocka_unit_test(in_the_devices_own_form),
                                       cmocka_unit_test(with_teams_and_in_bands)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
