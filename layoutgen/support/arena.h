/* Many small allocations that end together. */
#ifndef LG_SUPPORT_ARENA_H
#define LG_SUPPORT_ARENA_H

#include <stdbool.h>
#include <stddef.h>

#include "support/text.h"

/* Starts as {0}. */
typedef struct lg_arena {
    struct lg_arena_chunk *newest;
    bool failed; /* memory ran out at some point */
} lg_arena;

/* Zeroed room for `count` items, which may be 0. NULL if memory ran out. */
void *lg_arena_alloc(lg_arena *arena, size_t count, size_t size);

/* Room for one more item after the `count` that earlier calls made room for, starting from NULL.
 * Returns the array, which may have moved, or NULL if memory ran out. */
void *lg_arena_grow(lg_arena *arena, void *items, size_t count, size_t size);

/* Strings that end in NUL, or NULL if memory ran out. */
char *lg_arena_copy(lg_arena *arena, const char *bytes, size_t length);
char *lg_arena_take(lg_arena *arena, lg_text *text); /* which it releases */
char *lg_arena_format(lg_arena *arena, const char *format, ...) LG_PRINTF(2, 3);

/* Frees everything and leaves the arena empty. */
void lg_arena_release(lg_arena *arena);

#endif
