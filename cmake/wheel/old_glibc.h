/* What the code uses of later C libraries than manylinux_2_17's. Every file includes it first. */
#include <stddef.h>

void *reallocarray(void *memory, size_t count, size_t size);
int gettid(void);
