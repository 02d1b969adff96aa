/* What HLSL and Slang share. Their structs spell out all padding, so that Direct3D's packing and
 * Vulkan's give the same offsets, with no compiler flag. */
#ifndef LG_EMIT_HLSL_FAMILY_H
#define LG_EMIT_HLSL_FAMILY_H

#include "emit/accessor.h"

typedef struct lg_hlsl_dialect {
    lg_shading_rules rules;
    const char *guard;
    const char *mutating; /* goes before a method that sets a field */
    bool has_pointers, has_sizeof;
    uint64_t largest_element; /* of a structured buffer, in bytes */
} lg_hlsl_dialect;

/* All but the 8-bit integers, which Direct3D lacks. */
#define LG_HLSL_SCALARS (~(1U << LG_INT8 | 1U << LG_UINT8))

bool lg_is_reserved_in_hlsl(const char *name, bool is_field);

/* Everything after the banner. */
void lg_write_hlsl_family(lg_output *output, const lg_hlsl_dialect *dialect);

/* hlsl_accessors.c */

/* Rows come first: GLSL's mat2x3 is a float3x2. */
const char *lg_hlsl_type(lg_output *output, lg_basic basic);

void lg_write_hlsl_methods(lg_output *output, const lg_lowered *lowered);

/* A block's resource, for the functions that reach its fields. */
typedef struct lg_hlsl_buffer {
    const lg_lowered *lowered;
    const char *name;
    const char *parameter; /* declares `name`, if the block has several instances; else empty */
    bool is_untyped;       /* a ByteAddressBuffer; else its elements are the block's only piece */
} lg_hlsl_buffer;

void lg_write_hlsl_functions(lg_output *output, const lg_hlsl_buffer *buffer);

/* A function that gives an element's offset in bytes. Returns a call of it. */
const char *lg_write_hlsl_offset(lg_output *output, const lg_accessor *a);

#endif
