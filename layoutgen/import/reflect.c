/* From SPIRV-Cross's reflection to a shader's blocks. */
#include <stdlib.h>
#include <string.h>

#include "compiler/names.h"
#include "import/spirv.h"

typedef struct reflector {
    shader *module;
    spvc_compiler compiler;
    spirv code;
    shader_struct **structs;  /* by id */
    shader_block **referents; /* by the id of what is pointed to */
    SpvId *pointers;          /* a type that points to each reference, in the order of the blocks */
    size_t pointer_count;
} reflector;

/* Other front ends write names such as "type.Camera". NULL if there is no name. */
static const char *copy_name(const reflector *r, const char *name)
{
    char *copy = name && name[0] ? lg_arena_copy(&r->module->arena, name, strlen(name)) : NULL;
    for (char *at = copy; at && *(at += lg_word_length(at));)
        *at = '_';
    return copy;
}

static shader_name name_of(const shader_member *member)
{
    return (shader_name){member->owner_name, member->name};
}

static bool find_basic(spvc_type type, lg_basic *basic)
{
    static const spvc_basetype base_types[LG_SCALAR_COUNT] = {
        SPVC_BASETYPE_BOOLEAN, SPVC_BASETYPE_INT8,  SPVC_BASETYPE_UINT8,  SPVC_BASETYPE_INT16,
        SPVC_BASETYPE_UINT16,  SPVC_BASETYPE_INT32, SPVC_BASETYPE_UINT32, SPVC_BASETYPE_INT64,
        SPVC_BASETYPE_UINT64,  SPVC_BASETYPE_FP16,  SPVC_BASETYPE_FP32,   SPVC_BASETYPE_FP64};
    for (int i = 0; i < LG_SCALAR_COUNT; i++) {
        *basic =
            (lg_basic){(lg_scalar)i, spvc_type_get_columns(type), spvc_type_get_vector_size(type)};
        if (base_types[i] == spvc_type_get_basetype(type))
            return true;
    }
    return false;
}

/* SPIRV-Cross counts dimensions from the innermost. False for a length that is an expression over
 * specialization constants. */
static bool find_length(const reflector *r, spvc_type type, unsigned dimension, uint64_t *length)
{
    const SpvId value = spvc_type_get_array_dimension(type, dimension);
    *length = value;
    if (spvc_type_array_dimension_is_literal(type, dimension))
        return true;
    spvc_constant constant = spvc_compiler_get_constant_handle(r->compiler, value);
    if (constant)
        *length = spvc_constant_get_scalar_u32(constant, 0, 0);
    return constant != NULL;
}

static bool reflect_array(const reflector *r, spvc_type owner, unsigned index, spvc_type type,
                          shader_member *member)
{
    unsigned stride = 0;
    if (member->rank == 0)
        return true;
    if (member->rank > LG_MAX_RANK || member->rank > spvc_type_get_num_array_dimensions(type) ||
        spvc_compiler_type_struct_member_array_stride(r->compiler, owner, index, &stride) ||
        !stride)
        return shader_report_at(r->module, name_of(member), "error",
                                "the array '%s' has no stride, or too many dimensions",
                                member->name);
    member->outer_stride = stride;
    for (uint32_t i = 0; i < member->rank; i++) {
        const unsigned dimension = spvc_type_get_num_array_dimensions(type) - 1 - i;
        size_t size = 0;
        member->is_specialized |= !spvc_type_array_dimension_is_literal(type, dimension);
        if (find_length(r, type, dimension, &member->lengths[i]))
            continue;
        if (i > 0 ||
            spvc_compiler_get_declared_struct_member_size(r->compiler, owner, index, &size))
            return shader_report_at(
                r->module, name_of(member), "error",
                "a length of '%s' is an expression over specialization constants; "
                "give it a constant of its own",
                member->name);
        member->lengths[i] = size / stride;
        member->is_computed = true;
    }
    return true;
}

static shader_struct *reflect_struct(reflector *r, spvc_type_id id, uint32_t depth);

/* The block is filled in later, so that pointers may form cycles and long chains. */
static shader_block *find_referent(reflector *r, SpvId pointer)
{
    const SpvId pointee = spirv_find(&r->code, pointer).pointee;
    if (pointee >= r->code.id_count)
        return NULL;
    if (r->referents[pointee])
        return r->referents[pointee];
    shader_block *block = lg_arena_alloc(&r->module->arena, 1, sizeof *block);
    SpvId *pointers =
        lg_arena_grow(&r->module->arena, r->pointers, r->pointer_count, sizeof pointer);
    if (!block || !pointers)
        return NULL;
    block->kind = LG_REFERENCE;
    r->pointers = pointers;
    pointers[r->pointer_count++] = pointer;
    return r->referents[pointee] = block;
}

/* Fills in the type without its brackets, and counts those. */
static bool reflect_type(reflector *r, spvc_type_id id, uint32_t depth, shader_member *member)
{
    for (; spirv_find(&r->code, id).element && member->rank <= LG_MAX_RANK; member->rank++)
        id = spirv_find(&r->code, id).element;
    if (spirv_find(&r->code, id).pointee) {
        member->basic = (lg_basic){LG_UINT64, 1, 1};
        member->referent = find_referent(r, id);
        return member->referent != NULL;
    }
    spvc_type type = spvc_compiler_get_type_handle(r->compiler, id);
    if (!type || spvc_type_get_basetype(type) != SPVC_BASETYPE_STRUCT)
        return (type && find_basic(type, &member->basic)) ||
               shader_report_at(r->module, name_of(member), "error",
                                "'%s' has an opaque type, which no schema can hold", member->name);
    member->structure = reflect_struct(r, id, depth + 1);
    for (size_t i = 0; member->structure && i < member->structure->count; i++)
        member->row_major |= member->structure->members[i].row_major;
    return member->structure != NULL;
}

/* Of a struct's member, or of a variable if `member` is negative. */
static uint32_t find_qualifiers(const reflector *r, SpvId id, int member)
{
    static const SpvDecoration decorations[] = {SpvDecorationCoherent, SpvDecorationVolatile,
                                                SpvDecorationRestrict, SpvDecorationNonWritable,
                                                SpvDecorationNonReadable};
    uint32_t bits = 0;
    for (size_t i = 0; i < LG_COUNT(decorations); i++)
        if (member < 0 ? spvc_compiler_has_decoration(r->compiler, id, decorations[i])
                       : spvc_compiler_has_member_decoration(r->compiler, id, (unsigned)member,
                                                             decorations[i]))
            bits |= 1U << i;
    return bits;
}

static bool reflect_member(reflector *r, spvc_type_id id, unsigned index, uint32_t depth,
                           shader_member *member)
{
    spvc_compiler compiler = r->compiler;
    spvc_type owner = spvc_compiler_get_type_handle(compiler, id);
    spvc_type type =
        spvc_compiler_get_type_handle(compiler, spvc_type_get_member_type(owner, index));
    const char *name = spvc_compiler_get_member_name(compiler, id, index);
    member->name = copy_name(r, name);
    member->is_nameless =
        !member->name || strcmp(name, "@data") == 0 || strncmp(name, "__member", 8) == 0;
    if (member->is_nameless)
        member->name = lg_arena_format(&r->module->arena, "field%u", index);
    if (!member->name)
        return false;
    if (!type || !spvc_compiler_has_member_decoration(compiler, id, index, SpvDecorationOffset))
        return shader_report(r->module, "error", "'%s' has no type or no offset; compile it again",
                             member->name);
    member->offset = spvc_compiler_get_member_decoration(compiler, id, index, SpvDecorationOffset);
    member->qualifiers = depth ? 0 : find_qualifiers(r, id, (int)index);
    if (!reflect_type(r, spvc_type_get_member_type(owner, index), depth, member))
        return false;
    if (member->basic.columns > 1) {
        unsigned stride = 0;
        member->row_major =
            spvc_compiler_has_member_decoration(compiler, id, index, SpvDecorationRowMajor);
        spvc_compiler_type_struct_member_matrix_stride(compiler, owner, index, &stride);
        member->matrix_stride = stride;
    }
    if (!reflect_array(r, owner, index, type, member))
        return false;
    shader_restore_member(r->module, member);
    return true;
}

static int by_offset(const void *left, const void *right)
{
    const shader_member *a = left;
    const shader_member *b = right;
    return a->offset != b->offset ? (a->offset > b->offset) - (a->offset < b->offset)
                                  : strcmp(a->name, b->name);
}

/* glslang counts such an array as one element when it assigns offsets. */
static bool check_computed_lengths(const reflector *r, const shader_struct *owner, uint32_t depth)
{
    for (size_t i = 0; i < owner->count; i++) {
        const shader_member *member = &owner->members[i];
        const uint64_t last_start =
            member->offset + (member->lengths[0] - 1) * member->outer_stride;
        if (member->is_computed &&
            (i + 1 < owner->count ? member[1].offset <= last_start : depth > 0))
            return shader_report_at(
                r->module, name_of(member), "error",
                "the length of '%s' is an expression over specialization constants, for which the "
                "compiler leaves no room; make it the block's last field",
                member->name);
    }
    return true;
}

static shader_struct *reflect_struct(reflector *r, spvc_type_id id, uint32_t depth)
{
    lg_arena *arena = &r->module->arena;
    const char *made_up =
        id < r->code.id_count ? lg_arena_format(arena, "Struct%u", (unsigned)id) : NULL;
    shader_struct *result = made_up ? r->structs[id] : NULL;
    const char *name = result ? result->name : copy_name(r, spirv_find(&r->code, id).name);
    if (depth + (result ? result->nesting : 0) > LG_MAX_NESTING) {
        shader_report_at(r->module, (shader_name){.owner = name}, "error",
                         "structs are nested more than %d deep; flatten them", LG_MAX_NESTING);
        return NULL;
    }
    if (result || !made_up)
        return result;
    spvc_type type = spvc_compiler_get_type_handle(r->compiler, id);
    const unsigned count = type ? spvc_type_get_num_member_types(type) : 0;
    shader_member *members = lg_arena_alloc(arena, count, sizeof *members);
    result = lg_arena_alloc(arena, 1, sizeof *result);
    if (!result || !members)
        return NULL;
    *result = (shader_struct){.name = name ? name : made_up, .members = members, .count = count};
    for (unsigned i = 0; i < count; i++) {
        members[i].owner_name = name;
        if (!reflect_member(r, id, i, depth, &members[i]))
            return NULL;
        if (members[i].structure && members[i].structure->nesting >= result->nesting)
            result->nesting = members[i].structure->nesting + 1;
    }
    qsort(members, count, sizeof *members, by_offset);
    return check_computed_lengths(r, result, depth) ? r->structs[id] = result : NULL;
}

/* Gives the block a body of its own, as several may have one type. What all members say becomes
 * the block's word. */
static bool take_body(const reflector *r, shader_block *block, const shader_struct *type)
{
    lg_arena *arena = &r->module->arena;
    block->body = lg_arena_alloc(arena, 1, sizeof *block->body);
    shader_member *members = lg_arena_alloc(arena, type->count, sizeof *members);
    if (!block->body || !members)
        return false;
    *block->body = (shader_struct){.name = type->name, .members = members, .count = type->count};
    block->name = type->name;
    uint32_t common = type->count ? UINT32_MAX : 0;
    for (size_t i = 0; i < type->count; i++)
        common &= type->members[i].qualifiers;
    block->qualifiers = lg_is_storage(block->kind) ? block->qualifiers | common : 0;
    for (size_t i = 0; i < type->count; i++) {
        members[i] = type->members[i];
        members[i].qualifiers &= lg_is_storage(block->kind) ? ~block->qualifiers : 0;
    }
    LG_PUSH(r->module, r->module->blocks, block);
    return !arena->failed;
}

static bool reflect_block(reflector *r, const spvc_reflected_resource *resource, lg_block_kind kind)
{
    shader *module = r->module;
    spvc_compiler compiler = r->compiler;
    spvc_type type = spvc_compiler_get_type_handle(compiler, resource->type_id);
    const shader_struct *body = reflect_struct(r, resource->base_type_id, 0);
    shader_block *block = lg_arena_alloc(&module->arena, 1, sizeof *block);
    if (!body || !block)
        return false;
    *block = (shader_block){
        .instance = copy_name(r, spirv_find(&r->code, resource->id).name),
        .kind = kind,
        .set = spvc_compiler_get_decoration(compiler, resource->id, SpvDecorationDescriptorSet),
        .binding = spvc_compiler_get_decoration(compiler, resource->id, SpvDecorationBinding),
        .has_count = type && spvc_type_get_num_array_dimensions(type) > 0,
        .qualifiers = find_qualifiers(r, resource->id, -1),
        .is_untyped = module->is_hlsl && strstr(body->name, "ByteAddressBuffer")};
    /* Slang puts a nameless block around a struct that is also used elsewhere. */
    const bool is_around = module->is_slang && body->count == 1 && body->members->is_nameless &&
                           body->members->structure && !body->members->rank;
    if (!take_body(r, block, is_around ? body->members->structure : body))
        return false;
    if (!is_around && !spirv_find(&r->code, resource->base_type_id).name[0]) {
        block->name = lg_arena_format(&module->arena, "Block%u", (unsigned)resource->id);
        if (!block->instance)
            block->instance = lg_arena_format(&module->arena, "block%u", (unsigned)resource->id);
    }
    if (block->has_count &&
        (spvc_type_get_num_array_dimensions(type) > 1 || !find_length(r, type, 0, &block->count)))
        return shader_report_at(
            module, (shader_name){.owner = block->name}, "error",
            "the instance array of '%s' has several dimensions, or a length that is "
            "an expression over specialization constants; give it one plain length",
            block->body->name);
    return !module->arena.failed;
}

/* GLSL points to a block. Slang points to anything, as the first of an array. */
static bool reflect_reference(reflector *r, SpvId pointer)
{
    const SpvId pointee = spirv_find(&r->code, pointer).pointee;
    shader_block *block = r->referents[pointee];
    if (spvc_compiler_has_decoration(r->compiler, pointee, SpvDecorationBlock)) {
        const shader_struct *body = reflect_struct(r, pointee, 0);
        return body && take_body(r, block, body);
    }
    shader_member items = {.name = "items", .is_nameless = true};
    if (!reflect_type(r, pointee, 0, &items))
        return false;
    if (items.rank) /* its lengths are not worth a second way to find them */
        return shader_report(r->module, "error",
                             "a pointer leads straight to an array; put that in a struct");
    items.outer_stride =
        spvc_compiler_get_decoration(r->compiler, pointer, SpvDecorationArrayStride);
    if (items.structure && !items.outer_stride)
        return take_body(r, block, items.structure);
    items.rank = items.outer_stride != 0;
    shader_restore_member(r->module, &items);
    return take_body(r, block, &(shader_struct){.name = "Pointer", .members = &items, .count = 1});
}

/* Those that fields point to, and blocks that only the code makes from an address. */
static bool reflect_references(reflector *r)
{
    for (SpvId id = 0; id < r->code.id_count; id++) {
        const SpvId pointee = r->code.ids[id].pointee;
        if (pointee && pointee < r->code.id_count &&
            spvc_compiler_has_decoration(r->compiler, pointee, SpvDecorationBlock))
            find_referent(r, id);
    }
    for (size_t i = 0; i < r->pointer_count; i++)
        if (!reflect_reference(r, r->pointers[i]))
            return false;
    return true;
}

static int by_binding(const void *left, const void *right)
{
    const shader_block *a = *(const shader_block *const *)left;
    const shader_block *b = *(const shader_block *const *)right;
    if ((a->kind == LG_PUSH_CONSTANT) != (b->kind == LG_PUSH_CONSTANT))
        return a->kind == LG_PUSH_CONSTANT ? 1 : -1;
    if (a->set != b->set)
        return a->set > b->set ? 1 : -1;
    if (a->binding != b->binding)
        return a->binding > b->binding ? 1 : -1;
    return strcmp(a->name, b->name);
}

static bool reflect_blocks(reflector *r, spvc_resources resources)
{
    static const spvc_resource_type types[] = {[LG_BUFFER] = SPVC_RESOURCE_TYPE_STORAGE_BUFFER,
                                               [LG_UNIFORM] = SPVC_RESOURCE_TYPE_UNIFORM_BUFFER,
                                               [LG_PUSH_CONSTANT] =
                                                   SPVC_RESOURCE_TYPE_PUSH_CONSTANT};
    const spvc_reflected_resource *list = NULL;
    size_t count = 0;
    for (size_t kind = 0; kind < LG_COUNT(types); kind++) {
        spvc_resources_get_resource_list_for_type(resources, types[kind], &list, &count);
        for (size_t i = 0; i < count; i++)
            if (!reflect_block(r, &list[i], (lg_block_kind)kind))
                return false;
    }
    if (r->module->blocks.count)
        qsort((void *)r->module->blocks.items, r->module->blocks.count, sizeof(shader_block *),
              by_binding);
    count = 0;
    spvc_resources_get_resource_list_for_type(resources, SPVC_RESOURCE_TYPE_SHADER_RECORD_BUFFER,
                                              &list, &count);
    for (size_t i = 0; i < count; i++) {
        const char *name = spirv_find(&r->code, list[i].base_type_id).name;
        shader_report_at(r->module, (shader_name){.owner = name}, "warning",
                         "the shaderRecordEXT block '%s' is left out", name);
    }
    return reflect_references(r);
}

bool shader_reflect(shader *module, const void *bytes, size_t size)
{
    reflector r = {.module = module};
    if (!spirv_read(&r.code, module, bytes, size))
        return false;
    r.structs =
        (shader_struct **)lg_arena_alloc(&module->arena, r.code.id_count, sizeof(shader_struct *));
    r.referents =
        (shader_block **)lg_arena_alloc(&module->arena, r.code.id_count, sizeof(shader_block *));
    spvc_context context = NULL;
    if (module->arena.failed || spvc_context_create(&context) != SPVC_SUCCESS) {
        module->arena.failed = true;
        return false;
    }
    spvc_parsed_ir parsed = NULL;
    spvc_resources resources = NULL;
    bool ok = false;
    if (spvc_context_parse_spirv(context, r.code.words, r.code.count, &parsed) ||
        spvc_context_create_compiler(context, SPVC_BACKEND_NONE, parsed,
                                     SPVC_CAPTURE_MODE_TAKE_OWNERSHIP, &r.compiler) ||
        spvc_compiler_create_shader_resources(r.compiler, &resources))
        shader_report(module, "error", "cannot read the SPIR-V (%s); compile it again",
                      spvc_context_get_last_error_string(context));
    else
        ok = reflect_blocks(&r, resources);
    spvc_context_destroy(context);
    return ok;
}
