#include "support/fuzz_table.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const keys[] = {"", "normalize: unit, rows_per_file: 2", "transpose: true",
                                       NULL};
    fuzz_table("npz", keys, data, size);
    return 0;
}
