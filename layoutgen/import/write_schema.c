/* From a shader's blocks to a schema. SPIR-V does not say which layout a block was declared with,
 * so without source each is tried on a schema of that block alone, and the compiler's offsets
 * decide. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "compiler/names.h"
#include "emit/emit.h"
#include "import/shader.h"

/* How a block is to be declared. */
typedef struct plan {
    const shader_block *block;
    lg_layout layout;
    bool *has_offset; /* for each member; NULL: all */
    size_t offset_count;
    uint64_t address_alignment;
    const char *overlap; /* that the first try met; padding fields would only obscure it */
} plan;

/* Why no schema has a shader's offsets. */
typedef struct obstacle {
    const char *reason;
    shader_name culprit;
} obstacle;

typedef struct writer {
    lg_text *out;
    lg_arena *arena;
    lg_table written; /* names of structs */
    bool is_whole;    /* else a block is alone, and its pointers are plain numbers */
} writer;

static void write_field(const writer *w, const shader_member *member, bool is_in_block,
                        bool has_offset)
{
    lg_text *out = w->out;
    const bool row_major = is_in_block && member->row_major;
    const uint32_t qualifiers = is_in_block ? member->qualifiers : 0;
    const bool in_braces = row_major || has_offset || qualifiers;
    const char *quote = in_braces && member->rank ? "\"" : "";
    lg_text_add(out, "      %s: %s%s", member->name, in_braces ? "{type: " : "", quote);
    shader_spell_type(out, member, w->is_whole);
    lg_text_add(out, "%s%s", quote, row_major ? ", row_major: true" : "");
    if (has_offset)
        lg_text_add(out, ", offset: %" PRIu64, member->offset);
    lg_write_qualifiers_key(out, ", ", qualifiers);
    lg_text_add(out, "%s%s\n", in_braces ? "}" : "",
                member->is_specialized ? "  # by a specialization constant's default" : "");
}

static void write_structs_in(writer *w, const shader_struct *owner)
{
    for (size_t i = 0; i < owner->count; i++) {
        const shader_struct *inner = owner->members[i].structure;
        if (!inner || lg_table_find(&w->written, inner->name))
            continue;
        inner = inner->twin ? inner->twin : inner;
        lg_text_add(w->out, "%s", w->written.count ? "" : "structs:\n");
        lg_table_put(&w->written, w->arena, inner->name, w);
        write_structs_in(w, inner);
        lg_text_add(w->out, "  %s:\n    fields:\n", inner->name);
        for (size_t j = 0; j < inner->count; j++)
            write_field(w, &inner->members[j], false, false);
    }
}

static void write_block(const writer *w, const plan *chosen)
{
    lg_text *out = w->out;
    const shader_block *block = chosen->block;
    lg_text_add(out, "  %s:\n    kind: %s\n    layout: %s\n", block->name,
                lg_kind_names[block->kind], lg_layout_names[chosen->layout]);
    if (lg_is_bound(block->kind))
        lg_text_add(out, "    set: %u\n    binding: %u\n", (unsigned)block->set,
                    (unsigned)block->binding);
    if (block->instance)
        lg_text_add(out, "    instance: %s\n", block->instance);
    lg_write_memory_keys(out, block->qualifiers, chosen->address_alignment);
    if (block->has_count && block->count)
        lg_text_add(out, "    count: %" PRIu64 "\n", block->count);
    else if (block->has_count)
        lg_text_add(out, "    count: runtime\n");
    lg_text_add(out, "    fields:\n");
    for (size_t i = 0; i < block->body->count; i++) {
        const shader_member *member = &block->body->members[i];
        write_field(w, member, true, !chosen->has_offset || chosen->has_offset[i]);
    }
}

static void write_plans(lg_text *out, lg_arena *arena, const plan *plans, size_t count,
                        bool is_whole)
{
    writer w = {.out = out, .arena = arena, .is_whole = is_whole};
    for (size_t i = 0; i < count; i++)
        write_structs_in(&w, plans[i].block->body);
    lg_text_add(out, "blocks:\n");
    for (size_t i = 0; i < count; i++)
        write_block(&w, &plans[i]);
}

static char *copy_line(lg_arena *arena, const char *text)
{
    return lg_arena_copy(arena, text, strcspn(text, "\n"));
}

static const char *drop_schema_advice(char *reason)
{
    static const char *const phrases[] = {", first on line ", " on line "};
    for (size_t i = 0; reason && i < LG_COUNT(phrases); i++) {
        char *phrase = strstr(reason, phrases[i]);
        const char *remedy = phrase ? strchr(phrase, ';') : NULL;
        if (remedy)
            memmove(phrase, remedy, strlen(remedy) + 1);
    }
    char *offset = reason && (strstr(reason, "start") || strstr(reason, "ends at"))
                       ? strstr(reason, "; use ")
                       : NULL;
    if (offset) /* advice on a schema that the user never wrote */
        *offset = '\0';
    return reason;
}

/* The first of `errors`. They point into `schema`, which the user never sees, so the culprit is
 * what write_plans() declared on that line. */
static obstacle trace_error(lg_arena *arena, const char *schema, const char *errors)
{
    enum { OWNER_INDENT = 2, MEMBER_INDENT = 6 };
    static const char mark[] = ": error: ";
    const char *marked = strstr(errors, mark), *colon = strchr(errors, ':');
    obstacle found = {
        .reason = drop_schema_advice(copy_line(arena, marked ? marked + strlen(mark) : errors))};
    for (uint64_t lines = colon ? strtoull(colon + 1, NULL, 10) : 0; lines && *schema; lines--) {
        const size_t indent = strspn(schema, " ");
        const char *name = lg_arena_copy(arena, schema + indent, lg_word_length(schema + indent));
        found.culprit.owner = indent == OWNER_INDENT ? name : found.culprit.owner;
        found.culprit.member = indent == MEMBER_INDENT ? name : NULL;
        schema += strcspn(schema, "\n") + 1;
    }
    return found;
}

/* The plans' schema if it has the shader's offsets. Otherwise NULL, and `why_not` is set. */
static lg_schema *compile_plans(shader *module, const plan *plans, size_t count, bool is_whole,
                                obstacle *why_not)
{
    lg_text text = {0};
    lg_text differences = {0};
    shader_comparison comparison = {.out = &differences, .line_start = "", .module = module};
    char *errors = NULL;
    write_plans(&text, &module->arena, plans, count, is_whole);
    const lg_schema_desc desc = {.size = sizeof desc, .text = text.data, .length = text.length};
    lg_schema *schema = text.failed ? NULL : lg_schema_compile(&desc, &errors);
    module->arena.failed |= !schema && !errors;
    if (errors)
        *why_not = trace_error(&module->arena, text.data, errors);
    for (size_t i = 0; schema && i < count; i++) {
        shader_compare(&comparison, lg_block_at(schema, i), plans[i].block);
        if (!comparison.differences)
            continue;
        *why_not =
            (obstacle){differences.failed ? NULL : copy_line(&module->arena, differences.data),
                       {.owner = plans[i].block->name}};
        lg_schema_destroy(&schema);
    }
    module->arena.failed |= differences.failed;
    shader_comparison_release(&comparison);
    lg_text_free(errors);
    lg_text_release(&differences);
    lg_text_release(&text);
    return schema;
}

/* Keeps only the offsets that the layout would not give by itself. */
static void trim_offsets(plan *candidate, lg_arena *arena, const lg_record *record)
{
    uint64_t end = 0;
    candidate->has_offset = lg_arena_alloc(arena, record->structure->field_count, sizeof(bool));
    for (size_t i = 0; candidate->has_offset && i < record->structure->field_count; i++) {
        const lg_member *member = &record->members[i];
        candidate->has_offset[i] = member->offset != lg_next_offset(record, member, end);
        candidate->offset_count += candidate->has_offset[i];
        end = member->offset + member->size;
    }
    const shader_block *block = candidate->block;
    if (block->kind == LG_REFERENCE)
        candidate->address_alignment =
            block->address_alignment ? block->address_alignment : record->alignment;
}

/* The layouts to try, the likeliest first. */
static size_t list_layouts(const shader *module, const shader_block *block,
                           lg_layout layouts[LG_LAYOUT_COUNT])
{
    const lg_layout usual = block->kind == LG_UNIFORM ? LG_STD140 : LG_STD430;
    size_t count = 0;
    layouts[count++] = block->has_layout ? block->layout : usual;
    for (int layout = 0; !block->has_layout && layout < LG_LAYOUT_COUNT; layout++)
        if (layout != (int)usual && (lg_layouts[layout].is_in_glsl || !module->preprocessed))
            layouts[count++] = (lg_layout)layout;
    return count;
}

/* Only in the packing that Direct3D gives such a block; other offsets are not the shader's. */
static const char *find_overlap(const shader *module, const shader_block *block,
                                const obstacle *obstacles, size_t count)
{
    const char *words = lg_is_storage(block->kind) ? "scalar layout starts" : "HLSL packing";
    for (size_t i = 0; module->is_hlsl && i < count; i++)
        if (obstacles[i].reason && strstr(obstacles[i].reason, words))
            return obstacles[i].reason;
    return NULL;
}

static void explain_failure(shader *module, const shader_block *block, const lg_layout *layouts,
                            const obstacle *obstacles, size_t count, const char *overlap)
{
    if (overlap) {
        shader_report(module, "error", "cannot import '%s': %s", block->name, overlap);
        return;
    }
    for (size_t i = 0; i < count && obstacles[i].reason; i++)
        if (i == 0 || strcmp(obstacles[i].reason, obstacles[0].reason) != 0)
            shader_report_at(module, obstacles[i].culprit, i ? "note" : "error",
                             "cannot import '%s' as %s: %s", block->name,
                             lg_layout_names[layouts[i]], obstacles[i].reason);
}

/* Picks the layout that needs the fewest explicit offsets; ties go to the likelier. Only HLSL is
 * taken for one of its own layouts where one of GLSL's would do. */
static bool choose_layout(shader *module, const shader_block *block, bool is_last_try, plan *best)
{
    lg_layout layouts[LG_LAYOUT_COUNT];
    obstacle obstacles[LG_LAYOUT_COUNT] = {{0}};
    const size_t count = list_layouts(module, block, layouts);
    const char *overlap = best->overlap;
    *best = (plan){.offset_count = SIZE_MAX};
    for (size_t i = 0; i < count && best->offset_count; i++) {
        if (best->block && !module->is_hlsl && !lg_layouts[layouts[i]].is_in_glsl)
            break;
        plan candidate = {
            .block = block, .layout = layouts[i], .address_alignment = LG_REFERENCE_ALIGNMENT};
        lg_schema *schema = compile_plans(module, &candidate, 1, false, &obstacles[i]);
        if (schema)
            trim_offsets(&candidate, &module->arena, lg_block_at(schema, 0)->record);
        if (schema && candidate.offset_count < best->offset_count)
            *best = candidate;
        lg_schema_destroy(&schema);
    }
    best->overlap = is_last_try ? overlap : find_overlap(module, block, obstacles, count);
    if (!best->block && is_last_try)
        explain_failure(module, block, layouts, obstacles, count, overlap);
    return best->block != NULL;
}

/* HLSL gets a second try, with padding fields in its structs. */
static bool plan_blocks(shader *module, plan *plans)
{
    shader_block *const *blocks = module->blocks.items;
    bool ok = true;
    for (size_t i = 0; module->is_hlsl && i < module->blocks.count; i++)
        choose_layout(module, blocks[i], false, &plans[i]);
    for (size_t i = 0; module->is_hlsl && i < module->blocks.count; i++)
        if (!plans[i].block)
            shader_pad_structs_in(module, blocks[i]->body);
    for (size_t i = 0; i < module->blocks.count; i++)
        ok &= plans[i].block || choose_layout(module, blocks[i], true, &plans[i]);
    return ok;
}

static void warn_of_guesses(shader *module, const plan *chosen)
{
    const shader_block *block = chosen->block;
    const shader_name name = {.owner = block->name};
    if (block->is_binding_made_up)
        shader_report_at(module, name, "warning", "'%s' has no binding, so %u is made up; check it",
                         block->name, (unsigned)block->binding);
    if (block->kind == LG_REFERENCE && block->has_layout && !block->address_alignment)
        shader_report_at(module, name, "warning",
                         "the buffer_reference_align of '%s' is no plain number, so `align` is "
                         "that of its fields; check it",
                         block->name);
}

bool shader_write_schema(lg_text *out, shader *module)
{
    if (module->blocks.count == 0)
        return shader_report(
            module, "error",
            "there is no buffer, uniform or push-constant block; a struct, or an unused "
            "buffer_reference type, has offsets only inside one, as in "
            "'layout(binding = 0) buffer Items { Item items[]; };'");
    plan *plans = lg_arena_alloc(&module->arena, module->blocks.count, sizeof *plans);
    if (!plans || !plan_blocks(module, plans))
        return false;

    obstacle clash = {0};
    lg_schema *whole = compile_plans(module, plans, module->blocks.count, true, &clash);
    if (!whole)
        return clash.reason &&
               shader_report_at(module, clash.culprit, "error",
                                "the blocks do not fit one schema: %s", clash.reason);
    lg_schema_destroy(&whole);
    write_plans(out, &module->arena, plans, module->blocks.count, true);
    for (size_t i = 0; i < module->blocks.count; i++)
        warn_of_guesses(module, &plans[i]);
    return !module->arena.failed;
}
