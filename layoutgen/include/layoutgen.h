/* layoutgen: compiles a YAML description of GPU buffers into offsets and declarations.
 *
 * The library has no global state and never prints or exits. Text that it returns is the caller's
 * to release with lg_text_free(); every other pointer lives as long as its schema.
 *
 * Later releases stay compatible. lg_schema_desc and lg_emit_desc may gain members: set `size` to
 * their sizeof, and zero what you do not use. The other structs are fixed, and enums may gain
 * values. */
#ifndef LAYOUTGEN_H
#define LAYOUTGEN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define LG_VERSION "0.2.0" /* Lamina's too; the build and the packages read it from here */

#if !defined(LG_BUILDING_SHARED)
#define LG_API
#elif defined(_WIN32)
#define LG_API __declspec(dllexport)
#else
#define LG_API __attribute__((visibility("default")))
#endif

typedef struct lg_schema lg_schema;
typedef struct lg_block lg_block;
typedef struct lg_enum lg_enum;

typedef struct lg_constant {
    const char *name;
    int64_t value;
} lg_constant;

typedef struct lg_schema_desc {
    size_t size;
    const char *path; /* read unless `text` is given; names the schema and its errors */
    const char *text; /* optional, `length` bytes, not kept */
    size_t length;
    const lg_constant *overrides; /* each must name a constant of the schema, like -D */
    size_t override_count;
    const lg_constant *predefined; /* constants that the schema may use without declaring them */
    size_t predefined_count;
    bool assign_bindings; /* numbers the blocks from `first_binding`, whatever the schema says */
    uint32_t first_binding;
    const char *prefix;    /* goes before every struct, block and constant name in the outputs */
    bool prefix_instances; /* and before instance names, for two copies in one shader */
    const char *const *only_blocks;     /* optional, ends in NULL: all other blocks are left out */
    const char *const *include_folders; /* searched after the including file's own folder */
    size_t include_folder_count;
    /* Optional: gives the text of an included file in place of the disk, or NULL if there is none.
     * The text is copied at once. With no path and no folder, the disk is never read. */
    const char *(*read_include)(const char *path, void *user);
    void *user;
} lg_schema_desc;

/* Returns NULL on failure and sets *errors to the diagnostics, or to NULL if memory ran out.
 * `errors` may be NULL, here and below. */
LG_API lg_schema *lg_schema_compile(const lg_schema_desc *desc, char **errors);
LG_API void lg_schema_destroy(lg_schema **schema);
LG_API void lg_text_free(char *text);

/* Evaluates a length such as "UNITS * FEATURES" over the schema's constants. */
LG_API bool lg_schema_evaluate(const lg_schema *schema, const char *expression, int64_t *value,
                               char **errors);

/* The constants in force, by their own names. Past the last, the name is NULL. */
LG_API lg_constant lg_constant_at(const lg_schema *schema, size_t index);

/* The paths of the included files, each after those that it includes, and last the schema's own.
 * Past that, NULL. */
LG_API const char *lg_file_at(const lg_schema *schema, size_t index);

/* Enums. Past the last enum comes NULL, and past the last value a NULL name. */

LG_API const lg_enum *lg_enum_at(const lg_schema *schema, size_t index);
LG_API const lg_enum *lg_enum_find(const lg_schema *schema, const char *name); /* NULL if absent */
LG_API const char *lg_enum_name(const lg_enum *enumeration);
LG_API bool lg_enum_is_flags(const lg_enum *enumeration);
LG_API lg_constant lg_enum_value_at(const lg_enum *enumeration, size_t index);

/* Blocks. Names here never carry the prefix. */

LG_API size_t lg_block_count(const lg_schema *schema);
LG_API const lg_block *lg_block_at(const lg_schema *schema, size_t index);
LG_API const lg_block *lg_block_find(const lg_schema *schema,
                                     const char *name); /* NULL if absent */
LG_API const char *lg_block_name(const lg_block *block);
LG_API const char *lg_block_instance(const lg_block *block); /* NULL if it has none */

typedef enum lg_block_kind { LG_BUFFER, LG_UNIFORM, LG_PUSH_CONSTANT, LG_REFERENCE } lg_block_kind;
LG_API lg_block_kind lg_block_kind_of(const lg_block *block);

LG_API bool lg_block_is_array(const lg_block *block); /* of instances */
LG_API uint32_t lg_block_set(const lg_block *block);
LG_API uint32_t lg_block_binding(const lg_block *block);

/* Bytes between the elements of the block's runtime array, or 0 if the block is fixed. */
LG_API uint64_t lg_block_runtime_stride(const lg_block *block);

/* Bytes of the block with `elements` in its runtime array; a fixed block ignores `elements`. */
LG_API uint64_t lg_block_size(const lg_block *block, uint64_t elements);

/* Views: where the numbers of one field lie. */

typedef enum lg_scalar {
    LG_BOOL, /* 32 bits */
    LG_INT8,
    LG_UINT8,
    LG_INT16,
    LG_UINT16,
    LG_INT32,
    LG_UINT32,
    LG_INT64,
    LG_UINT64,
    LG_FLOAT16,
    LG_FLOAT32,
    LG_FLOAT64
} lg_scalar;

enum { LG_MAX_RANK = 32, LG_MAX_PATH = 256 };

/* A strided array of scalars. Every array on the way to the field is an axis, outermost first, then
 * a matrix's columns, then a vector's components: in `Neuron neurons[8]`, a field `vec4 weights[3]`
 * has the path "neurons.weights" and the shape (8, 3, 4). */
typedef struct lg_view {
    char path[LG_MAX_PATH];
    const char *doc; /* NULL if the field has none */
    lg_scalar scalar;
    uint64_t offset; /* of the first scalar, in bytes from the start of the block */
    uint32_t rank;
    uint32_t array_rank;          /* how many of the axes are arrays */
    uint64_t shape[LG_MAX_RANK];  /* 0 for a runtime array */
    uint64_t stride[LG_MAX_RANK]; /* in bytes */
} lg_view;

/* Calls `visit` for each field that is not a struct, in order, until it returns false. */
LG_API bool lg_block_visit(const lg_block *block, bool (*visit)(const lg_view *view, void *user),
                           void *user);

/* Finds "neurons.weights"; an index, as in "neurons[2].weights", drops its axis. */
LG_API bool lg_block_view(const lg_block *block, const char *path, lg_view *view);

/* The enum of the field at `path`, and the block that it points to. NULL if it has none. A view
 * shows such fields as LG_UINT32 and LG_UINT64. */
LG_API const lg_enum *lg_field_enum(const lg_block *block, const char *path);
LG_API const lg_block *lg_field_referent(const lg_block *block, const char *path);

LG_API size_t lg_scalar_size(lg_scalar scalar);
LG_API double lg_scalar_load(lg_scalar scalar, const void *bytes);

/* Outputs. Each returns NULL if memory ran out. */

typedef enum lg_emit_option {
    LG_GLM = 1,           /* "c" becomes C++ with GLM's vectors and matrices */
    LG_GLAM = 2,          /* "rust" has glam's, and bytemuck's traits */
    LG_BYTEMUCK = 4,      /* "rust" has the traits alone */
    LG_NAMED_PADDING = 8, /* "c" has members _pad0, _pad1 and so on, which initializers must fill */
} lg_emit_option;

typedef struct lg_emit_desc {
    size_t size;
    /* "c", "glsl", "hlsl", "slang", "wgsl", "metal", "cuda", "rust", "numpy" or "typescript" */
    const char *language;
    uint64_t options; /* a sum of lg_emit_option */
} lg_emit_desc;

/* Also NULL if the language is unknown or cannot declare some field, which *errors then names. */
LG_API char *lg_emit_with(const lg_schema *schema, const lg_emit_desc *desc, char **errors);
LG_API char *lg_emit(const lg_schema *schema, const char *language);

/* The schema as YAML that compiles alone to the same layout, with what it includes and with
 * the constants, bindings and prefix that are in force. */
LG_API char *lg_emit_schema(const lg_schema *schema);

typedef struct lg_binding {
    const lg_block *block;
    uint32_t binding; /* in set 0; ignored for push constants */
    bool readonly;
} lg_binding;

/* GLSL for one shader: the schema's constants and types, and only the blocks listed. */
LG_API char *lg_emit_glsl_bindings(const lg_schema *schema, const lg_binding *bindings,
                                   size_t count);

#ifdef __cplusplus
}
#endif

#endif
