/* Large blocks that are about to be filled. */
#ifndef LAM_BASE_PAGES_H
#define LAM_BASE_PAGES_H

#include <stddef.h>

/* Like malloc(), but asks for huge pages: faulting in small ones takes longer than decoding does.
 */
void *lam_pages_alloc(size_t size);

/* Faults the block in on all cores, which a reader on one core would take longer to do. */
void lam_pages_touch(void *block, size_t size);

/* Lets go of the pages that hold some bytes of a mapped file. They are read again if need be. */
void lam_pages_drop(const void *bytes, size_t size);
/* munmap(), with the pages let go on all cores: one core takes longer over them than an epoch. */
void lam_pages_unmap(void *mapping, size_t size);

#endif
