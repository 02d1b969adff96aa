/* Structs for C and the languages that lay them out as it does: C++, CUDA and Metal. */
#ifndef LG_EMIT_C_FAMILY_H
#define LG_EMIT_C_FAMILY_H

#include "emit/room.h"
#include "emit/sections.h"

/* A language's own type for a vector or a matrix. The name is NULL if it has none that fits. */
typedef struct lg_native {
    const char *name;
    uint64_t size;
} lg_native;

typedef struct lg_c_dialect {
    const char *guard;
    const char *wrapper_prefix; /* in place of "lg_", where wrappers hold native types */
    const char *offset_of;
    bool is_cpp;
    bool is_on_device; /* so it has no flexible arrays, no pragmas and no initializers to protect */
    const char *(*scalar)(lg_scalar scalar);

    /* Each of these may be NULL. */
    lg_native (*native)(lg_output *output, lg_basic basic, lg_room room);
    const char *(*pointer)(lg_output *output, const lg_block *referent);
    void (*after_member)(lg_output *output, const lg_mirror *mirror, const lg_slot *slot);
} lg_c_dialect;

/* Everything after the banner and the #include lines. */
void lg_write_c_family(lg_output *output, const lg_c_dialect *dialect);

/* The type that stands for a whole value of the slot, if the dialect has one. */
lg_native lg_native_of(lg_output *output, const lg_mirror *mirror, const lg_slot *slot);

#endif
