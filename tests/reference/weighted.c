#include "reference/weighted.h"

static const double *biases_of(const ref_layer *layer)
{
    return lam_key_bool(layer->keys, "bias", true) ? layer->fields[1] : NULL;
}

/* `input` points at the first channel of the filter's group. */
static double filter_window(const double *filter, lam_shape shape, const double *input,
                            lam_shape input_shape, int64_t top, int64_t left)
{
    double sum = 0;
    for (int64_t y = 0; y < shape.height; y++)
        for (int64_t x = 0; x < shape.width; x++) {
            if (!ref_inside(input_shape, top + y, left + x))
                continue;
            for (int64_t c = 0; c < shape.channels; c++)
                sum += filter[ref_at(shape, y, x, c)] *
                       input[ref_at(input_shape, top + y, left + x, c)];
        }
    return sum;
}

void ref_conv(const ref_layer *layer, const double *input, double *sums)
{
    lam_shape in = layer->input, out = layer->output;
    int64_t size = ref_int(layer, "size"), stride = ref_int(layer, "stride");
    int64_t groups = ref_int(layer, "groups");
    int64_t top = ref_padding(in.height, out.height, size, stride);
    int64_t left = ref_padding(in.width, out.width, size, stride);
    lam_shape shape = {(uint32_t)size, (uint32_t)size, (uint32_t)(in.channels / groups)};
    const double *biases = biases_of(layer);

    for (int64_t c = 0; c < out.channels; c++) {
        const double *filter = layer->fields[0] + (size_t)c * lam_shape_size(shape);
        const double *group = input + c / (out.channels / groups) * shape.channels;
        double bias = biases ? biases[c] : 0;
        for (int64_t y = 0; y < out.height; y++)
            for (int64_t x = 0; x < out.width; x++)
                sums[ref_at(out, y, x, c)] =
                    bias +
                    filter_window(filter, shape, group, in, y * stride - top, x * stride - left);
    }
}

void ref_dense(const ref_layer *layer, const double *input, double *sums)
{
    size_t inputs = lam_shape_size(layer->input);
    const double *biases = biases_of(layer);
    for (uint32_t unit = 0; unit < layer->output.channels; unit++) {
        sums[unit] = biases ? biases[unit] : 0;
        for (size_t i = 0; i < inputs; i++)
            sums[unit] += layer->fields[0][unit * inputs + i] * input[i];
    }
}
