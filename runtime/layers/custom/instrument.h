/* Adds the checks of shaders/custom/debug.glsl to a compiled pass. Working on SPIR-V, it sees every
 * access as the compiler does, whatever macros and functions it went through. */
#ifndef LAM_LAYERS_CUSTOM_INSTRUMENT_H
#define LAM_LAYERS_CUSTOM_INSTRUMENT_H

#include "base/string_list.h"

typedef struct lam_instrumentation {
    const char *layer;      /* goes before the path of a block's field */
    uint32_t first_written; /* the binding of the first block that the pass writes */
    lam_strings *names;     /* gains those of the arrays, which faults refer to */
} lam_instrumentation;

/* A lam_spirv_edit, whose `user` is the above. The code must be as the compiler left it: valid,
 * with names, and not optimized. */
bool lam_instrument(uint32_t **words, size_t *bytes, void *user, lam_error *err);

#endif
