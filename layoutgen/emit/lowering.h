/* Structs for WGSL, HLSL and Slang, which place fields by rules of their own.
 *
 * A field keeps its type where every compiler of the language would give it the schema's bytes.
 * Otherwise it is stored in a plainer type, and accessors convert. In a uniform buffer these
 * languages also start arrays, their elements and structs on *rows* of 16 bytes. */
#ifndef LG_EMIT_LOWERING_H
#define LG_EMIT_LOWERING_H

#include "emit/room.h"
#include "emit/sections.h"

enum { LG_WORD_BYTES = 4 };

typedef struct lg_shading_rules {
    const char *language;
    uint32_t scalars;       /* a bit for each lg_scalar that a buffer can hold */
    bool pads_vec3;         /* to four components, in every array and matrix */
    bool is_hlsl;           /* has row_major; matrices and push constants keep to rows */
    bool has_scalar_layout; /* for storage buffers */
} lg_shading_rules;

typedef enum lg_form {
    LG_NATIVE,
    LG_WRAPPED,  /* an array of wrappers */
    LG_RESHAPED, /* a matrix that is stored turned, or with its padding as components */
    LG_IN_WORDS  /* of 32 bits, which neighbouring fields may share */
} lg_form;

/* A field as it is declared. */
typedef struct lg_piece {
    lg_form form;
    const char *name;
    const lg_slot *first, *last; /* the members in it, and any padding between them */
    uint64_t offset, size, alignment;
    lg_basic basic; /* as lg_stored_basic(); for words, one or a row of them */
    bool is_open;   /* it ends in the runtime array */
    bool is_split;  /* each word is a field */
} lg_piece;

typedef struct lg_lowered {
    const lg_mirror *mirror;
    lg_piece *pieces;
    size_t count;
    uint64_t alignment;
    bool suits_rows;
} lg_lowered;

/* Lowers every mirror, and refuses what cannot be. False if it did, or if memory ran out. */
bool lg_lower(lg_output *output, const lg_shading_rules *rules);
const lg_lowered *lg_lowered_of(const lg_output *output, const lg_mirror *mirror);

bool lg_needs_wrapper(const lg_shading_rules *rules, const lg_wrapper *wrapper);

/* The field for one word of a split piece. */
const char *lg_word_name(lg_output *output, const lg_lowered *owner, const lg_piece *piece,
                         uint64_t word);

/* "16  mat3 by rows", for each member of the piece. */
void lg_write_piece_note(lg_text *out, const lg_piece *piece);

#endif
