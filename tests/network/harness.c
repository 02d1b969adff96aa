#include "network/harness.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#include "base/random.h"
#include "reference/network.h"

enum { LEVELS = 4096, MIN_PROBES = 12, PROBE_BUDGET = 3000000 };

#define NAN_IN_EITHER_STORAGE 0x7fff7fffU

/* The loss is the sum of the outputs, each times its `pull`. */
typedef struct layer_trial {
    const layer_case *test;
    test_stack stack;
    lam_chain *chain;
    ref_layer references[MAX_TEST_LAYERS];
    lam_random random;
    size_t input_size, output_size;   /* of one sample */
    double *inputs, *outputs, *pulls; /* of all samples */
    double *network_inputs;           /* add_input passes no error to these */
    double *between[MAX_TEST_LAYERS]; /* one sample after each layer */
    double tolerance, reference_work;
} layer_trial;

static float *as_floats(const double *values, size_t count)
{
    float *floats = test_allocate(count, sizeof *floats);
    for (size_t i = 0; i < count; i++)
        floats[i] = (float)values[i];
    return floats;
}

/* Within -scale..scale, and exact in float16. */
static double *random_values(layer_trial *trial, size_t count, double scale)
{
    double *values = test_allocate(count, sizeof *values);
    double step = exp2(ceil(log2(scale))) / 512;
    for (size_t i = 0; i < count; i++)
        values[i] = step * ((double)lam_random_below(&trial->random, 1024) - 511.5);
    return values;
}

/* Exact in float16, and distinct within a plane, so that no window has two maxima. */
static double *random_inputs(layer_trial *trial)
{
    uint32_t levels[LEVELS];
    for (uint32_t i = 0; i < LEVELS; i++)
        levels[i] = i;
    lam_random_shuffle(&trial->random, levels, LEVELS);
    size_t count = trial->test->samples * trial->input_size, channels = trial->test->input.channels;
    double *inputs = test_allocate(count, sizeof *inputs);
    for (size_t i = 0; i < count; i++)
        if (lam_random_uniform(&trial->random) >= trial->test->zeros)
            inputs[i] = levels[(i / channels + i % channels * 977) % LEVELS] / 1024.0 - 2;
    return inputs;
}

static void mirror_layer(layer_trial *trial, size_t index)
{
    lam_network_layer *layer = (lam_network_layer *)trial->stack.layers[index];
    ref_layer *reference = &trial->references[index];
    *reference = (ref_layer){.keys = layer->layer.keys,
                             .input = layer->layer.input,
                             .output = layer->layer.output,
                             .field_count = layer->learned_count,
                             .network_shape = trial->test->input};
    double outputs = (double)lam_shape_size(reference->output);
    double fan_in = fmax((double)layer->layer.multiply_adds / outputs, 1);
    for (size_t i = 0; i < layer->learned_count; i++) {
        lam_learned *field = &layer->learned[i];
        reference->fields[i] = random_values(trial, field->count, i == 0 ? 1 / sqrt(fan_in) : 0.5);
        float *floats = as_floats(reference->fields[i], field->count);
        assert_ok(lam_block_put(field->block, field->view.path, floats, &err));
        free(floats);
    }
    trial->between[index] = test_allocate((size_t)outputs, sizeof(double));
    trial->reference_work +=
        outputs * (fan_in + layer->layer.window.size * layer->layer.window.size + 8);
}

/* Runs the reference, and leaves its outputs in `outputs`. */
static double reference_loss(layer_trial *trial)
{
    double loss = 0;
    for (size_t sample = 0; sample < trial->test->samples; sample++) {
        const double *values = trial->inputs + sample * trial->input_size;
        for (size_t i = 0; i < trial->stack.count; i++) {
            trial->references[i].network_input = trial->network_inputs + sample * trial->input_size;
            ref_layer_forward(&trial->references[i], values, trial->between[i]);
            values = trial->between[i];
        }
        size_t first = sample * trial->output_size;
        memcpy(trial->outputs + first, values, trial->output_size * sizeof *values);
        for (size_t i = 0; i < trial->output_size; i++)
            loss += values[i] * trial->pulls[first + i];
    }
    return loss;
}

/* The loss's derivative along `direction`, in the `count` numbers at `values`. */
static double finite_difference(layer_trial *trial, double *values, const double *direction,
                                size_t count)
{
    static const double step = 1e-7, moves[] = {1, -2, 1};
    double losses[2];
    for (size_t move = 0; move < LAM_COUNT(moves); move++) {
        for (size_t i = 0; i < count; i++)
            values[i] += moves[move] * step * direction[i];
        if (move < LAM_COUNT(losses))
            losses[move] = reference_loss(trial);
    }
    return (losses[0] - losses[1]) / (2 * step);
}

static void expect(const layer_trial *trial, const char *what, size_t index, double got,
                   double want, double scale)
{
    if (!(fabs(got - want) <= trial->tolerance * scale + 1e-6))
        fail_msg("%s on %u x %u x %u x %u%s: %s, element %zu: %g, expected %g", trial->test->layers,
                 trial->test->samples, trial->test->input.height, trial->test->input.width,
                 trial->test->input.channels, trial->test->half ? " as float16" : "", what, index,
                 got, want);
}

/* Checks as many single derivatives as are affordable, then all at once in a random direction. */
static void check_derivatives(layer_trial *trial, const char *what, double *values,
                              const float *got, size_t count)
{
    size_t affordable = (size_t)(PROBE_BUDGET / (trial->reference_work * trial->test->samples));
    size_t probes = LAM_MIN(count, LAM_MAX(affordable, MIN_PROBES));
    uint64_t *picks = test_allocate(probes, sizeof *picks);
    double *wanted = test_allocate(probes, sizeof *wanted), largest = 0;
    lam_random_sample(&trial->random, count, probes, picks);
    picks[0] = 0;
    picks[probes - 1] = count - 1;
    for (size_t i = 0; i < probes; i++) {
        wanted[i] = finite_difference(trial, &values[picks[i]], &(double){1}, 1);
        largest = fmax(largest, fabs(wanted[i]));
    }
    for (size_t i = 0; i < probes; i++)
        expect(trial, what, picks[i], got[picks[i]], wanted[i], fmax(largest, 1));

    double *direction = random_values(trial, count, 1), along = 0, squares = 0;
    for (size_t i = 0; i < count; i++) {
        along += got[i] * direction[i];
        squares += (double)got[i] * got[i];
    }
    expect(trial, what, count, along, finite_difference(trial, values, direction, count),
           1 + 2 * sqrt(squares));
    free(direction);
    free(wanted);
    free(picks);
}

static float *read_tensor(layer_trial *trial, lam_packed_tensor tensor)
{
    uint32_t samples = trial->test->samples;
    float *values = test_allocate(samples * lam_shape_size(tensor.shape), sizeof *values);
    assert_ok(lam_chain_read(trial->chain, tensor, 0, samples, values, &err));
    return values;
}

static void check_spare_lanes(layer_trial *trial, lam_packed_tensor tensor)
{
    uint32_t channels = tensor.shape.channels;
    tensor.shape.channels = 4 * lam_packs(channels);
    float *lanes = read_tensor(trial, tensor);
    for (size_t i = 0; i < trial->test->samples * lam_shape_size(tensor.shape); i++)
        if (i % tensor.shape.channels >= channels)
            expect(trial, "spare lanes", i, lanes[i], 0, 0);
    free(lanes);
}

static void check_output(layer_trial *trial)
{
    size_t count = trial->test->samples * trial->output_size;
    float *got = read_tensor(trial, trial->chain->exit->input);
    double largest = 0;
    reference_loss(trial);
    for (size_t i = 0; i < count; i++)
        largest = fmax(largest, fabs(trial->outputs[i]));
    for (size_t i = 0; i < count; i++)
        expect(trial, "output", i, got[i], trial->outputs[i], largest);
    free(got);
    check_spare_lanes(trial, trial->chain->exit->input);
}

static void check_gradient(layer_trial *trial, const lam_op *op, size_t field)
{
    const lam_gradient *gradient = &op->gradients[field];
    const lam_learned *learned = &op->layer->learned[field];
    float *parts = test_allocate(gradient->parts * learned->count, sizeof *parts);
    lam_download(op->gpu, parts, lam_whole(gradient->buffer));
    assert_ok(lam_gpu_finish(op->gpu, &err));
    for (size_t i = learned->count; i < gradient->parts * learned->count; i++)
        parts[i % learned->count] += parts[i];
    size_t layer = 0;
    while (trial->stack.layers[layer] != &op->layer->layer)
        layer++;
    check_derivatives(trial, learned->view.path, trial->references[layer].fields[field], parts,
                      learned->count);
    free(parts);
}

static void check_backward(layer_trial *trial)
{
    size_t checked = 0, learned = 0;
    for (size_t i = 0; i < trial->chain->op_count; i++)
        for (size_t field = 0; field < LAM_MAX_LEARNED; field++)
            if (trial->chain->ops[i]->gradients[field].buffer) {
                check_gradient(trial, trial->chain->ops[i], field);
                checked++;
            }
    for (size_t i = 0; i < trial->stack.count; i++)
        learned += trial->references[i].field_count;
    assert_int_equal(checked, learned);

    float *errors = read_tensor(trial, trial->chain->entry->output_errors);
    check_derivatives(trial, "input errors", trial->inputs, errors,
                      trial->test->samples * trial->input_size);
    free(errors);
    check_spare_lanes(trial, trial->chain->entry->output_errors);
}

static void spoil(lam_gpu *gpu, lam_buffer *buffer)
{
    if (buffer)
        lam_fill(gpu, lam_whole(buffer), NAN_IN_EITHER_STORAGE);
}

static void run_pass(layer_trial *trial, uint32_t samples, const double *inputs,
                     const double *pulls)
{
    lam_chain *chain = trial->chain;
    float *floats = as_floats(inputs, samples * trial->input_size);
    assert_ok(lam_chain_write(chain, chain->entry->output, samples, floats, &err));
    free(floats);
    lam_chain_forward(chain, samples);
    if (trial->test->forward_only)
        return;
    floats = as_floats(pulls, samples * trial->output_size);
    assert_ok(lam_chain_write(chain, chain->exit->input_errors, samples, floats, &err));
    free(floats);
    lam_chain_backward(chain, samples);
}

static void run_on_device(layer_trial *trial, lam_gpu *gpu)
{
    const layer_case *test = trial->test;
    /* A lone sample keeps a chain of its own size, which may take other kernels. */
    uint32_t capacity = test->samples == 1 ? 1 : test->samples + 1;
    lam_chain_desc desc = {.gpu = gpu,
                           .layers = trial->stack.layers,
                           .layer_count = trial->stack.count,
                           .input = test->input,
                           .samples = capacity,
                           .half = test->half,
                           .exact = !test->inexact,
                           .direction = test->forward_only ? LAM_FORWARD_ONLY : LAM_BACK_TO_INPUT};
    assert_ok(lam_chain_create(&desc, &trial->chain, &err));
    assert_int_equal(trial->chain->capacity, capacity);

    double *other = random_values(trial, capacity * (trial->input_size + trial->output_size), 1);
    run_pass(trial, capacity, other, other);
    free(other);
    for (size_t i = 0; i < trial->chain->op_count; i++) {
        lam_op *op = trial->chain->ops[i];
        spoil(gpu, op->output.buffer);
        spoil(gpu, op->input_errors.buffer);
        for (size_t field = 0; field < LAM_MAX_LEARNED; field++)
            spoil(gpu, op->gradients[field].buffer);
    }
    run_pass(trial, test->samples, trial->inputs, trial->pulls);
}

static void build_stack(layer_trial *trial, lam_gpu *gpu)
{
    const layer_case *test = trial->test;
    assert_ok(test_stack_create(gpu, test->layers, test->input, &trial->stack, &err));
    const lam_layer *last = trial->stack.layers[trial->stack.count - 1];
    assert_memory_equal(&last->output, &test->output, sizeof(lam_shape));
    if (((const lam_network_layer *)last)->activation.function != LAM_ACTIVATION_NONE) {
        /* It takes a further op to carry errors back through an activation. */
        char layers[1024];
        (void)snprintf(layers, sizeof layers, "%s, {type: pixel_shuffle, factor: 1}", test->layers);
        test_stack_destroy(&trial->stack);
        assert_ok(test_stack_create(gpu, layers, test->input, &trial->stack, &err));
    }
    for (size_t i = 0; i < trial->stack.count; i++)
        mirror_layer(trial, i);
}

static void end_trial(layer_trial *trial)
{
    lam_chain_destroy(&trial->chain);
    for (size_t i = 0; i < trial->stack.count; i++) {
        for (size_t field = 0; field < trial->references[i].field_count; field++)
            free(trial->references[i].fields[field]);
        free(trial->between[i]);
    }
    test_stack_destroy(&trial->stack);
    free(trial->inputs);
    free(trial->network_inputs);
    free(trial->outputs);
    free(trial->pulls);
}

void check_layers(lam_gpu *gpu, const layer_case *test)
{
    if (test->half && !lam_gpu_describe(gpu)->float16)
        return;
    double usual = test->half || test->inexact ? 4e-3 : 2e-5;
    layer_trial trial = {.test = test,
                         .random = lam_random_stream(1, test->layers, test->samples),
                         .input_size = lam_shape_size(test->input),
                         .output_size = lam_shape_size(test->output),
                         .tolerance = test->tolerance > 0 ? test->tolerance : usual};
    build_stack(&trial, gpu);
    trial.inputs = random_inputs(&trial);
    trial.network_inputs = test_allocate(test->samples * trial.input_size, sizeof(double));
    memcpy(trial.network_inputs, trial.inputs, test->samples * trial.input_size * sizeof(double));
    trial.outputs = test_allocate(test->samples * trial.output_size, sizeof(double));
    trial.pulls = random_values(&trial, test->samples * trial.output_size, 1);

    run_on_device(&trial, gpu);
    check_output(&trial);
    if (!test->forward_only)
        check_backward(&trial);
    end_trial(&trial);
}
