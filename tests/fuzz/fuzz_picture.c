#include "support/fuzz_table.h"

#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "data/formats/element.h"

/* Or no change to a PNG file would get past libpng. */
static void mend_checksums(uint8_t *bytes, size_t size)
{
    enum { FIRST_CHUNK = 8, WORD = 4 }; /* a chunk is its length, name, body and checksum */
    for (size_t at = FIRST_CHUNK; at + WORD <= size;) {
        const size_t name = at + WORD,
                     end = name + WORD + lam_unsigned_read(bytes + at, WORD, true);
        if (end + WORD > size)
            return;
        const uint32_t sum = __builtin_bswap32((uint32_t)crc32_z(0, bytes + name, end - name));
        memcpy(bytes + end, &sum, WORD);
        at = end + WORD;
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const keys[] = {"", "tile: 4", NULL};
    uint8_t *bytes = malloc(size + 1);
    if (!bytes)
        abort();
    mend_checksums(memcpy(bytes, data, size), size);
    fuzz_table("picture", keys, bytes, size);
    free(bytes);
    return 0;
}
