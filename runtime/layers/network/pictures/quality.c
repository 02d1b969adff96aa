#include "layers/network/pictures/quality.h"

#include <math.h>

#include "base/memory.h"
#include "data/formats/pictures/levels.h"

enum { WINDOW = 11 };

/* Weighted means of two lumas, their squares and their product. */
enum { PICTURE, TRUTH, PICTURE_SQUARED, TRUTH_SQUARED, PRODUCT, MOMENTS };

typedef struct compared_area {
    lam_comparison whole;
    uint32_t width, height;
} compared_area;

static compared_area inside_border(lam_comparison whole)
{
    if (LAM_MIN(whole.width, whole.height) <= 2 * whole.border)
        whole.border = 0;
    return (compared_area){whole, whole.width - 2 * whole.border, whole.height - 2 * whole.border};
}

static double luma(const compared_area *area, const uint8_t *pixels, size_t y, size_t x)
{
    size_t border = area->whole.border;
    const size_t red = 3 * ((y + border) * area->whole.width + x + border);
    const bool is_deep = area->whole.is_deep;
    return 16 + (65.481 * lam_level_at(pixels, is_deep, red) +
                 128.553 * lam_level_at(pixels, is_deep, red + 1) +
                 24.966 * lam_level_at(pixels, is_deep, red + 2)) /
                    lam_top_level(is_deep);
}

double lam_psnr(lam_comparison comparison)
{
    compared_area area = inside_border(comparison);
    double squares = 0;
    for (size_t y = 0; y < area.height; y++)
        for (size_t x = 0; x < area.width; x++) {
            double miss =
                luma(&area, comparison.picture, y, x) - luma(&area, comparison.truth, y, x);
            squares += miss * miss;
        }
    return -10 * log10(fmax(squares / ((double)area.width * area.height * 255 * 255), 1e-10));
}

typedef struct gaussian_window {
    uint32_t size;
    double weights[WINDOW];
} gaussian_window;

static gaussian_window make_window(uint32_t size)
{
    gaussian_window window = {.size = size};
    double total = 0;
    for (uint32_t i = 0; i < size; i++) {
        double distance = (i - (size - 1) / 2.0) / 1.5;
        window.weights[i] = exp(-distance * distance / 2);
        total += window.weights[i];
    }
    for (uint32_t i = 0; i < size; i++)
        window.weights[i] /= total;
    return window;
}

static void blur_across(const compared_area *area, const gaussian_window *window, size_t y,
                        size_t x, double moments[MOMENTS])
{
    for (int i = 0; i < MOMENTS; i++)
        moments[i] = 0;
    for (uint32_t tap = 0; tap < window->size; tap++) {
        double picture = luma(area, area->whole.picture, y, x + tap);
        double truth = luma(area, area->whole.truth, y, x + tap);
        double terms[MOMENTS] = {picture, truth, picture * picture, truth * truth, picture * truth};
        for (int i = 0; i < MOMENTS; i++)
            moments[i] += window->weights[tap] * terms[i];
    }
}

static double similarity(const double means[MOMENTS])
{
    const double dark = 0.01 * 255 * 0.01 * 255, flat = 0.03 * 255 * 0.03 * 255;
    double product = means[PICTURE] * means[TRUTH];
    double squares = means[PICTURE] * means[PICTURE] + means[TRUTH] * means[TRUTH];
    double variances = means[PICTURE_SQUARED] + means[TRUTH_SQUARED] - squares;
    return (2 * product + dark) * (2 * (means[PRODUCT] - product) + flat) /
           ((squares + dark) * (variances + flat));
}

bool lam_ssim(lam_comparison comparison, double *ssim, lam_error *err)
{
    compared_area area = inside_border(comparison);
    gaussian_window window = make_window(LAM_MIN(LAM_MIN(area.width, area.height), WINDOW));
    size_t columns = area.width - window.size + 1, rows = area.height - window.size + 1;
    /* For each column, the last rows that were blurred across. */
    double(*recent)[WINDOW][MOMENTS] = lam_alloc(columns, sizeof *recent, err);
    if (!recent)
        return false;
    double total = 0;
    for (size_t y = 0; y < area.height; y++)
        for (size_t x = 0; x < columns; x++) {
            blur_across(&area, &window, y, x, recent[x][y % WINDOW]);
            if (y + 1 < window.size)
                continue;
            double means[MOMENTS] = {0};
            for (uint32_t tap = 0; tap < window.size; tap++)
                for (int i = 0; i < MOMENTS; i++)
                    means[i] += window.weights[tap] * recent[x][(y - tap) % WINDOW][i];
            total += similarity(means);
        }
    free(recent);
    *ssim = total / (double)(columns * rows);
    return true;
}
