/* The layouts, as one table of the ways in which they differ. place.c applies it. */
#ifndef LG_COMPILER_LAYOUTS_H
#define LG_COMPILER_LAYOUTS_H

#include <stdbool.h>

enum { LG_ROW_BYTES = 16 }; /* a vec4, and a register of a constant buffer */

typedef enum lg_layout {
    LG_STD430,
    LG_STD140,
    LG_SCALAR_LAYOUT,
    LG_CBUFFER,    /* Direct3D's constant buffers */
    LG_RELAXED430, /* what HLSL compilers give Vulkan by default */
    LG_RELAXED140,
    LG_LAYOUT_COUNT
} lg_layout;

typedef struct lg_layout_rules {
    bool aligns_vectors; /* to their size, and three components like four; else like one */
    bool packs_rows;     /* but a lone vector starts wherever it crosses no row's end */
    bool starts_rows;    /* arrays, their elements, matrices and structs are aligned to a row */
    bool pads_ends;      /* no field starts in the padding that ends one of those */
    bool is_in_glsl;
} lg_layout_rules;

extern const lg_layout_rules lg_layouts[LG_LAYOUT_COUNT];
extern const char *const lg_layout_names[]; /* ends in NULL */

#endif
