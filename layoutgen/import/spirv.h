/* What SPIRV-Cross's C interface does not tell, read from the instructions themselves. */
#ifndef LG_IMPORT_SPIRV_H
#define LG_IMPORT_SPIRV_H

#include <spirv_cross_c.h>

#include "import/shader.h"

typedef struct spirv {
    SpvId *words; /* for SPIRV-Cross */
    size_t count;
    struct spirv_id {
        const char *name; /* empty if it has none */
        SpvId element;    /* of an array */
        SpvId pointee;    /* of a pointer to a buffer's address */
    } * ids;
    SpvId id_count;
} spirv;

/* Also notes the module's source language. The result lives in the module's arena. */
bool spirv_read(spirv *result, shader *module, const void *bytes, size_t size);

/* All zero for an id that is out of range. */
struct spirv_id spirv_find(const spirv *code, SpvId id);

#endif
