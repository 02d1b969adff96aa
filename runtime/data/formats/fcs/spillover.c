#include "data/formats/fcs/spillover.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "base/number.h"
#include "data/formats/cell.h"

enum { MAX_DETECTORS = 512 };

#define MIN_PIVOT 1e-12

static void swap_rows(double *matrix, size_t count, size_t a, size_t b)
{
    for (size_t i = 0; i < count; i++) {
        double value = matrix[a * count + i];
        matrix[a * count + i] = matrix[b * count + i];
        matrix[b * count + i] = value;
    }
}

/* Gauss-Jordan with partial pivoting. It destroys `matrix`; `inverse` starts zeroed. */
static bool invert(double *matrix, double *inverse, size_t count)
{
    for (size_t i = 0; i < count; i++)
        inverse[i * count + i] = 1;
    for (size_t step = 0; step < count; step++) {
        size_t best = step;
        for (size_t row = step + 1; row < count; row++)
            if (fabs(matrix[row * count + step]) > fabs(matrix[best * count + step]))
                best = row;
        swap_rows(matrix, count, step, best);
        swap_rows(inverse, count, step, best);
        double pivot = matrix[step * count + step];
        if (!(fabs(pivot) > MIN_PIVOT))
            return false;
        for (size_t i = 0; i < count; i++) {
            matrix[step * count + i] /= pivot;
            inverse[step * count + i] /= pivot;
        }
        for (size_t row = 0; row < count; row++) {
            double factor = row == step ? 0 : matrix[row * count + step];
            for (size_t i = 0; factor != 0 && i < count; i++) {
                matrix[row * count + i] -= factor * matrix[step * count + i];
                inverse[row * count + i] -= factor * inverse[step * count + i];
            }
        }
    }
    return true;
}

static const char *take_item(char **rest)
{
    char *item = *rest ? strsep(rest, ",") : NULL;
    if (!item)
        return "";
    for (size_t length = strlen(item); length > 0 && item[length - 1] == ' '; length--)
        item[length - 1] = '\0';
    return item + strspn(item, " ");
}

/* Returns what is wrong, or NULL. Some writers give a detector's number and not its name. */
static const char *read_matrix(lam_compensation *compensation, char *rest,
                               const lam_columns *columns, double *spillover)
{
    size_t count = compensation->count;
    for (size_t i = 0; i < count; i++) {
        const char *name = take_item(&rest);
        uint64_t number = 0;
        uint32_t column = lam_columns_find(columns, name);
        if (column == LAM_NOT_FOUND && lam_cell_read_count(name, &number) &&
            number <= columns->count)
            column = (uint32_t)number - 1;
        if (column == LAM_NOT_FOUND)
            return "names a detector that the file does not have";
        compensation->columns[i] = column;
    }
    for (size_t i = 0; i < count * count; i++) {
        const char *text = take_item(&rest);
        char *end = NULL;
        spillover[i] = lam_number_parse(text, &end);
        if (end == text || *end || !isfinite(spillover[i]))
            return "lacks some of its numbers";
    }
    return invert(spillover, compensation->matrix, count) ? NULL : "has no inverse";
}

static bool fail_matrix(const char *path, const char *problem, lam_error *err)
{
    return lam_fail_in(err, LAM_E_INPUT, path,
                       "the spillover matrix %s; export the file again, or set data.compensate to "
                       "false",
                       problem);
}

bool lam_compensation_read(lam_compensation *compensation, char *keyword,
                           const lam_columns *columns, const char *path, lam_error *err)
{
    uint64_t count = 0;
    if (!lam_cell_read_count(take_item(&keyword), &count) ||
        count > LAM_MIN(columns->count, MAX_DETECTORS))
        return fail_matrix(path, "does not start with a possible number of detectors", err);
    compensation->count = (uint32_t)count;
    compensation->columns = lam_alloc(count, sizeof *compensation->columns, err);
    compensation->matrix = lam_alloc(count * count, sizeof *compensation->matrix, err);
    compensation->sums = lam_alloc(count, sizeof *compensation->sums, err);
    double *spillover = lam_alloc(count * count, sizeof *spillover, err);
    bool ok = compensation->columns && compensation->matrix && compensation->sums && spillover;
    const char *problem = ok ? read_matrix(compensation, keyword, columns, spillover) : NULL;
    free(spillover);
    return problem ? fail_matrix(path, problem, err) : ok;
}

void lam_compensation_free(lam_compensation *compensation)
{
    free(compensation->columns);
    free(compensation->matrix);
    free(compensation->sums);
    *compensation = (lam_compensation){0};
}

void lam_compensation_apply(const lam_compensation *compensation, float *row)
{
    size_t count = compensation->count;
    double *sums = compensation->sums;
    for (size_t dye = 0; dye < count; dye++)
        sums[dye] = 0;
    for (size_t detector = 0; detector < count; detector++) {
        double measured = row[compensation->columns[detector]];
        const double *shares = compensation->matrix + detector * count;
#pragma omp simd
        for (size_t dye = 0; dye < count; dye++)
            sums[dye] += measured * shares[dye];
    }
    for (size_t dye = 0; dye < count; dye++)
        row[compensation->columns[dye]] = (float)sums[dye];
}
