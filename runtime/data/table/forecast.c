#include "data/table/forecast.h"

#include <math.h>
#include <sys/stat.h>

#include "base/memory.h"

enum { USUAL_TEXT_COMPRESSION = 3, MEASURED_FILES = 64 };

static double size_of(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 ? (double)status.st_size : 0;
}

/* Text is taken to go on as it starts. */
static double guess_stored_rows(const lam_reader *reader, double bytes)
{
    const lam_input *input = reader->input;
    if (reader->columns.rows != LAM_UNKNOWN_ROWS)
        return (double)reader->columns.rows;
    double lines = 0;
    for (size_t i = 0; i < input->head_size; i++)
        lines += input->head[i] == '\n';
    /* With no line in the head, a cell has its delimiter and a few digits. */
    const double line_bytes =
        lines > 0 ? (double)input->head_size / lines : 8.0 * reader->columns.count;
    return bytes * (input->gzip ? USUAL_TEXT_COMPRESSION : 1) / fmax(line_bytes, 1);
}

uint64_t lam_forecast_rows(const lam_reader *reader, const lam_strings *files,
                           uint64_t rows_per_file)
{
    if (files->count == 1) {
        struct stat status;
        const double bytes =
            fstat(reader->input->descriptor, &status) == 0 ? (double)status.st_size : 0;
        const double rows = fmin(guess_stored_rows(reader, bytes), (double)rows_per_file);
        return (uint64_t)fmin(round(rows), UINT32_MAX);
    }
    const double first_bytes = fmax(size_of(reader->path), 1);
    const double rows_per_byte = guess_stored_rows(reader, first_bytes) / first_bytes;
    const size_t measured = LAM_MIN(files->count, MEASURED_FILES);
    double rows = 0;
    for (size_t i = 0; i < measured; i++)
        rows += fmin(rows_per_byte * size_of(lam_strings_at(files, i * files->count / measured)),
                     (double)rows_per_file);
    return (uint64_t)fmin(round(rows * (double)files->count / (double)measured), UINT32_MAX);
}
