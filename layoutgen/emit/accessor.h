/* The parts of a function that gets or sets a field which is stored in another type. WGSL and HLSL
 * spell them alike. */
#ifndef LG_EMIT_ACCESSOR_H
#define LG_EMIT_ACCESSOR_H

#include "emit/lowering.h"

typedef struct lg_accessor {
    const lg_lowered *owner;
    const lg_piece *piece;
    const lg_slot *slot;
    const char *holder; /* goes before a field's name, as "this." does */
    const char *place;  /* the piece as an expression */
    lg_basic type;      /* of the value: narrow numbers in words are widened */

    const char *indices[LG_MAX_RANK]; /* a parameter for each array of the field */
    const char *value;                /* the setter's last parameter */

    /* For an array in words, a variable `at` is to be set to `start`, if there is one. If the words
     * are split, a variable `place` is to hold them all, so there can be no setter. */
    const char *at, *start;
    bool counts_bytes, copies_words;
} lg_accessor;

/* `variable` is the piece itself, if it is a whole buffer; else NULL. */
lg_accessor lg_accessor_for(lg_output *output, const lg_lowered *owner, const lg_piece *piece,
                            const lg_slot *slot, const char *holder, const char *variable);

/* "48 * i + 16 * j" in units of `unit` bytes; empty if the field is no array. */
const char *lg_index_sum(lg_output *output, const lg_accessor *a, uint64_t unit);

/* A reshaped matrix as an expression. */
const char *lg_stored_matrix(lg_output *output, const lg_accessor *a);

/* Where one number lies, as expressions. */
typedef struct lg_bits {
    const char *word, *next_word;
    const char *shift; /* NULL for none */
} lg_bits;

/* In bytes from the start of the value. */
uint64_t lg_component_offset(const lg_member *member, uint32_t column, uint32_t row);
lg_bits lg_find_bits(lg_output *output, const lg_accessor *a, uint32_t column, uint32_t row);

/* One number of the setter's value, which is indexed by row first in HLSL. */
const char *lg_value_component(lg_output *output, const lg_accessor *a, uint32_t column,
                               uint32_t row, bool rows_first);

#endif
