/* The blocks of a shader, as its SPIR-V describes them. shaderc and SPIRV-Cross do the parsing. */
#ifndef LG_IMPORT_SHADER_H
#define LG_IMPORT_SHADER_H

#include "compiler/schema.h"

typedef struct shader_member {
    const char *name, *owner_name;
    bool is_nameless;                /* stripped or never in the source, so `name` is made up */
    struct shader_struct *structure; /* NULL if the type is `basic` */
    lg_basic basic;
    struct shader_block *referent; /* of a pointer, whose `basic` is a uint64_t */
    uint32_t rank;
    uint64_t lengths[LG_MAX_RANK]; /* outermost first; 0 for a runtime array */
    uint64_t offset, outer_stride, matrix_stride;
    bool row_major;      /* of a matrix, or of one inside the struct */
    uint32_t qualifiers; /* beyond those of its block */
    bool is_specialized; /* a length is a specialization constant's default */
    bool is_computed;    /* its outermost length is an expression over those */
} shader_member;

/* SPIR-V repeats a struct for each layout, under one name. */
typedef struct shader_struct {
    const char *name;
    shader_member *members; /* by offset */
    size_t count;
    uint32_t nesting;
    const struct shader_struct *twin; /* if set, the copy in which the bools are marked */
    unsigned orders;                  /* hlsl.c's */
    bool is_renamed, is_padded;
    bool has_copies; /* under its name */
} shader_struct;

typedef struct shader_block {
    shader_struct *body;
    const char *name, *instance; /* `instance` may be NULL */
    lg_block_kind kind;
    uint32_t set, binding;
    bool is_binding_made_up; /* the source gives none */
    bool has_count;
    uint64_t count; /* 0 for a runtime array of instances */
    uint32_t qualifiers;
    bool has_layout; /* only source tells it */
    lg_layout layout;
    uint64_t address_alignment; /* of a reference; 0 if unknown */
    bool is_untyped;            /* surely a ByteAddressBuffer */
} shader_block;

/* Whether the block is what a compiler has put around an array, as for a structured buffer. */
static inline bool shader_is_bare_array(const shader_block *block)
{
    const shader_member *first = block->body->members;
    return block->body->count == 1 && first->is_nameless && first->rank && !first->lengths[0];
}

typedef struct shader_desc {
    const char *path;
    const char *stage; /* NULL: by extension, or the first that compiles */
    const char *const *macros, *const *include_folders;
    size_t macro_count, include_folder_count;
    bool wants_bools; /* at the price of a second compile */
} shader_desc;

typedef struct shader {
    lg_arena arena;
    const char *path;
    const char *preprocessed;     /* NULL for SPIR-V */
    LG_LIST(shader_block) blocks; /* by set and binding, then push constants, then references */
    bool is_hlsl, is_slang;       /* Slang counts as HLSL too */
    lg_text messages;             /* errors and warnings, a line each */
    size_t located_count;         /* of those that show a declaration */
} shader;

/* Reads GLSL or SPIR-V into a zeroed `result`, which needs shader_release() either way. */
bool shader_load(shader *result, const shader_desc *desc);
void shader_release(shader *module);

const char *shader_without_bom(const char *text);

/* A struct or block, and optionally one of its members. */
typedef struct shader_name {
    const char *owner, *member;
} shader_name;

/* Each adds a message, and is false. The first shows the declaration, where there is source. */
bool shader_report_at(shader *module, shader_name name, const char *severity, const char *format,
                      ...) LG_PRINTF(4, 5);
#define shader_report(module, ...) shader_report_at(module, (shader_name){0}, __VA_ARGS__)

/* Fills in the blocks from a SPIR-V module, which is not kept. */
bool shader_reflect(shader *module, const void *bytes, size_t size);

/* Gives a member, once its inner structs have had their turn, the type that it has in HLSL. */
void shader_restore_member(const shader *module, shader_member *member);

/* If some struct has matrices of both orders, which no schema can, describes those of all structs
 * by columns. The bytes stay. */
void shader_unmix_matrices(shader *module);

void shader_rename(shader *module);

/* Fills the holes of the structs inside `owner` with members named _pad0, _pad1 and so on. */
void shader_pad_structs_in(shader *module, const shader_struct *owner);

/* Appends the type with its lengths: "vec4[10][]". A pointer is a uint64_t, or its referent. */
void shader_spell_type(lg_text *out, const shader_member *member, bool names_referent);

/* Starts with its first four members, and ends with shader_comparison_release(). */
typedef struct shader_comparison {
    lg_text *out;
    const char *line_start;
    const shader *module;
    bool follows_pointers;
    size_t differences;
    lg_table reached; /* the schema's blocks, by the names of their counterparts in the shader */

    lg_text path;
    lg_arena arena;
    lg_table pairs;
    LG_LIST(struct shader_pair) pending;
} shader_comparison;

/* Appends a line for each difference between two blocks' fields. */
void shader_compare(shader_comparison *c, const lg_block *block, const shader_block *found);
void shader_comparison_release(shader_comparison *c);

/* Compares all blocks, and appends the verdict. False if they differ, or none is the schema's. */
bool shader_check(lg_text *out, shader *module, const lg_schema *schema);

/* Appends a schema with the shader's offsets, or fails and says what no schema can express. */
bool shader_write_schema(lg_text *out, shader *module);

#endif
