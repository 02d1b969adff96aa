#include <math.h>
#include <string.h>

#include "layers/som/rows/rows.h"

uint64_t lam_som_rows_in(const lam_som *som, lam_shape input)
{
    lam_window window = som->layer.window;
    if (window.size == 0)
        return 1;
    return (uint64_t)lam_window_places(window, input.height) *
           lam_window_places(window, input.width);
}

uint64_t lam_som_rows_per_sample(const lam_som *som)
{
    return lam_som_rows_in(som, som->layer.input);
}

void lam_som_cut_window_in(const lam_som *som, lam_shape input, const float *sample, uint64_t place,
                           float *row)
{
    lam_window window = som->layer.window;
    if (window.size == 0) {
        memcpy(row, sample, som->features * sizeof(float));
        return;
    }
    int64_t size = window.size, channels = input.channels;
    uint32_t across = LAM_MAX(lam_window_places(window, input.width), 1);
    int64_t top = (int64_t)(place / across) * window.stride - lam_window_lead(window, input.height);
    int64_t left = (int64_t)(place % across) * window.stride - lam_window_lead(window, input.width);
    int64_t first = LAM_MAX(left, 0), end = LAM_MIN(left + size, input.width);
    if (window.padding == LAM_PADDING_SAME)
        memset(row, 0, som->features * sizeof(float));
    for (int64_t y = LAM_MAX(top, 0); y < LAM_MIN(top + size, input.height); y++)
        memcpy(row + ((y - top) * size + first - left) * channels,
               sample + (y * input.width + first) * channels,
               (size_t)((end - first) * channels) * sizeof(float));
}

void lam_som_cut_window(const lam_som *som, const float *sample, uint64_t place, float *row)
{
    lam_som_cut_window_in(som, som->layer.input, sample, place, row);
}

void lam_normalize_contrast(float *window, uint32_t features, float least_contrast)
{
    double sum = 0, squares = 0;
#pragma omp simd reduction(+ : sum)
    for (uint32_t i = 0; i < features; i++)
        sum += window[i];
    double mean = sum / features;
#pragma omp simd reduction(+ : squares)
    for (uint32_t i = 0; i < features; i++)
        squares += (window[i] - mean) * (window[i] - mean);
    double gain = 1 / sqrt(squares / features + (double)least_contrast * least_contrast);
#pragma omp simd
    for (uint32_t i = 0; i < features; i++)
        window[i] = (float)((window[i] - mean) * gain);
}
