#include <stdlib.h>
#include <string.h>

#include "data/formats/fcs/spillover.h"
#include "support/fuzz_table.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    lam_error err;
    lam_spillover spillover = {0};
    char *text = strndup((const char *)data, size);
    if (text)
        (void)lam_spillover_from_table(&spillover, text, "spill.csv", &err);
    lam_spillover_free(&spillover);
    free(text);
    return 0;
}
