/* Standard input, and the other pipes that a process inherits. */
#ifndef LAM_DATA_IO_PIPES_H
#define LAM_DATA_IO_PIPES_H

#include "base/error.h"

/* Whether the path is "-", /dev/stdin, or a /dev/fd/N such as a shell makes of <(COMMAND). */
bool lam_is_piped_path(const char *path);

/* Opens such a path as a regular file, at its start. A pipe can be read only once, so the first
 * call copies it into a nameless temporary file, which takes over its descriptor. */
bool lam_pipe_open(const char *path, int *descriptor, lam_error *err);

/* What messages call the file: `path` itself, unless that is "-". */
const char *lam_path_title(const char *path);

#endif
