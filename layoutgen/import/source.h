/* Compiling GLSL of any stage, whole or as bare declarations, for Vulkan or OpenGL. */
#ifndef LG_IMPORT_SOURCE_H
#define LG_IMPORT_SOURCE_H

#include <shaderc/shaderc.h>

#include "import/shader.h"

typedef enum source_dialect {
    SOURCE_VULKAN,
    SOURCE_VULKAN_UNBOUND, /* bindings and locations are left to the compiler */
    SOURCE_OPENGL,
    SOURCE_DIALECT_COUNT
} source_dialect;

typedef struct source {
    const shader_desc *desc;
    shaderc_compiler_t compiler;
    lg_text text; /* with the #version and main() that it may have lacked */
    shaderc_shader_kind stage;
    source_dialect dialect;
    bool as_desktop; /* whatever its #version says */
    bool ignores_readonly;
} source;

/* Finds a stage and a dialect in which `text` compiles, and reflects it into `module`. */
bool source_open(source *glsl, shader *module, const shader_desc *desc, const char *text);
void source_close(source *glsl);

/* Compiles the source's present text. The result is NULL if memory ran out. */
shaderc_compilation_result_t source_compile(const source *glsl);

/* Adds what only the source says of the module's blocks. */
void source_read_declarations(shader *module);

/* SPIR-V stores a bool as a uint. This asks the compiler which of the module's uints are bools. */
void source_find_bools(source *glsl, shader *module);

#endif
