/* This release, and callers that were compiled against another. */
#include <string.h>

#include "base/memory.h"
#include "model/run.h"

const char *lam_version(void)
{
    return LAMINA_VERSION;
}

/* A later member could otherwise lie in the tail padding, which an older caller need not zero. */
_Static_assert(sizeof(lam_options) == offsetof(lam_options, row_names) + sizeof(void *) &&
                   sizeof(lam_files) == offsetof(lam_files, sparse_rows) + sizeof(void *),
               "a struct that may grow must end without padding");

bool lam_read_sized(const void *given, void *own, size_t size, lam_error *err)
{
    memset(own, 0, size);
    if (!given)
        return true;
    const size_t given_size = *(const size_t *)given;
    if (given_size < sizeof given_size)
        return lam_fail(err, LAM_E_INPUT, "a struct's `size` is not set; set it to its sizeof");
    for (size_t i = size; i < given_size; i++)
        if (((const unsigned char *)given)[i])
            return lam_fail(err, LAM_E_INPUT,
                            "an option is set that Lamina " LAMINA_VERSION
                            " does not have; upgrade the library");
    memcpy(own, given, LAM_MIN(size, given_size));
    return true;
}
