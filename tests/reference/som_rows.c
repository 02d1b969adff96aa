#include "reference/som_rows.h"

#include <math.h>
#include <string.h>

#include "support/check.h"

enum { ROOT_ROUNDS = 30 };

typedef struct axis {
    int places, lead;
} axis;

static axis slide(lam_window window, int length)
{
    int size = (int)window.size, stride = (int)window.stride;
    if (window.padding == LAM_PADDING_VALID)
        return (axis){(length - size) / stride + 1, 0};
    int places = (length + stride - 1) / stride, overhang = (places - 1) * stride + size - length;
    return (axis){places, overhang > 0 ? overhang / 2 : 0};
}

static float *cut_window(const float *picture, lam_shape shape, int size, int top, int left,
                         float *row)
{
    int height = (int)shape.height, width = (int)shape.width, channels = (int)shape.channels;
    for (int y = top; y < top + size; y++)
        for (int x = left; x < left + size; x++)
            for (int channel = 0; channel < channels; channel++) {
                bool is_inside = y >= 0 && y < height && x >= 0 && x < width;
                *row++ = is_inside ? picture[(y * width + x) * channels + channel] : 0;
            }
    return row;
}

float *ref_cut_windows(const float *pictures, uint64_t count, lam_shape shape, lam_window window,
                       uint64_t *rows)
{
    size_t picture_size = lam_shape_size(shape);
    if (window.size == 0) {
        *rows = count;
        return memcpy(test_allocate(count * picture_size, sizeof(float)), pictures,
                      count * picture_size * sizeof(float));
    }
    axis down = slide(window, (int)shape.height), across = slide(window, (int)shape.width);
    int size = (int)window.size, stride = (int)window.stride;
    *rows = count * down.places * across.places;
    float *all = test_allocate(*rows * size * size * shape.channels, sizeof(float)), *next = all;
    for (size_t picture = 0; picture < count; picture++)
        for (int y = 0; y < down.places; y++)
            for (int x = 0; x < across.places; x++)
                next = cut_window(pictures + picture * picture_size, shape, size,
                                  y * stride - down.lead, x * stride - across.lead, next);
    return all;
}

/* Subtracts the mean of `count` values that lie `step` apart, and returns their variance. */
static double centre(double *values, size_t count, size_t step)
{
    double mean = 0, variance = 0;
    for (size_t i = 0; i < count; i++)
        mean += values[i * step] / (double)count;
    for (size_t i = 0; i < count; i++) {
        values[i * step] -= mean;
        variance += values[i * step] * values[i * step] / (double)count;
    }
    return variance;
}

static void normalize_contrasts(double *rows, size_t count, size_t features)
{
    double usual = 0;
    for (size_t row = 0; row < count; row++)
        usual += centre(rows + row * features, features, 1) / (double)count;
    for (size_t row = 0; row < count; row++) {
        double variance = centre(rows + row * features, features, 1);
        for (size_t i = 0; i < features; i++)
            rows[row * features + i] /= sqrt(variance + 0.004 * usual);
    }
}

/* `right` is square. */
static double *multiply(const double *left, const double *right, size_t rows, size_t size)
{
    double *product = test_allocate(rows * size, sizeof(double));
    for (size_t i = 0; i < rows; i++)
        for (size_t k = 0; k < size; k++)
            for (size_t j = 0; j < size; j++)
                product[i * size + j] += left[i * size + k] * right[k * size + j];
    return product;
}

/* The coupled Newton-Schulz iteration, for a matrix with eigenvalues in (0, 1], which it frees. */
static double *inverse_root(double *root, size_t size)
{
    double *inverse = test_allocate(size * size, sizeof(double));
    for (size_t i = 0; i < size; i++)
        inverse[i * size + i] = 1;
    for (int round = 0; round < ROOT_ROUNDS; round++) {
        double *step = multiply(inverse, root, size, size);
        for (size_t i = 0; i < size * size; i++)
            step[i] = (i % (size + 1) == 0 ? 1.5 : 0) - step[i] / 2;
        double *next_root = multiply(root, step, size, size);
        double *next_inverse = multiply(step, inverse, size, size);
        free(step);
        free(root);
        free(inverse);
        root = next_root;
        inverse = next_inverse;
    }
    free(root);
    return inverse;
}

double *ref_whiten(const float *rows, uint64_t count, uint32_t features, bool are_windows)
{
    size_t size = features;
    double *values = test_allocate(count * size, sizeof(double)), trace = 0;
    for (size_t i = 0; i < count * size; i++)
        values[i] = rows[i];
    if (are_windows)
        normalize_contrasts(values, count, size);
    for (size_t i = 0; i < size; i++)
        trace += centre(values + i, count, size);

    double bound = 2 * trace, *covariance = test_allocate(size * size, sizeof(double));
    for (const double *row = values; row < values + count * size; row += size)
        for (size_t i = 0; i < size; i++)
            for (size_t j = 0; j < size; j++)
                covariance[i * size + j] += row[i] * row[j] / (double)count / bound;
    for (size_t i = 0; i < size; i++)
        covariance[i * size + i] += (are_windows ? 0.1 : 0.01) * trace / features / bound;
    double *matrix = inverse_root(covariance, size);
    for (size_t i = 0; i < size * size; i++)
        matrix[i] /= sqrt(bound);
    double *whitened = multiply(values, matrix, count, size);
    free(matrix);
    free(values);
    return whitened;
}
