/* Householder reflections make the matrix tridiagonal, and implicit QL steps make that diagonal. */
#include "layers/som/eigen.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "base/threads.h"

/* Rotations are gathered, and applied to a strip of columns while that is in the cache. */
enum { MAX_STEPS = 64, STRIP = 32, GATHERED_STEPS = 64 };

typedef struct rotation {
    double cosine, sine;
    size_t row; /* it mixes this one and the next */
} rotation;

typedef struct solver {
    size_t size;
    double *matrix;
    double *diagonal, *couplings; /* couplings[i] joins i and i + 1 */
    double *image;                /* of a reflection's normal */
    double *vectors;              /* size x size */
    rotation *rotations;
    size_t rotation_count;
} solver;

static double dot(const double *first, const double *second, size_t count)
{
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (size_t i = 0; i < count; i++)
        sum += first[i] * second[i];
    return sum;
}

/* Turns a vector into the n for which I - n n' reflects it onto the first axis, and returns where
 * it lands there. */
static double make_normal(double *vector, size_t count)
{
    double square = dot(vector, vector, count);
    if (square < DBL_MIN / DBL_EPSILON) {
        memset(vector, 0, count * sizeof *vector);
        return 0;
    }
    double landing = -copysign(sqrt(square), vector[0]);
    double gain = 1 / sqrt(square - landing * vector[0]);
    vector[0] -= landing;
    for (size_t i = 0; i < count; i++)
        vector[i] *= gain;
    return landing;
}

/* Clears a row past its coupling, and keeps the reflection's normal in that place. */
static void reduce_row(const solver *work, size_t row)
{
    size_t size = work->size, count = size - row - 1;
    double *normal = work->matrix + row * size + row + 1, *rest = normal + size;
    double *image = work->image;
    work->couplings[row] = make_normal(normal, count);
#pragma omp parallel for num_threads(lam_threads_for((double)(count * count)))
    for (size_t i = 0; i < count; i++)
        image[i] = dot(rest + i * size, normal, count);
    double along = dot(image, normal, count) / 2;
    for (size_t i = 0; i < count; i++)
        image[i] -= along * normal[i];
#pragma omp parallel for num_threads(lam_threads_for((double)(count * count)))
    for (size_t i = 0; i < count; i++) {
#pragma omp simd
        for (size_t j = 0; j < count; j++)
            rest[i * size + j] -= normal[i] * image[j] + image[i] * normal[j];
    }
}

/* Takes each axis of the tridiagonal matrix back through the reflections. */
static void find_axes(const solver *work)
{
    size_t size = work->size;
#pragma omp parallel for schedule(dynamic) num_threads(lam_threads_for(pow((double)size, 3)))
    for (size_t first = 0; first < size; first += STRIP) {
        size_t end = LAM_MIN(first + STRIP, size);
        for (size_t axis = first; axis < end; axis++)
            work->vectors[axis * size + axis] = 1;
        for (size_t start = end - 1; start > 0; start--) {
            const double *normal = work->matrix + (start - 1) * size + start;
            for (size_t axis = LAM_MAX(first, start); axis < end; axis++) {
                double *vector = work->vectors + axis * size + start;
                double along = dot(vector, normal, size - start);
#pragma omp simd
                for (size_t i = 0; i < size - start; i++)
                    vector[i] -= along * normal[i];
            }
        }
    }
}

static void apply_rotations(solver *work)
{
    size_t size = work->size;
#pragma omp parallel for num_threads(lam_threads_for((double)(work->rotation_count * size)))
    for (size_t first = 0; first < size; first += STRIP) {
        size_t count = LAM_MIN(STRIP, size - first);
        /* The matrix is free by now. Rows a whole matrix row apart would evict each other. */
        double *strip = work->matrix + first * size;
        for (size_t row = 0; row < size; row++)
            memcpy(strip + row * count, work->vectors + row * size + first, count * sizeof *strip);
        for (size_t k = 0; k < work->rotation_count; k++) {
            rotation turn = work->rotations[k];
            double *upper = strip + turn.row * count, *lower = upper + count;
#pragma omp simd
            for (size_t i = 0; i < count; i++) {
                double above = upper[i], below = lower[i];
                upper[i] = turn.cosine * above - turn.sine * below;
                lower[i] = turn.sine * above + turn.cosine * below;
            }
        }
        for (size_t row = 0; row < size; row++)
            memcpy(work->vectors + row * size + first, strip + row * count, count * sizeof *strip);
    }
    work->rotation_count = 0;
}

/* One step on the rows `top` to `bottom`, with Wilkinson's shift. The first rotation makes a bulge
 * beside the couplings, and the others chase it upwards and out. */
static void take_step(solver *work, size_t top, size_t bottom)
{
    double *diagonal = work->diagonal, *couplings = work->couplings;
    double ratio = (diagonal[top + 1] - diagonal[top]) / (2 * couplings[top]);
    double shift = diagonal[top] - couplings[top] / (ratio + copysign(hypot(ratio, 1), ratio));
    double kept = diagonal[bottom] - shift, bulge = couplings[bottom - 1];
    for (size_t row = bottom; row-- > top;) {
        double length = hypot(kept, bulge);
        double cosine = length > 0 ? kept / length : 1, sine = length > 0 ? bulge / length : 0;
        if (row + 1 < bottom)
            couplings[row + 1] = length;
        double gap = diagonal[row] - diagonal[row + 1];
        double mixed = sine * gap + 2 * cosine * couplings[row];
        diagonal[row] -= sine * mixed;
        diagonal[row + 1] += sine * mixed;
        kept = couplings[row] = cosine * mixed - couplings[row];
        if (row > top) {
            bulge = sine * couplings[row - 1];
            couplings[row - 1] *= cosine;
        }
        work->rotations[work->rotation_count++] = (rotation){cosine, sine, row};
    }
    if (work->rotation_count > (GATHERED_STEPS - 1) * work->size)
        apply_rotations(work);
}

static bool diagonalize(solver *work, lam_error *err)
{
    double largest = 0;
    for (size_t i = 0; i < work->size; i++)
        largest = fmax(largest, fabs(work->diagonal[i]) + fabs(work->couplings[i]));
    for (size_t top = 0, steps = 0; top < work->size;) {
        size_t bottom = top;
        while (fabs(work->couplings[bottom]) > DBL_EPSILON * largest)
            bottom++;
        if (bottom == top) {
            top++;
            steps = 0;
        } else if (steps++ < MAX_STEPS) {
            take_step(work, top, bottom);
        } else {
            return lam_fail(err, LAM_E_INTERNAL, "an eigenvalue did not settle");
        }
    }
    apply_rotations(work);
    return true;
}

bool lam_eigen_solve(double *matrix, uint32_t size, double *eigenvalues, lam_error *err)
{
    size_t values = (size_t)size * size;
    solver work = {.size = size,
                   .matrix = matrix,
                   .diagonal = eigenvalues,
                   .couplings = lam_alloc(size, sizeof(double), err),
                   .image = lam_alloc(size, sizeof(double), err),
                   .vectors = lam_alloc(values, sizeof(double), err),
                   .rotations = lam_alloc(size, GATHERED_STEPS * sizeof(rotation), err)};
    bool ok = work.couplings && work.image && work.vectors && work.rotations;
    if (ok) {
        for (size_t row = 0; row + 1 < size; row++)
            reduce_row(&work, row);
        for (size_t row = 0; row < size; row++)
            eigenvalues[row] = matrix[row * size + row];
        find_axes(&work);
        ok = diagonalize(&work, err);
        memcpy(matrix, work.vectors, values * sizeof(double));
    }
    free(work.couplings);
    free(work.image);
    free(work.vectors);
    free(work.rotations);
    return ok;
}
