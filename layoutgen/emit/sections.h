/* The order of an output: a section for each file of the schema, the included ones first. */
#ifndef LG_EMIT_SECTIONS_H
#define LG_EMIT_SECTIONS_H

#include "emit/emit.h"

/* How a language declares each thing. What is NULL is left out. */
typedef struct lg_declarations {
    const lg_comment_style *comment;
    const char *guard;   /* ends the names of include guards; NULL without a preprocessor */
    bool omits_bindings; /* the constants for each block's set and binding */
    void (*constant)(lg_output *output, const char *symbol, int64_t value);
    /* A value of `enumeration`, or a set or a binding if that is NULL. */
    void (*uint_constant)(lg_output *output, const char *symbol, uint32_t value,
                          const lg_enum *enumeration);
    void (*enum_type)(lg_output *output, const lg_enum *enumeration);
    void (*reference_ahead)(lg_output *output, const lg_block *block);
    void (*structure)(lg_output *output, const lg_struct *structure);
    void (*mirror)(lg_output *output, const lg_mirror *mirror);
    /* After the sections: a shader may declare only one, so of several it selects one. */
    void (*push_constants)(lg_output *output, const lg_block *block);
} lg_declarations;

void lg_write_sections(lg_output *output, const lg_declarations *declarations);

/* Constants as the preprocessors of C and its kin take them. */
void lg_define_uint(lg_output *output, const char *symbol, uint32_t value,
                    const lg_enum *enumeration);

#endif
