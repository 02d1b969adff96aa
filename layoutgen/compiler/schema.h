/* A compiled schema, in three levels that passes.h builds in turn:
 *
 *   lg_struct, lg_field    what the user wrote
 *   lg_record, lg_member   a struct placed under one layout: the device's offsets
 *   lg_mirror, lg_slot     a record as a host language declares it, with its padding spelt out
 *
 * Outputs and reports only print what is here. */
#ifndef LG_COMPILER_SCHEMA_H
#define LG_COMPILER_SCHEMA_H

#include "compiler/layouts.h"
#include "compiler/types.h"
#include "support/table.h"
#include "support/yaml_tree.h"

enum { LG_MAX_NESTING = 32, LG_MAX_NAME = 128, LG_MAX_ERRORS = 20, LG_MAX_FILES = 256 };
enum { LG_REFERENCE_ALIGNMENT = 16 };     /* of addresses, unless a block says otherwise */
#define LG_SIZE_LIMIT (UINT64_C(1) << 31) /* SPIR-V compilers hold offsets in an int */

typedef enum lg_access { LG_READ_WRITE, LG_READ_ONLY, LG_WRITE_ONLY } lg_access;

/* Memory qualifiers. Those after these five come with GL_KHR_memory_scope_semantics. */
enum { LG_COHERENT = 1, LG_VOLATILE = 2, LG_RESTRICT = 4, LG_NO_WRITES = 8, LG_NO_READS = 16 };

/* The spellings in a schema, in the order of each enum or of the bits, and ending in NULL. */
extern const char *const lg_kind_names[], *const lg_access_names[], *const lg_qualifier_names[];

/* Positions in the schema's lists. */
typedef struct lg_counts {
    size_t constants, enums, structs, blocks, records, mirrors;
} lg_counts;

/* The passes run on one file after another, so what a file declares lies together in each list, and
 * is the same whoever includes it. */
typedef struct lg_file {
    lg_yaml yaml;
    const char *name, *doc;
    const char *stem; /* the prefix, then the name in capitals: it starts constants and guards */
    lg_counts first, end;
    size_t length; /* of its text */
    uint32_t hash;
    bool is_open; /* its includes are being read */
} lg_file;

typedef struct lg_definition {
    const char *name;
    const char *symbol; /* in the outputs */
    int64_t value;
    const lg_yaml_node *key; /* NULL if predefined */
    bool is_broken;          /* its error has been reported */
} lg_definition;

struct lg_enum {
    const char *name, *symbol, *doc;
    const lg_yaml_node *key;
    bool is_flags;
    lg_definition *values;
    size_t value_count;
};

typedef struct lg_dimension {
    uint64_t length;               /* 0 for a runtime array */
    const char *expression;        /* as written */
    const lg_definition *constant; /* if the expression is just one */
} lg_dimension;

typedef struct lg_field {
    const char *name, *doc;
    const char *type_name;       /* without brackets */
    struct lg_struct *structure; /* NULL if the type is `basic` */
    lg_basic basic;
    const lg_enum *enumeration; /* that names the values of a uint */
    const lg_block *referent;   /* that a uint64_t points to */
    lg_dimension *dimensions;   /* outermost first */
    uint32_t rank;
    bool row_major;
    uint32_t qualifiers;
    uint64_t offset; /* only with `offset_node` */
    const lg_yaml_node *key, *type_node, *offset_node, *qualifiers_node;
} lg_field;

typedef enum lg_matrix_order { LG_NO_MATRICES, LG_COLUMN_MAJOR, LG_ROW_MAJOR } lg_matrix_order;

typedef struct lg_struct {
    const char *name, *symbol, *doc;
    lg_field *fields;
    size_t field_count;
    const lg_yaml_node *key;
    const lg_file *file;

    enum { LG_UNVISITED, LG_VISITING, LG_RESOLVED } state;
    bool is_broken;
    lg_matrix_order order;
    uint32_t nesting, rank, path_length; /* the most on any way down to a scalar */
    uint32_t scalars;                    /* a bit for each lg_scalar inside, at any depth */

    struct lg_record *records[LG_LAYOUT_COUNT][2]; /* by layout, then by row_major */
} lg_struct;

typedef struct lg_member {
    const lg_field *field;
    struct lg_record *record; /* NULL for a basic type */
    bool row_major;           /* its matrices are, by its own word or its owner's */
    uint64_t offset, alignment;
    uint64_t size;          /* a runtime array has none */
    uint64_t element_size;  /* of the type without brackets */
    uint64_t stride;        /* of the innermost array */
    uint64_t matrix_stride; /* between columns, or rows if row-major */
} lg_member;

typedef struct lg_record {
    const lg_struct *structure;
    const lg_block *block; /* NULL for a struct */
    lg_layout layout;
    bool row_major;
    lg_member *members; /* one for each field */
    uint64_t alignment;
    uint64_t size;    /* see lg_record_size() */
    uint64_t padding; /* the bytes of `size` that hold no number, at any depth */

    bool is_borrowed; /* only files that include the struct's own use it so */

    const char *symbol;           /* with suffixes where one struct has several records */
    struct lg_mirror *mirrors[2]; /* padded, then tight */
} lg_record;

/* An array element that is shorter than its stride. */
typedef struct lg_wrapper {
    const char *symbol;
    lg_basic basic;
    uint64_t size, stride;
} lg_wrapper;

typedef struct lg_slot {
    const char *name;
    uint64_t offset, size;
    const lg_member *member; /* NULL for padding */
    const struct lg_mirror *mirror;
    const lg_wrapper *wrapper;
    bool type_is_hidden; /* by a field of the same struct that has the type's name */

    /* The host's array axes after the field's own: a matrix's vectors, then their components. */
    uint32_t inner_rank;
    uint64_t inner_shape[2];
} lg_slot;

typedef struct lg_mirror {
    const char *symbol;
    const lg_record *record;
    size_t index;     /* in the schema's list */
    bool is_borrowed; /* as for a record: several files may declare it */
    uint64_t packing; /* nonzero for a tight mirror, which has no tail padding: its alignment */
    lg_slot *slots;
    size_t slot_count;
    uint64_t size;
} lg_mirror;

struct lg_block {
    lg_struct body;
    lg_block_kind kind;
    lg_layout layout;
    uint32_t qualifiers; /* with its access */
    uint32_t set, binding;
    const char *set_symbol, *binding_symbol; /* NULL if there is none, or the name is taken */
    uint64_t address_alignment;              /* of a reference */
    const char *instance, *instance_symbol;
    const lg_yaml_node *instance_node;
    bool has_count; /* an array of instances */
    lg_dimension count;
    lg_record *record;
};

/* An array of pointers that grows in an arena. */
#define LG_LIST(type)                                                                              \
    struct {                                                                                       \
        type **items;                                                                              \
        size_t count;                                                                              \
    }

/* Appends to an LG_LIST, in the owner's arena. If memory runs out, the arena remembers. */
#define LG_PUSH(owner, list, item)                                                                 \
    do {                                                                                           \
        void *grown =                                                                              \
            lg_arena_grow(&(owner)->arena, (void *)(list).items, (list).count, sizeof(void *));    \
        if (grown) {                                                                               \
            (list).items = grown;                                                                  \
            (list).items[(list).count++] = (item);                                                 \
        }                                                                                          \
    } while (0)

typedef struct lg_error {
    uint64_t order; /* by file, line and column */
    const char *text;
} lg_error;

struct lg_schema {
    lg_arena arena;
    const lg_file *root;
    const char *prefix;

    LG_LIST(lg_file) opened; /* as they were met */
    LG_LIST(lg_file) files;  /* each after those that it includes */
    LG_LIST(lg_definition) constants;
    LG_LIST(lg_enum) enums;
    LG_LIST(lg_struct) declared; /* as in the file */
    LG_LIST(lg_struct) structs;  /* each after those that it uses, like the lists below */
    LG_LIST(lg_block) blocks;
    LG_LIST(lg_record) records;
    LG_LIST(lg_wrapper) wrappers;
    LG_LIST(lg_mirror) mirrors;
    size_t blocks_of_kind[LG_REFERENCE + 1];
    lg_table constants_by_name, enums_by_name, structs_by_name, blocks_by_name;
    lg_table symbols; /* every global name of the outputs */

    lg_error errors[LG_MAX_ERRORS];
    size_t error_count; /* may pass LG_MAX_ERRORS */
};

static inline uint64_t lg_round_up(uint64_t value, uint64_t alignment)
{
    return alignment > 1 ? (value + alignment - 1) / alignment * alignment : value;
}

static inline bool lg_is_runtime_array(const lg_field *field)
{
    return field->rank && field->dimensions[0].length == 0;
}

static inline bool lg_is_matrix(const lg_field *field)
{
    return !field->structure && field->basic.columns > 1;
}

/* The size of a record whose last member ends at `end`. A block never rounds up. */
static inline uint64_t lg_record_size(const lg_record *record, uint64_t end)
{
    const bool rounds_up = !record->block && lg_layouts[record->layout].pads_ends;
    return rounds_up ? lg_round_up(end, record->alignment) : end;
}

/* Whether the block has a set and a binding. */
static inline bool lg_is_bound(lg_block_kind kind)
{
    return kind == LG_BUFFER || kind == LG_UNIFORM;
}

/* Whether the block may be written, and may end in a runtime array. */
static inline bool lg_is_storage(lg_block_kind kind)
{
    return kind == LG_BUFFER || kind == LG_REFERENCE;
}

/* The first offset from `end` on at which the record's layout lets the member start. */
uint64_t lg_next_offset(const lg_record *record, const lg_member *member, uint64_t end);

/* The place of a node of any of the schema's files. */
lg_place lg_place_of(const lg_schema *schema, const lg_yaml_node *node, uint32_t shift);

/* The type's name in the outputs, without brackets. */
const char *lg_type_symbol(const lg_field *field);

/* The last member if it is a runtime array, or NULL. */
const lg_member *lg_runtime_member(const lg_record *record);

/* Bytes between the elements of the member's array at `depth`, 0 being the outermost. */
uint64_t lg_member_stride(const lg_member *member, uint32_t depth);

/* A bit for each lg_scalar that the schema uses. */
uint32_t lg_schema_scalars(const lg_schema *schema);

/* Those of the block and of its fields. */
uint32_t lg_all_qualifiers(const lg_block *block);

/* The size of the widest scalar inside. */
uint64_t lg_widest_scalar(const lg_struct *structure);

/* Appends the type with its lengths as numbers: "vec4[10][]". */
void lg_spell_type(lg_text *out, const lg_field *field);

#endif
