#include "support/fuzz_table.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const keys[] = {"", "categories: auto, only_measurements: true", NULL};
    fuzz_table("arff", keys, data, size);
    return 0;
}
