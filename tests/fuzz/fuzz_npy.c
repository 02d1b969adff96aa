#include "support/fuzz_table.h"

#include <stdlib.h>

#include "data/formats/arrays/npy.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const keys[] = {"", "normalize: minmax", "label: 1, rows_per_file: 2", NULL};
    fuzz_table("npy", keys, data, size);
    lam_array array;
    lam_error err;
    if (lam_npy_read(fuzz_file(data, size), &array, &err))
        free(array.values);
    return 0;
}
