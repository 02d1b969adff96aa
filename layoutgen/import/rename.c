/* Gives the blocks and structs of a SPIR-V module names that a schema can have: those of the source
 * where the compiler has only decorated them, and all different. */
#include <string.h>

#include "compiler/names.h"
#include "import/shader.h"

typedef struct renamer {
    shader *module;
    lg_arena *arena;
    lg_table taken;      /* global names, each with the last number that was put after it */
    lg_table signatures; /* of structs, each with the first that has it */
} renamer;

/* From "type.ConstantBuffer.Camera" and "Camera_std140" to "Camera". */
static const char *undecorate(const renamer *r, const char *name)
{
    static const char *const prefixes[] = {
        "type_ConstantBuffer_", "type_PushConstant_", "type_TextureBuffer_", "type__", "type_",
        "SLANG_ParameterGroup_"};
    const char *suffix = strrchr(name, '_');
    if (r->module->is_slang && suffix && suffix > name &&
        lg_is_among(suffix, " _std140 _std430 _natural _default _scalar _c "))
        name = lg_arena_copy(r->arena, name, (size_t)(suffix - name));
    for (size_t i = 0; name && r->module->is_hlsl && i < LG_COUNT(prefixes); i++)
        if (lg_after(name, prefixes[i]) && lg_after(name, prefixes[i])[0])
            return lg_after(name, prefixes[i]);
    return name ? name : "";
}

/* Keywords of other languages get an underscore. */
static const char *make_legal(const renamer *r, const char *name)
{
    if (!lg_name_problem(name))
        return name;
    const char *legal = lg_arena_format(r->arena, "%.100s_", name + strspn(name, "_"));
    if (legal && lg_name_problem(legal))
        legal = lg_arena_format(r->arena, "n%s", legal);
    return legal ? legal : "";
}

static const char *claim(renamer *r, lg_table *taken, const char *wanted)
{
    const char *name = wanted = make_legal(r, wanted);
    unsigned *last = lg_table_find(taken, wanted);
    while (name && lg_table_find(taken, name))
        name = lg_arena_format(r->arena, "%.100s_%u", wanted, ++*last + 1);
    lg_table_put(taken, r->arena, name ? name : "", lg_arena_alloc(r->arena, 1, sizeof *last));
    return name ? name : "";
}

static void rename_members(renamer *r, shader_struct *owner, lg_table *taken)
{
    for (size_t i = 0; i < owner->count; i++)
        owner->members[i].name = claim(r, taken, owner->members[i].name);
}

/* Copies of a struct under several layouts share a name, and instances of a generic one do not. */
static void rename_structs_in(renamer *r, const shader_struct *owner)
{
    for (size_t i = 0; i < owner->count; i++) {
        shader_struct *inner = owner->members[i].structure;
        if (!inner || inner->is_renamed)
            continue;
        inner->is_renamed = true;
        rename_structs_in(r, inner);
        rename_members(r, inner, &(lg_table){0});
        lg_text text = {0};
        const char *wanted = undecorate(r, inner->name);
        lg_text_add(&text, "%s", wanted);
        for (size_t j = 0; j < inner->count; j++) {
            lg_text_add(&text, " %s %p ", inner->members[j].name,
                        (void *)inner->members[j].referent);
            shader_spell_type(&text, &inner->members[j], false);
        }
        const char *signature = lg_arena_take(r->arena, &text);
        shader_struct *first = signature ? lg_table_find(&r->signatures, signature) : inner;
        inner->name = first ? first->name : claim(r, &r->taken, wanted);
        if (first)
            first->has_copies = inner->has_copies = true;
        else
            lg_table_put(&r->signatures, r->arena, signature, inner);
    }
}

static const char *capitalize(const renamer *r, const char *name)
{
    const bool is_small = name[0] >= 'a' && name[0] <= 'z';
    name = lg_arena_format(r->arena, "%c%s", is_small ? name[0] - 'a' + 'A' : name[0], name + 1);
    return name ? name : "";
}

/* A structured buffer becomes a block whose one field has the variable's name, so that a shader
 * indexes it as before. */
static void rename_block(renamer *r, shader_block *block)
{
    const char *variable = block->instance ? block->instance + strspn(block->instance, "_") : "";
    const char *wanted = undecorate(r, block->name);
    const bool is_structured = shader_is_bare_array(block) && r->module->is_hlsl;
    if (block->kind == LG_REFERENCE && is_structured) {
        const shader_member *items = block->body->members;
        wanted = lg_arena_format(r->arena, "%s_pointer",
                                 items->structure ? items->structure->name
                                                  : lg_basic_spell(items->basic).text);
    } else if (variable[0] && (is_structured || lg_table_find(&r->taken, wanted))) {
        wanted = capitalize(r, variable);
    } else if (strcmp(variable, wanted) == 0 && !block->has_count) { /* a cbuffer */
        block->instance = NULL;
    }
    if (wanted && is_structured &&
        (lg_table_find(&r->taken, wanted) || strcmp(wanted, variable) == 0))
        wanted = lg_arena_format(r->arena, "%sBuffer", wanted);
    block->name = claim(r, &r->taken, wanted ? wanted : "");
    if (is_structured) {
        const bool is_named_by_variable = variable[0] && !block->has_count;
        block->body->members[0].name = is_named_by_variable ? variable : "items";
        block->instance = is_named_by_variable ? NULL : block->instance;
    }
    if (block->instance || block->has_count)
        block->instance = claim(r, &r->taken, variable[0] ? variable : "block");
    const bool is_global = !block->instance && block->kind != LG_REFERENCE;
    rename_members(r, block->body, is_global ? &r->taken : &(lg_table){0});
}

void shader_rename(shader *module)
{
    renamer r = {.module = module, .arena = &module->arena};
    claim(&r, &r.taken, "main");
    for (size_t i = 0; i < module->blocks.count && !r.arena->failed; i++)
        rename_structs_in(&r, module->blocks.items[i]->body);
    for (size_t i = 0; i < module->blocks.count && !r.arena->failed; i++)
        rename_block(&r, module->blocks.items[i]);
}
