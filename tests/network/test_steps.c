/* The kernels around the layers: cutting tiles, the losses and the optimizer. */
#include <math.h>
#include <string.h>

#include "layers/network/pictures/cutter.h"
#include "layers/network/training/loss.h"
#include "layers/network/training/optimizer.h"
#include "network/harness.h"
#include "support/device.h"

typedef struct test_rig {
    lam_gpu *gpu;
    test_stack stack;
    lam_chain *chain;
    lam_loss loss;
} test_rig;

static void rig_start(test_rig *rig, lam_chain_desc desc, lam_loss_kind loss)
{
    desc.gpu = rig->gpu;
    desc.layers = rig->stack.layers;
    desc.layer_count = rig->stack.count;
    desc.input = rig->stack.layers[0]->input;
    desc.direction = LAM_BACK_TO_INPUT;
    assert_ok(lam_chain_create(&desc, &rig->chain, &err));
    assert_ok(lam_loss_prepare(&rig->loss, loss, rig->chain, &err));
}

static void rig_end(test_rig *rig)
{
    lam_chain_destroy(&rig->chain);
    test_stack_destroy(&rig->stack);
}

/* Cutting */

enum { TILE = 3, CUT_SAMPLES = 96, PHOTO_WIDTH = 36, PHOTO_HEIGHT = 150 };

static lam_photo noise_photo(uint32_t scale, bool is_paired, bool is_deep)
{
    enum { BYTES = 3 * sizeof(uint16_t) * PHOTO_WIDTH * PHOTO_HEIGHT };
    lam_photo photo = {PHOTO_WIDTH,
                       PHOTO_HEIGHT,
                       scale,
                       test_allocate(BYTES, 1),
                       is_paired ? test_allocate(BYTES, 1) : NULL,
                       is_deep};
    lam_random random = lam_random_stream(1, "photo", scale);
    for (size_t i = 0; i < BYTES; i++) {
        photo.target[i] = (uint8_t)lam_random_bits(&random);
        if (is_paired)
            photo.input[i] = (uint8_t)lam_random_bits(&random);
    }
    return photo;
}

typedef struct tile_place {
    uint32_t x, y, turn;
} tile_place;

/* Whether the tile is the picture at that place, to within `slack` of a level. */
static bool shows(const float *tile, uint32_t side, const uint8_t *pixels, bool is_deep,
                  uint32_t pitch, tile_place at, double slack)
{
    for (uint32_t i = 0; i < side * side * 3; i++) {
        uint32_t x = i / 3 % side, y = i / 3 / side;
        uint32_t across = at.turn & 1 ? side - 1 - x : x, down = at.turn & 2 ? side - 1 - y : y;
        uint32_t cell = at.turn & 4 ? across * side + down : down * side + across;
        uint16_t level = lam_level_at(pixels, is_deep, ((at.y + y) * pitch + at.x + x) * 3 + i % 3);
        if (!(fabs((double)lam_top_level(is_deep) * tile[cell * 3 + i % 3] - level) <= slack))
            return false;
    }
    return true;
}

static tile_place find_tile(const float *tile, uint32_t side, const lam_photo *photo)
{
    for (uint32_t y = 0; y + side <= photo->height; y++)
        for (uint32_t x = 0; x + side <= photo->width; x++)
            for (uint32_t turn = 0; turn < 8; turn++)
                if (shows(tile, side, photo->target, photo->is_deep, photo->width,
                          (tile_place){x, y, turn}, 0.01))
                    return (tile_place){x, y, turn};
    fail_now("a target is nowhere in the picture");
}

/* Gives the inputs, followed by the targets. */
static float *cut_batch(lam_gpu *gpu, lam_photo *photo, float noise)
{
    test_rig rig = {.gpu = gpu};
    lam_shape tile = {TILE, TILE, 3};
    assert_ok(test_stack_create(gpu, "{type: add_input}", tile, &rig.stack, &err));
    rig_start(&rig, (lam_chain_desc){.samples = 4}, LAM_LOSS_MSE);
    lam_packed_tensor targets = {.shape = {TILE * photo->scale, TILE * photo->scale, 3}};
    lam_op *entry = rig.chain->entry;
    assert_ok(lam_op_buffer(entry, "targets", lam_op_bytes(entry, targets.shape, 4),
                            &targets.buffer, &err));
    lam_cutter *cutter = NULL;
    lam_cutter_desc desc = {rig.chain, targets, .batch = 8, .noise = noise, .turns = true};
    assert_ok(lam_cutter_create(&desc, &(lam_photos){photo, 1, 1}, &cutter, &err));

    uint64_t small = lam_shape_size(tile), large = lam_shape_size(targets.shape);
    float *values = test_allocate(CUT_SAMPLES * (small + large), sizeof *values);
    for (uint32_t first = 0; first < CUT_SAMPLES; first += 4) {
        lam_cutter_cut(cutter, first / 8, first % 8, 4);
        assert_ok(lam_chain_read(rig.chain, entry->output, 0, 4, values + first * small, &err));
        assert_ok(lam_chain_read(rig.chain, targets, 0, 4,
                                 values + CUT_SAMPLES * small + first * large, &err));
    }
    lam_cutter_destroy(&cutter);
    rig_end(&rig);
    return values;
}

static void check_cutting(lam_gpu *gpu, uint32_t scale, bool is_paired, bool is_deep)
{
    lam_photo photo = noise_photo(scale, is_paired, is_deep);
    float *inputs = cut_batch(gpu, &photo, 0);
    assert_ok(lam_photo_degrade(&photo, 0, NULL, &err));
    size_t small = (size_t)TILE * TILE * 3;
    uint32_t turns = 0, compared = 0, lowest = 0;
    for (size_t i = 0; i < CUT_SAMPLES; i++) {
        const float *target = inputs + (CUT_SAMPLES + i * scale * scale) * small;
        tile_place at = find_tile(target, TILE * scale, &photo);
        turns |= 1U << at.turn;
        lowest = LAM_MAX(lowest, at.y);
        if (!is_paired && (at.x % scale != 0 || at.y % scale != 0))
            continue;
        /* The host filters in fixed point, so a tie may round the other way. */
        assert_true(shows(inputs + i * small, TILE, photo.input, is_deep, PHOTO_WIDTH / scale,
                          (tile_place){at.x / scale, at.y / scale, at.turn},
                          is_paired ? 0.01 : 1.01));
        compared++;
    }
    assert_int_equal(turns, 255);
    assert_true(compared >= 5 && lowest > PHOTO_HEIGHT * 3 / 4);
    free(inputs);
    lam_photo_free(&photo);
}

static void tiles_are_cut_as_the_host_degrades(void **state)
{
    check_cutting(*state, 2, false, false);
    check_cutting(*state, 2, false, true);
    /* Here the picture is spread over several shelves. */
    lam_gpu *gpu = test_device_open((lam_gpu_desc){.binding_limit = 8192});
    check_cutting(gpu, 3, false, false);
    check_cutting(gpu, 2, true, false);
    check_cutting(gpu, 2, true, true);
    test_device_close(&gpu);
}

static void noise_has_the_deviation_asked_for(void **state)
{
    lam_photo photo = noise_photo(1, false, false);
    memset(photo.target, 128, (size_t)3 * PHOTO_WIDTH * PHOTO_HEIGHT);
    float *inputs = cut_batch(*state, &photo, 0.1F);
    size_t count = (size_t)CUT_SAMPLES * TILE * TILE * 3;
    double sum = 0, squares = 0;
    for (size_t i = 0; i < count; i++) {
        double noise = inputs[i] - inputs[count + i];
        sum += noise;
        squares += noise * noise;
    }
    assert_true(fabs(sum / (double)count) < 0.006);
    assert_true(fabs(sqrt(squares / (double)count) - 0.1) < 0.005);
    free(inputs);
    lam_photo_free(&photo);
}

/* Losses */

static void check_loss(lam_gpu *gpu, lam_loss_kind kind, float limit, double loss,
                       const double errors[5])
{
    static const float outputs[] = {1, -2, 0.5F, 3, 0.25F}, targets[] = {0, 0, 1, 0, 0};
    test_rig rig = {.gpu = gpu};
    assert_ok(
        test_stack_create(gpu, "{type: pool, size: 1}", (lam_shape){1, 1, 5}, &rig.stack, &err));
    rig_start(&rig, (lam_chain_desc){.samples = 1, .error_limit = limit}, kind);
    assert_ok(lam_chain_write(rig.chain, rig.chain->exit->input, 1, outputs, &err));
    assert_ok(lam_chain_write(rig.chain, rig.loss.targets, 1, targets, &err));
    /* A batch of one, then a batch of two passes in the same slot. */
    for (int pass = 0; pass < 3; pass++)
        lam_loss_record(&rig.loss, 1, 1, pass < 2);
    double means[2];
    float got[5];
    assert_ok(lam_loss_read(&rig.loss, 2, 2, means, &err));
    assert_ok(lam_chain_read(rig.chain, rig.chain->exit->input_errors, 0, 1, got, &err));
    assert_near("loss", &(float){(float)means[1]}, &loss, 1, 0, 1e-5);
    assert_near("errors", got, errors, 5, 1e-6, 1e-5);
    rig_end(&rig);
}

static void losses_and_their_errors_match(void **state)
{
    check_loss(*state, LAM_LOSS_MSE, 0, 14.3125 / 5, (double[]){2, -4, -1, 6, 0.5});
    check_loss(*state, LAM_LOSS_MSE, 1.5F, 14.3125 / 5, (double[]){1.5, -1.5, -1, 1.5, 0.5});
    check_loss(*state, LAM_LOSS_L1, 0, 6.75 / 5, (double[]){1, -1, -1, 1, 1});
    double total = exp(1) + exp(-2) + exp(0.5) + exp(3) + exp(0.25);
    check_loss(*state, LAM_LOSS_CROSS_ENTROPY, 0, log(total) - 0.5,
               (double[]){exp(1) / total, exp(-2) / total, exp(0.5) / total - 1, exp(3) / total,
                          exp(0.25) / total});
}

/* The optimizer */

typedef struct mirrored_field {
    const lam_learned *learned;
    lam_gradient *gradient;
    double *weights, *first, *second, *sums;
} mirrored_field;

static float *read_weights(const lam_learned *field)
{
    float *weights = test_allocate(field->count, sizeof *weights);
    assert_ok(lam_block_get(field->block, field->view.path, weights, &err));
    return weights;
}

static mirrored_field mirror_field(lam_op *op, size_t index, uint32_t parts)
{
    const lam_learned *learned = &op->layer->learned[index];
    double *numbers = test_allocate(4 * learned->count, sizeof *numbers);
    float *weights = read_weights(learned);
    for (size_t i = 0; i < learned->count; i++)
        numbers[i] = weights[i];
    free(weights);
    lam_buffer_destroy(&op->gradients[index].buffer);
    assert_ok(lam_op_add_gradient(op, index, parts, &err));
    return (mirrored_field){learned,
                            &op->gradients[index],
                            numbers,
                            numbers + learned->count,
                            numbers + 2 * learned->count,
                            numbers + 3 * learned->count};
}

static void invent_gradient(lam_gpu *gpu, mirrored_field *field, lam_random *random)
{
    size_t count = field->learned->count * field->gradient->parts;
    float *parts = test_allocate(count, sizeof *parts);
    for (size_t i = 0; i < count; i++) {
        parts[i] = (float)lam_random_below(random, 2001) / 1024 - 1;
        field->sums[i % field->learned->count] += parts[i];
    }
    lam_upload(gpu, lam_whole(field->gradient->buffer), parts);
    free(parts);
}

static void reference_update(mirrored_field *field, const lam_network_settings *settings,
                             double decay, int step)
{
    for (size_t i = 0; i < field->learned->count; i++) {
        double gradient = field->sums[i] / 4, beta = settings->momentum;
        bool is_adam = settings->rule == LAM_RULE_ADAM;
        field->sums[i] = 0;
        field->first[i] = beta * field->first[i] + (is_adam ? 1 - beta : 1) * gradient;
        field->second[i] = 0.999 * field->second[i] + 0.001 * gradient * gradient;
        double move = field->first[i];
        if (is_adam)
            move /=
                (1 - pow(beta, step)) * (sqrt(field->second[i] / (1 - pow(0.999, step))) + 1e-8);
        field->weights[i] -= settings->rate * (move + decay * field->weights[i]);
    }
}

/* A lattice's weights and links lie strided among other fields, in a block of 12 KiB. */
static void check_optimizer(lam_gpu *gpu, lam_rule rule, uint32_t passes, uint32_t parts)
{
    lam_network_settings settings = {
        .batch = passes, .rule = rule, .rate = 0.1, .momentum = 0.8, .weight_decay = 0.5};
    test_rig rig = {.gpu = gpu};
    lg_schema *schema = NULL;
    assert_ok(
        lam_schema_load("network/training/optimizer.yaml", (lg_constant[]){{0}}, &schema, &err));
    assert_ok(test_stack_create(gpu, "{type: lattice, size: [3, 11]}", (lam_shape){3, 5, 4},
                                &rig.stack, &err));
    lam_optimizer_lay_out((lam_network_layer *)rig.stack.layers[0], schema, rule);
    assert_ok(lam_layer_allocate(rig.stack.layers[0], gpu, &err));
    rig_start(&rig, (lam_chain_desc){.samples = 1}, LAM_LOSS_MSE);
    mirrored_field fields[] = {mirror_field(rig.chain->ops[0], 0, parts),
                               mirror_field(rig.chain->ops[0], 1, parts)};
    lam_optimizer *optimizer = NULL;
    assert_ok(lam_optimizer_create(&(lam_optimizer_desc){&settings, schema, rig.chain, 0.25},
                                   &optimizer, &err));

    lam_random random = lam_random_stream(1, "gradients", 0);
    for (int step = 0; step < 3; step++) {
        for (uint32_t pass = 0; pass < passes; pass++) {
            if (pass > 0)
                lam_optimizer_carry(optimizer, pass == 1);
            invent_gradient(gpu, &fields[0], &random);
            invent_gradient(gpu, &fields[1], &random);
        }
        lam_optimizer_update(optimizer, (uint64_t)step, settings.rate);
        reference_update(&fields[0], &settings, settings.weight_decay, step + 1);
        reference_update(&fields[1], &settings, 0, step + 1);
    }
    for (size_t i = 0; i < LAM_COUNT(fields); i++) {
        float *got = read_weights(fields[i].learned);
        assert_near("weights", got, fields[i].weights, fields[i].learned->count, 2e-6, 1e-5);
        free(got);
        free(fields[i].weights);
    }
    lam_optimizer_destroy(&optimizer);
    rig_end(&rig);
    lg_schema_destroy(&schema);
}

static void updates_match_the_textbook(void **state)
{
    check_optimizer(*state, LAM_RULE_ADAM, 1, 37);
    /* The least band grows with the alignment. */
    const uint64_t limit = 512 * lam_gpu_describe(*state)->slice_alignment;
    lam_gpu *gpu = test_device_open((lam_gpu_desc){.binding_limit = limit});
    check_optimizer(gpu, LAM_RULE_SGD, 3, 1);
    test_device_close(&gpu);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tiles_are_cut_as_the_host_degrades),
        cmocka_unit_test(noise_has_the_deviation_asked_for),
        cmocka_unit_test(losses_and_their_errors_match),
        cmocka_unit_test(updates_match_the_textbook),
    };
    return cmocka_run_group_tests(tests, device_setup, device_teardown);
}
