/* What the fuzz targets of the data readers share. */
#ifndef TESTS_SUPPORT_FUZZ_TABLE_H
#define TESTS_SUPPORT_FUZZ_TABLE_H

#include <stddef.h>
#include <stdint.h>

#include "lamina.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* The path of a file in memory that holds these bytes until the next call. */
const char *fuzz_file(const uint8_t *data, size_t size);

/* Loads the bytes as a file of `format`, with one of `key_choices`, which end in NULL. If that
 * works, they must give the same table as new data by the stored recipe. */
void fuzz_table(const char *format, const char *const *key_choices, const uint8_t *data,
                size_t size);
/* The same for a frame. Gives the error, whose code is LAM_OK if there was none. */
lam_error fuzz_frame(const lam_frame *frame, const char *keys);

#endif
