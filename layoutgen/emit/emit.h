/* What the output languages share. */
#ifndef LG_EMIT_EMIT_H
#define LG_EMIT_EMIT_H

#include "emit/languages.h"

typedef struct lg_comment_style {
    const char *first, *next, *last; /* before the first line, before the others, at the end */
    const char *unsafe_pairs;        /* of characters, which a space is put between */
} lg_comment_style;

extern const lg_comment_style lg_block_comment, lg_line_comment;

/* Writes `doc`, wrapped, as a comment that it cannot leave. NULL writes nothing. */
void lg_write_comment(lg_text *out, const lg_comment_style *style, int indent, const char *doc);

/* The note that opens every output, then the schema's doc. */
void lg_write_banner(lg_text *out, const lg_comment_style *style, const lg_schema *schema);

/* The struct's doc, or for a tight mirror what that is. */
const char *lg_mirror_doc(lg_output *output, const lg_mirror *mirror);

/* "std430 buffer at set 0, binding 3" */
void lg_write_interface(lg_text *out, const lg_block *block);

/* Brackets as C and GLSL write them, around the constant's name if the length is one. */
void lg_write_dimension(lg_text *out, const lg_dimension *dimension);

/* Pads the current line with at least one space, to `column`. */
void lg_write_gap(lg_text *out, size_t column);

/* What a host's type hides of a member: "mat3 by rows", say. */
void lg_write_device_type(lg_text *out, const lg_member *member);

/* Parts of a schema's YAML, which are empty where the values are the defaults. */
void lg_write_qualifiers_key(lg_text *out, const char *before, uint32_t qualifiers);
void lg_write_memory_keys(lg_text *out, uint32_t qualifiers, uint64_t address_alignment);

/* Puts `words` into the text at `position`. */
void lg_insert(lg_text *out, size_t position, const char *words);

/* Reports what the language cannot declare, at `node` if that is not NULL. */
void lg_refuse(lg_output *output, const lg_yaml_node *node, const char *format, ...)
    LG_PRINTF(3, 4);

/* Ends the output, with the results of lg_emit_with(). */
char *lg_finish(lg_output *output, char **errors);

/* These give strings that last as long as the output, and are empty if memory ran out. */

const char *lg_format(lg_output *output, const char *format, ...) LG_PRINTF(2, 3);

/* In decimal, or in hexadecimal if it is one of an enum's flags. */
const char *lg_spell_uint(lg_output *output, uint32_t value, const lg_enum *enumeration);

/* A name of the schema. One that the language reserves gets underscores, until no other field of
 * `owner`, or no other global name, is the same. */
const char *lg_field_name(lg_output *output, const lg_struct *owner, const char *name);
const char *lg_global_name(lg_output *output, const char *name);

/* A name like `wanted` that no field of `owner` has. */
const char *lg_new_field_name(lg_output *output, const lg_struct *owner, const char *wanted);

/* A global name that is like `wanted`, and that nothing else has. */
const char *lg_new_name(lg_output *output, const char *wanted);

/* A name like `wanted` for a parameter, which hides no global name. */
const char *lg_local_name(lg_output *output, const char *wanted);

/* i, j, k, i3 and so on, as local names. */
const char *lg_index_name(lg_output *output, uint32_t axis);

/* The block's variable, in a language that needs one even if the schema gives no instance: it is
 * then named after a lone runtime array, or else after the block. Call it once for a block. */
const char *lg_variable_name(lg_output *output, const lg_block *block);

#endif
