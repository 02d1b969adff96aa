/* The output languages. A new one is a line here and a file that defines its lg_write_NAME(). The
 * flag of `generate`, its help, the manual page and the CMake keyword all follow. */
#ifndef LG_EMIT_LANGUAGES_H
#define LG_EMIT_LANGUAGES_H

#include "compiler/schema.h"

#define LG_EACH_LANGUAGE(LANGUAGE)                                                                 \
    LANGUAGE(c, "a C11 and C++17 header")                                                          \
    LANGUAGE(glsl, "GLSL to include after #version 450")                                           \
    LANGUAGE(hlsl, "HLSL to include, for Direct3D 12 or Vulkan")                                   \
    LANGUAGE(slang, "Slang to include")                                                            \
    LANGUAGE(wgsl, "WGSL to put before a shader")                                                  \
    LANGUAGE(metal, "a header for Metal shaders")                                                  \
    LANGUAGE(cuda, "a CUDA header")                                                                \
    LANGUAGE(rust, "a Rust module")                                                                \
    LANGUAGE(numpy, "a Python module of NumPy dtypes")                                             \
    LANGUAGE(typescript, "a TypeScript module of views on an ArrayBuffer")

/* One output while it is being written. */
typedef struct lg_output {
    const lg_schema *schema;
    uint64_t options;
    lg_text text;
    lg_text errors; /* of lg_refuse() */
    size_t error_count;
    lg_table refused;
    lg_arena arena;
    lg_table taken; /* names that were made up, and fields as STRUCT.FIELD */

    /* The language's own. */
    bool (*is_reserved)(const char *name, bool is_field);
    const void *dialect;
    void *state;
} lg_output;

typedef void lg_writer(lg_output *output);

#define LG_DECLARE_WRITER(name, description) lg_writer lg_write_##name;
LG_EACH_LANGUAGE(LG_DECLARE_WRITER)

typedef struct lg_language {
    const char *name, *description;
    lg_writer *write;
} lg_language;

#define LG_NUMBER_LANGUAGE(name, description) LG_LANGUAGE_##name,
enum { LG_EACH_LANGUAGE(LG_NUMBER_LANGUAGE) LG_LANGUAGE_COUNT };

extern const lg_language lg_languages[LG_LANGUAGE_COUNT];

#endif
