#include "data/io/pipes.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"

enum { PIECE_SIZE = 1 << 16 };

/* -1 for any other path. */
static int inherited_descriptor(const char *path)
{
    static const char folder[] = "/dev/fd/";
    if (strcmp(path, "-") == 0 || strcmp(path, "/dev/stdin") == 0)
        return STDIN_FILENO;
    if (strncmp(path, folder, strlen(folder)) != 0)
        return -1;
    char *end = NULL;
    const long number = strtol(path + strlen(folder), &end, 10);
    return *end == '\0' && end[-1] != '/' && number >= 0 && number <= INT_MAX ? (int)number : -1;
}

bool lam_is_piped_path(const char *path)
{
    return inherited_descriptor(path) >= 0;
}

const char *lam_path_title(const char *path)
{
    return strcmp(path, "-") == 0 ? "<stdin>" : path;
}

static bool fail_reading(const char *path, lam_error *err)
{
    return lam_fail_in(err, LAM_E_INPUT, lam_path_title(path),
                       "cannot read the pipe: %s; check the command that feeds it",
                       strerror(errno));
}

static bool fail_keeping(const char *path, const char *folder, lam_error *err)
{
    return lam_fail_in(err, LAM_E_OUTPUT, lam_path_title(path),
                       "cannot keep a copy of the pipe in %s: %s; name a folder with room for it "
                       "in TMPDIR",
                       folder, strerror(errno));
}

static bool copy_all(const char *path, int source, FILE *copy, const char *folder, lam_error *err)
{
    char piece[PIECE_SIZE];
    for (;;) {
        const ssize_t got = read(source, piece, sizeof piece);
        if (got == 0)
            return fflush(copy) == 0 || fail_keeping(path, folder, err);
        if (got > 0 && fwrite(piece, (size_t)got, 1, copy) != 1)
            return fail_keeping(path, folder, err);
        if (got < 0 && errno == EAGAIN)
            poll(&(struct pollfd){.fd = source, .events = POLLIN}, 1, -1);
        else if (got < 0 && errno != EINTR)
            return fail_reading(path, err);
    }
}

static bool replace_with_copy(const char *path, int source, lam_error *err)
{
    const char *folder = getenv("TMPDIR");
    folder = folder && *folder ? folder : "/tmp";
    char *name = lam_format(err, "%s/lamina-XXXXXX", folder);
    if (!name)
        return false;
    const int descriptor = mkostemp(name, O_CLOEXEC);
    FILE *copy = descriptor >= 0 && unlink(name) == 0 ? fdopen(descriptor, "wb") : NULL;
    const bool ok = (copy || fail_keeping(path, folder, err)) &&
                    copy_all(path, source, copy, folder, err) &&
                    ((lseek(descriptor, 0, SEEK_SET) == 0 && dup2(descriptor, source) >= 0) ||
                     fail_keeping(path, folder, err));
    if (copy)
        (void)fclose(copy);
    else if (descriptor >= 0)
        close(descriptor);
    free(name);
    return ok;
}

/* Opening it anew gives each reader a position of its own. */
static int reopen(int source)
{
    char name[32];
    (void)snprintf(name, sizeof name, "/proc/self/fd/%d", source);
    return open(name, O_RDONLY | O_CLOEXEC);
}

bool lam_pipe_open(const char *path, int *descriptor, lam_error *err)
{
    const int source = inherited_descriptor(path);
    struct stat status;
    if (fstat(source, &status) != 0)
        return fail_reading(path, err);
    /* A script may have read the top of its standard input itself. */
    const bool is_whole_file =
        S_ISREG(status.st_mode) && (strcmp(path, "-") != 0 || lseek(source, 0, SEEK_CUR) == 0);
    if (is_whole_file && status.st_size > 0 && (*descriptor = reopen(source)) >= 0)
        return true;
    if (!S_ISCHR(status.st_mode) && (!replace_with_copy(path, source, err) ||
                                     (fstat(source, &status) != 0 && !fail_reading(path, err))))
        return false;
    if (!S_ISREG(status.st_mode) || status.st_size == 0)
        return lam_fail_in(err, LAM_E_INPUT, lam_path_title(path),
                           "no data was piped in; check the command before the |. A run that "
                           "read a pipe needs the same data again to resume");
    return (*descriptor = reopen(source)) >= 0 || fail_reading(path, err);
}
