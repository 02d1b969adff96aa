/* Pairs a shader's blocks with a schema's, and compares them. */
#include <inttypes.h>
#include <string.h>

#include "import/shader.h"

typedef struct checker {
    shader *module;
    const lg_schema *schema;
    shader_comparison comparison;
    lg_table named; /* the schema's blocks that have a namesake in the shader */
    lg_table by_instance, by_binding, compared;
} checker;

static bool has_same_binding(const lg_block *block, const shader_block *found)
{
    if (!lg_is_bound(block->kind) || !lg_is_bound(found->kind))
        return block->kind == found->kind;
    return block->set == found->set && block->binding == found->binding;
}

static const char *binding_key(const checker *c, uint32_t set, uint32_t binding)
{
    const char *key = lg_arena_format(&c->module->arena, "%u %u", (unsigned)set, (unsigned)binding);
    return key ? key : "";
}

/* In HLSL several blocks may have one type, so the variable tells more. */
static const lg_block *find_namesake(const checker *c, const shader_block *found)
{
    const size_t prefix_length = strlen(c->schema->prefix);
    const bool has_prefix = strncmp(found->name, c->schema->prefix, prefix_length) == 0;
    const char *variable = shader_is_bare_array(found) && !found->instance
                               ? found->body->members->name
                               : found->instance;
    const lg_block *block = c->module->is_hlsl && variable && lg_is_bound(found->kind)
                                ? lg_table_find(&c->by_instance, variable)
                                : NULL;
    return block ? block : lg_block_find(c->schema, found->name + (has_prefix ? prefix_length : 0));
}

/* Of several push-constant blocks, the one that differs least. */
static const lg_block *find_push_constants(const checker *c, const shader_block *found)
{
    const lg_block *best = NULL;
    size_t fewest = SIZE_MAX;
    for (size_t i = 0; fewest && i < lg_block_count(c->schema); i++) {
        const lg_block *block = lg_block_at(c->schema, i);
        if (block->kind != LG_PUSH_CONSTANT || lg_table_find(&c->named, block->body.name))
            continue;
        lg_text unread = {0};
        shader_comparison trial = {.out = &unread, .line_start = "", .module = c->module};
        shader_compare(&trial, block, found);
        best = trial.differences < fewest ? block : best;
        fewest = trial.differences < fewest ? trial.differences : fewest;
        shader_comparison_release(&trial);
        lg_text_release(&unread);
    }
    return best;
}

/* By name, or else as the device would: by binding, or by the pointer that leads there. */
static const lg_block *find_counterpart(const checker *c, const shader_block *found)
{
    const lg_block *block = lg_table_find(&c->comparison.reached, found->name);
    if (block && found->kind == LG_REFERENCE)
        return block;
    block = find_namesake(c, found);
    if (block || found->kind == LG_REFERENCE)
        return block;
    if (found->kind == LG_PUSH_CONSTANT)
        return find_push_constants(c, found);
    return found->is_binding_made_up
               ? NULL
               : lg_table_find(&c->by_binding, binding_key(c, found->set, found->binding));
}

static void index_blocks(checker *c)
{
    lg_arena *arena = &c->module->arena;
    const lg_schema *schema = c->schema;
    for (size_t i = 0; i < schema->blocks.count; i++)
        if (schema->blocks.items[i]->instance && lg_is_bound(schema->blocks.items[i]->kind))
            lg_table_put(&c->by_instance, arena, schema->blocks.items[i]->instance,
                         schema->blocks.items[i]);
    for (size_t i = 0; i < c->module->blocks.count; i++) {
        const lg_block *block = find_namesake(c, c->module->blocks.items[i]);
        if (block)
            lg_table_put(&c->named, arena, block->body.name, c);
    }
    for (size_t i = schema->blocks.count; i-- > 0;) {
        lg_block *block = schema->blocks.items[i];
        if (lg_is_bound(block->kind) && !lg_table_find(&c->named, block->body.name))
            lg_table_put(&c->by_binding, arena, binding_key(c, block->set, block->binding), block);
    }
}

static void write_descriptor(lg_text *out, const shader_block *block, bool with_binding)
{
    lg_text_add(out, "%s", lg_kind_names[block->kind]);
    if (block->has_count && block->count)
        lg_text_add(out, "[%" PRIu64 "]", block->count);
    else if (block->has_count)
        lg_text_add(out, "[]");
    if (with_binding && lg_is_bound(block->kind))
        lg_text_add(out, " at set %u, binding %u", (unsigned)block->set, (unsigned)block->binding);
}

static size_t compare_descriptors(lg_text *out, const char *line_start, const lg_block *block,
                                  const shader_block *found)
{
    const bool with_binding = !found->is_binding_made_up;
    const shader_block expected = {.kind = block->kind,
                                   .set = block->set,
                                   .binding = block->binding,
                                   .has_count = block->has_count,
                                   .count = block->count.length};
    if (expected.kind == found->kind && expected.has_count == found->has_count &&
        expected.count == found->count && (!with_binding || has_same_binding(block, found)))
        return 0;
    lg_text_add(out, "%s%s: ", line_start, block->body.name);
    write_descriptor(out, &expected, with_binding);
    lg_text_add(out, " in the schema, ");
    write_descriptor(out, found, with_binding);
    lg_text_add(out, " in the shader\n");
    return 1;
}

/* Qualifiers are no part of the layout, but code that lacks these can race. */
static void compare_qualifiers(const checker *c, const lg_block *block, const shader_block *found)
{
    uint32_t theirs = found->qualifiers;
    for (size_t i = 0; i < found->body->count; i++)
        theirs |= found->body->members[i].qualifiers;
    const bool is_in_schema = lg_all_qualifiers(block) & (LG_COHERENT | LG_VOLATILE);
    const bool is_in_shader = theirs & (LG_COHERENT | LG_VOLATILE);
    if (is_in_schema != is_in_shader && !(found->qualifiers & LG_NO_WRITES && c->module->is_hlsl))
        shader_report_at(c->module, (shader_name){.owner = found->name}, "warning",
                         "'%s' is coherent or volatile only in the %s", found->name,
                         is_in_schema ? "schema" : "shader");
}

/* Slang gives a ByteAddressBuffer the type of a structured buffer of numbers. */
static bool is_untyped(const checker *c, const lg_block *block, const shader_block *found)
{
    const lg_member *array = lg_runtime_member(block->record);
    const bool needs_bytes =
        array && (array->offset || array->field->rank > 1 || lg_is_matrix(array->field));
    return found->is_untyped ||
           (c->module->is_slang && needs_bytes && found->kind == LG_BUFFER &&
            shader_is_bare_array(found) && !found->body->members->structure &&
            !found->body->members->matrix_stride && found->body->members->rank == 1);
}

static void check_block(checker *c, const shader_block *found)
{
    shader_comparison *comparison = &c->comparison;
    const lg_block *block = find_counterpart(c, found);
    const shader_name name = {.owner = found->name};
    if (!block) {
        shader_report_at(c->module, name, "note", "the schema has no block '%s'", found->name);
        return;
    }
    comparison->differences +=
        compare_descriptors(comparison->out, comparison->line_start, block, found);
    if (is_untyped(c, block, found)) {
        shader_report_at(c->module, name, "note",
                         "'%s' is a buffer of plain numbers here, so its fields are not compared",
                         block->body.name);
        return;
    }
    lg_table_put(&c->compared, &c->module->arena, block->body.name, c);
    compare_qualifiers(c, block, found);
    shader_compare(comparison, block, found);
}

bool shader_check(lg_text *out, shader *module, const lg_schema *schema)
{
    const char *line_start = lg_arena_format(&module->arena, "%s: ", module->path);
    checker c = {
        .module = module,
        .schema = schema,
        .comparison = {
            .out = out, .line_start = line_start, .module = module, .follows_pointers = true}};
    index_blocks(&c);
    for (size_t i = 0; !module->arena.failed && i < module->blocks.count; i++)
        check_block(&c, module->blocks.items[i]);
    const size_t count = c.compared.count;
    const bool is_same = c.comparison.differences == 0;
    if (count == 0 && is_same)
        shader_report(module, "error",
                      "no block of the schema is here to compare; check both files' names");
    else if (is_same)
        lg_text_add(out, "%s%zu of the schema's %zu blocks %s here, with the same layout\n",
                    line_start, count, lg_block_count(schema), count == 1 ? "is" : "are");
    shader_comparison_release(&c.comparison);
    return count && is_same;
}
