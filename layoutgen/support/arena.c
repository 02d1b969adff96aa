#include "support/arena.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { CHUNK_BYTES = 32 * 1024, FIRST_CAPACITY = 4 };

/* Stands in for max_align_t, which not every C library has. */
typedef union aligned_unit {
    long double real;
    uint64_t integer;
    void *pointer;
} aligned_unit;

typedef struct lg_arena_chunk {
    struct lg_arena_chunk *older;
    size_t used, capacity; /* in units */
    aligned_unit units[];
} lg_arena_chunk;

static lg_arena_chunk *add_chunk(lg_arena *arena, size_t units)
{
    const size_t usual = CHUNK_BYTES / sizeof(aligned_unit);
    const bool is_large = units > usual / 4;
    const size_t capacity = is_large ? units : usual;
    lg_arena_chunk *chunk = calloc(1, sizeof *chunk + capacity * sizeof(aligned_unit));
    if (!chunk)
        return NULL;
    /* A large item goes behind the newest chunk, whose free room stays in use. */
    lg_arena_chunk **link = is_large && arena->newest ? &arena->newest->older : &arena->newest;
    chunk->capacity = capacity;
    chunk->older = *link;
    *link = chunk;
    return chunk;
}

void *lg_arena_alloc(lg_arena *arena, size_t count, size_t size)
{
    if (size && count > SIZE_MAX / 2 / size) {
        arena->failed = true;
        return NULL;
    }
    const size_t units = (count * size + sizeof(aligned_unit) - 1) / sizeof(aligned_unit);
    lg_arena_chunk *chunk = arena->newest;
    if (!chunk || chunk->capacity - chunk->used < units)
        chunk = add_chunk(arena, units);
    if (!chunk) {
        arena->failed = true;
        return NULL;
    }
    chunk->used += units;
    return chunk->units + chunk->used - units;
}

void *lg_arena_grow(lg_arena *arena, void *items, size_t count, size_t size)
{
    /* Capacities are powers of two, so the count alone tells when an array is full. */
    if (!items)
        return lg_arena_alloc(arena, FIRST_CAPACITY, size);
    if (count < FIRST_CAPACITY || (count & (count - 1)) != 0)
        return items;
    void *moved = lg_arena_alloc(arena, 2 * count, size);
    return moved ? memcpy(moved, items, count * size) : NULL;
}

char *lg_arena_copy(lg_arena *arena, const char *bytes, size_t length)
{
    char *copy = lg_arena_alloc(arena, length + 1, 1);
    return copy && length ? memcpy(copy, bytes, length) : copy;
}

char *lg_arena_take(lg_arena *arena, lg_text *text)
{
    arena->failed |= text->failed;
    char *copy = text->failed ? NULL : lg_arena_copy(arena, text->data, text->length);
    lg_text_release(text);
    return copy;
}

char *lg_arena_format(lg_arena *arena, const char *format, ...)
{
    lg_text text = {0};
    va_list arguments;
    va_start(arguments, format);
    lg_text_vadd(&text, format, arguments);
    va_end(arguments);
    return lg_arena_take(arena, &text);
}

void lg_arena_release(lg_arena *arena)
{
    for (lg_arena_chunk *chunk = arena->newest, *older = NULL; chunk; chunk = older) {
        older = chunk->older;
        free(chunk);
    }
    *arena = (lg_arena){0};
}
