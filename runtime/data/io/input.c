#include "data/io/input.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include "base/memory.h"
#include "data/io/pipes.h"

enum { WINDOW_SIZE = 1 << 17, MAX_DEFLATE_RATIO = 1032 };
/* A small file must not take hours and all the memory. Real data shrinks far less than this. */
enum { MAX_UNPACKED_RATIO = 300, FREELY_UNPACKED_MIB = 1024, UNCHECKED_MIB = 16 };

static bool fail_reading(const lam_input *input, lam_error *err)
{
    return lam_fail_in(err, LAM_E_INPUT, input->path, "cannot read the file: %s; check the path",
                       strerror(errno));
}

static bool is_past_ratio(const lam_input *input, uint64_t position)
{
    return position / MAX_UNPACKED_RATIO > (uint64_t)gzoffset(input->gzip);
}

/* Unpacking alone is quick, so a file that looks wrong is unpacked ahead before more is parsed. */
static bool check_unpacked_size(lam_input *input, lam_error *err)
{
    if (input->position < LAM_MAX(input->checked_end, UNCHECKED_MIB * LAM_MIB) ||
        !is_past_ratio(input, input->position))
        return true;
    input->checked_end = LAM_MAX(2 * input->position, FREELY_UNPACKED_MIB * LAM_MIB);
    return gzseek(input->gzip, (z_off_t)input->checked_end, SEEK_SET) < 0 ||
           gzgetc(input->gzip) < 0 || !is_past_ratio(input, input->checked_end) ||
           lam_fail_in(err, LAM_E_LIMIT, input->path,
                       "this file unpacks to over %d MiB and over %d times its size, which is past "
                       "the limit; if that is right, unpack it with gunzip first",
                       FREELY_UNPACKED_MIB, MAX_UNPACKED_RATIO);
}

static bool fill_window_from_gzip(lam_input *input, lam_error *err)
{
    int got = -1;
    if (gzseek(input->gzip, (z_off_t)input->position, SEEK_SET) >= 0)
        got = gzread(input->gzip, input->window, WINDOW_SIZE);
    int status = Z_OK;
    gzerror(input->gzip, &status);
    if (status == Z_BUF_ERROR)
        return lam_input_fail_truncated(input, err);
    if (status == Z_MEM_ERROR)
        return lam_fail_memory(err);
    if (got < 0)
        return lam_fail_in(err, LAM_E_INPUT, input->path,
                           "the gzip data is damaged; copy or download the file again");
    input->window_size = (size_t)got;
    return check_unpacked_size(input, err);
}

static bool fill_window(lam_input *input, size_t wanted, lam_error *err)
{
    /* After a jump the next read is likely another, so reading ahead would be wasted. */
    bool is_jump = input->position != input->window_start + input->window_size;
    input->window_start = input->position;
    input->window_size = 0;
    if (input->gzip)
        return fill_window_from_gzip(input, err);
    if (input->text) {
        const uint64_t start = LAM_MIN(input->position, input->max_bytes);
        input->window_size = LAM_MIN(input->max_bytes - start, WINDOW_SIZE);
        memcpy(input->window, input->text + start, input->window_size);
        return true;
    }
    size_t size = is_jump ? LAM_MIN(wanted, WINDOW_SIZE) : WINDOW_SIZE;
    ssize_t got = pread(input->descriptor, input->window, size, (off_t)input->position);
    if (got < 0)
        return fail_reading(input, err);
    input->window_size = (size_t)got;
    return true;
}

static bool open_file(lam_input *input, const char *path, lam_error *err)
{
    struct stat status;
    if (!lam_is_piped_path(path))
        input->descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    else if (!lam_pipe_open(path, &input->descriptor, err))
        return false;
    if (input->descriptor < 0 || fstat(input->descriptor, &status) != 0)
        return fail_reading(input, err);
    if (!S_ISREG(status.st_mode))
        return lam_fail_in(err, LAM_E_INPUT, input->path,
                           "this is a folder, named pipe or device; give a regular file, or "
                           "send the data to standard input and give - as its name");
    input->max_bytes = (uint64_t)status.st_size;

    char magic[2] = {0};
    if (pread(input->descriptor, magic, sizeof magic, 0) == sizeof magic &&
        memcmp(magic, "\x1f\x8b", sizeof magic) == 0) {
        input->max_bytes *= MAX_DEFLATE_RATIO;
        input->gzip = gzdopen(input->descriptor, "rb");
        if (!input->gzip)
            return lam_fail_memory(err);
        gzbuffer(input->gzip, WINDOW_SIZE / 2);
    }
    return true;
}

static bool start(const char *path, const char *text, lam_input **out, lam_error *err)
{
    lam_input *input = lam_alloc(1, sizeof *input, err);
    if (!input)
        return false;
    input->path = lam_path_title(path);
    input->descriptor = -1;
    input->text = text;
    input->max_bytes = text ? strlen(text) : 0;
    input->window = lam_alloc(WINDOW_SIZE, 1, err);
    if (!input->window || (!text && !open_file(input, path, err)) ||
        !lam_input_read_some(input, input->head, LAM_HEAD_SIZE, &input->head_size, err)) {
        lam_input_close(&input);
        return false;
    }
    input->position = 0;
    *out = input;
    return true;
}

bool lam_input_open(const char *path, lam_input **input, lam_error *err)
{
    return start(path, NULL, input, err);
}

bool lam_input_of_text(const char *path, const char *text, lam_input **input, lam_error *err)
{
    return start(path, text, input, err);
}

void lam_input_close(lam_input **input)
{
    if (!*input)
        return;
    if ((*input)->gzip)
        gzclose((*input)->gzip);
    else if ((*input)->descriptor >= 0)
        close((*input)->descriptor);
    free((*input)->window);
    free(*input);
    *input = NULL;
}

bool lam_input_starts_with(const lam_input *input, const char *magic)
{
    return strncmp(input->head, magic, strlen(magic)) == 0;
}

static size_t bytes_in_window(const lam_input *input)
{
    uint64_t end = input->window_start + input->window_size;
    return input->position >= input->window_start && input->position < end ? end - input->position
                                                                           : 0;
}

bool lam_input_read_some(lam_input *input, void *bytes, size_t size, size_t *got, lam_error *err)
{
    for (*got = 0; *got < size;) {
        if (bytes_in_window(input) == 0 && !fill_window(input, size - *got, err))
            return false;
        size_t piece = LAM_MIN(bytes_in_window(input), size - *got);
        if (piece == 0)
            break;
        memcpy((uint8_t *)bytes + *got, input->window + (input->position - input->window_start),
               piece);
        input->position += piece;
        *got += piece;
    }
    return true;
}

bool lam_input_read(lam_input *input, void *bytes, size_t size, lam_error *err)
{
    size_t got = 0;
    return lam_input_read_some(input, bytes, size, &got, err) &&
           (got == size || lam_input_fail_truncated(input, err));
}

bool lam_input_read_block(lam_input *input, uint64_t size, char **bytes, size_t *got,
                          lam_error *err)
{
    size_t capacity = 0;
    size_t piece = 0;
    *bytes = NULL;
    *got = 0;
    do {
        size_t wanted = LAM_MIN(size - *got, WINDOW_SIZE);
        if (!lam_reserve(bytes, &capacity, *got + wanted + 1, 1, err) ||
            !lam_input_read_some(input, *bytes + *got, wanted, &piece, err)) {
            free(*bytes);
            *bytes = NULL;
            return false;
        }
        *got += piece;
    } while (piece > 0);
    (*bytes)[*got] = '\0';
    return true;
}

bool lam_input_expect(const lam_input *input, uint64_t count, uint64_t size, lam_error *err)
{
    uint64_t left = input->max_bytes - LAM_MIN(input->position, input->max_bytes);
    if (size == 0 || count <= left / size)
        return true;
    return lam_fail_in(err, LAM_E_INPUT, input->path,
                       "the file is truncated or its header is damaged: the header promises %.0f "
                       "bytes of data, but %s%" PRIu64 " follow; copy or download the file again",
                       (double)count * (double)size, input->gzip ? "at most " : "", left);
}

bool lam_input_fail_truncated(const lam_input *input, lam_error *err)
{
    return lam_fail_in(err, LAM_E_INPUT, input->path,
                       "the file is truncated; copy or download it again");
}

bool lam_input_finish(lam_input *input, uint64_t *surplus, lam_error *err)
{
    uint64_t start = input->position;
    if (input->gzip) {
        do {
            input->position += bytes_in_window(input);
            if (!fill_window(input, WINDOW_SIZE, err))
                return false;
        } while (input->window_size > 0);
    } else {
        input->position = LAM_MAX(start, input->max_bytes);
    }
    *surplus = input->position - start;
    return true;
}
