/* What a viewer sees of a network that trains through the public API. */
#include <math.h>
#include <unistd.h>

#include "base/memory.h"
#include "data/formats/pictures/picture.h"
#include "layers/network/training/probe.h"
#include "support/check.h"

enum { SIDE = 12 };

static lam_model *create_model(void)
{
    uint8_t rgb[SIDE * SIDE * 3];
    for (size_t i = 0; i < sizeof rgb; i++)
        rgb[i] = (uint8_t)(i * i);
    char path[] = "probe-XXXXXX.png";
    assert_int_equal(close(mkstemps(path, sizeof ".png" - 1)), 0);
    assert_ok(
        lam_picture_write(path, &(lam_picture){.width = SIDE, .height = SIDE, .rgb = rgb}, &err));
    char *yaml = NULL;
    assert_ok((yaml = lam_format(&err,
                                 "data: {train: %s, degrade: {scale: 2}, tile: 2}\n"
                                 "layers: [{type: erode}, {type: lattice, size: 4}]\n"
                                 "train: {steps: 9, batch: 3}",
                                 path)));
    lam_config *config = NULL;
    lam_model *model = NULL;
    lam_options options = {.size = sizeof options, .device = getenv("LAMINA_TEST_DEVICE")};
    assert_ok(lam_config_parse(yaml, &config, &err));
    assert_ok(lam_model_create(config, &options, &model, &err));
    assert_int_equal(unlink(path), 0);
    lam_config_destroy(&config);
    free(yaml);
    return model;
}

static void the_probe_shows_one_sample_throughout(void **state)
{
    (void)state;
    lam_model *model = create_model();
    lam_probe probe = {0};
    assert_ok(lam_network_probe((lam_network *)model->stage, &probe, &err));
    assert_null(probe.output.values);
    assert_ok(lam_model_step(model, &err));
    assert_ok(lam_network_probe((lam_network *)model->stage, &probe, &err));
    assert_non_null(probe.values[0].values);
    assert_null(probe.errors[0].values);

    lam_tensor *output = NULL, *shown = NULL;
    assert_ok(lam_model_apply(model, &(lam_rows){probe.input.values, 1, 2 * 2 * 3}, &output, &err));
    assert_int_equal(output->count, 4 * 4 * 3);
    const float *applied = output->values;
    assert_ok(lam_model_read(model, "lattice.errors", &shown, &err));
    for (size_t i = 0; i < output->count; i++) {
        float error = applied[i] - probe.target.values[i];
        assert_true(fabsf(probe.values[1].values[i] - applied[i]) < 1e-6);
        assert_true(fabsf(probe.error.values[i] - error) < 1e-6);
        assert_true(fabsf(probe.errors[1].values[i] - 2 * error) < 1e-6);
        assert_true(lam_tensor_at(shown, i / 3 * 4 + i % 3) == probe.errors[1].values[i]);
    }
    lam_tensor_destroy(&shown);
    lam_tensor_destroy(&output);
    lam_probe_free(&probe);
    lam_model_destroy(&model);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(the_probe_shows_one_sample_throughout)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
