/* From a spillover matrix to its inverse, on the channels of one file. */
#include "data/formats/fcs/spillover.h"

#include <ctype.h>
#include <math.h>
#include <string.h>
#include <strings.h>

#include "base/memory.h"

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

static bool is_mark(char character)
{
    return character != '\0' && strchr(" -._/:()<>", character);
}

/* Programs rename what they compensate: Comp-NAME, FJComp-NAME or <NAME>. Returns the NAME, whose
 * last > is only a mark, or else all of it. */
static const char *without_compensation(const char *name)
{
    if (name[0] == '<' && name[strlen(name) - 1] == '>')
        return name + 1;
    const char *rest = name + (strncasecmp(name, "FJ", 2) == 0 ? 2 : 0);
    return strncasecmp(rest, "Comp", 4) == 0 && is_mark(rest[4]) ? rest + 5 : name;
}

/* R turns marks into dots, and puts an X before a name that starts with a digit. */
static bool differ_only_in_marks(const char *one, const char *other)
{
    one += one[0] == 'X' && isdigit((unsigned char)one[1]);
    other += other[0] == 'X' && isdigit((unsigned char)other[1]);
    for (;; one++, other++) {
        while (is_mark(*one))
            one++;
        while (is_mark(*other))
            other++;
        if (!*one || tolower((unsigned char)*one) != tolower((unsigned char)*other))
            return *one == *other;
    }
}

/* The one channel whose name is like this, and is that of a raw or of a compensated one. */
static uint32_t find_alike(const lam_strings *detectors, const char *name, bool is_compensated)
{
    uint32_t found = LAM_NOT_FOUND, count = 0;
    for (uint32_t column = 0; column < detectors->count; column++) {
        const char *own = lam_strings_at(detectors, column), *bare = without_compensation(own);
        if ((bare != own) == is_compensated &&
            differ_only_in_marks(bare, without_compensation(name))) {
            found = column;
            count++;
        }
    }
    return count == 1 ? found : LAM_NOT_FOUND;
}

/* Some writers give a detector's number and not its name. */
static uint32_t find_detector(const lam_columns *columns, const char *name)
{
    uint64_t number = 0;
    uint32_t column = lam_columns_find(columns, name);
    if (column == LAM_NOT_FOUND && lam_cell_read_count(name, &number) && number <= columns->count)
        column = (uint32_t)number - 1;
    if (column == LAM_NOT_FOUND)
        column = find_alike(&columns->detectors.words, name, false);
    return column != LAM_NOT_FOUND ? column : find_alike(&columns->detectors.words, name, true);
}

/* NULL if none of the matrix's channels is. */
static const char *find_compensated(const lam_compensation *compensation,
                                    const lam_columns *columns)
{
    for (uint32_t i = 0; i < compensation->count; i++) {
        const uint32_t column = compensation->columns[i];
        const char *name =
            column == LAM_NOT_FOUND ? "" : lam_strings_at(&columns->detectors.words, column);
        if (without_compensation(name) != name)
            return name;
    }
    return NULL;
}

static bool check_detectors(const lam_compensation *compensation, const lam_spillover *spillover,
                            const char *path, lam_error *err)
{
    for (uint32_t i = 0; i < compensation->count; i++) {
        const char *problem =
            compensation->columns[i] == LAM_NOT_FOUND ? "is not one of the file's channels" : NULL;
        for (uint32_t earlier = 0; !problem && earlier < i; earlier++)
            if (compensation->columns[earlier] == compensation->columns[i])
                problem = "comes twice";
        if (problem)
            return lam_fail_in(err, LAM_E_INPUT, path,
                               "the detector '%.200s' of the spillover matrix %s; set "
                               "data.compensate to a CSV file of the right matrix, or to false",
                               lam_strings_at(&spillover->detectors, i), problem);
    }
    return true;
}

bool lam_compensation_create(lam_compensation *compensation, lam_spillover *spillover,
                             const lam_reader *reader, lam_error *err)
{
    if (!spillover->shares) {
        lam_notify(reader->desc.listener, LAM_NOTE,
                   "%s: the file has no spillover matrix, so it is not compensated", reader->path);
        return true;
    }
    const size_t count = spillover->detectors.count;
    compensation->count = (uint32_t)count;
    compensation->columns = lam_alloc(count, sizeof *compensation->columns, err);
    compensation->matrix = lam_alloc(count * count, sizeof *compensation->matrix, err);
    compensation->sums = lam_alloc(count, sizeof *compensation->sums, err);
    if (!compensation->columns || !compensation->matrix || !compensation->sums)
        return false;
    for (size_t i = 0; i < count; i++)
        compensation->columns[i] =
            find_detector(&reader->columns, lam_strings_at(&spillover->detectors, i));
    const char *compensated = find_compensated(compensation, &reader->columns);
    if (compensated) {
        lam_notify(reader->desc.listener, LAM_NOTE,
                   "%s: the name '%.200s' shows that the file is compensated already, so it is "
                   "read as stored",
                   reader->path, compensated);
        lam_compensation_free(compensation);
        return true;
    }
    return check_detectors(compensation, spillover, reader->path, err) &&
           (invert(spillover->shares, compensation->matrix, count) ||
            lam_fail_in(err, LAM_E_INPUT, reader->path,
                        "the spillover matrix has no inverse; set data.compensate to a CSV file of "
                        "the right matrix, or to false"));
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
