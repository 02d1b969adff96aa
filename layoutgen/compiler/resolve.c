/* Links fields to structs, orders the structs, and measures what each holds. */
#include <string.h>

#include "compiler/passes.h"
#include "support/suggest.h"

static void report_unknown_type(lg_schema *schema, const lg_field *field)
{
    lg_suggestion suggestion = {.wanted = field->type_name};
    lg_basic_name nearest_basic;
    for (size_t i = 0; !lg_has_enough_errors(schema) && i < schema->declared.count; i++)
        lg_suggest(&suggestion, schema->declared.items[i]->name);
    for (size_t i = 0; !lg_has_enough_errors(schema) && i < schema->enums.count; i++)
        lg_suggest(&suggestion, schema->enums.items[i]->name);
    for (size_t i = 0; !lg_has_enough_errors(schema) && i < schema->blocks.count; i++)
        if (schema->blocks.items[i]->kind == LG_REFERENCE)
            lg_suggest(&suggestion, schema->blocks.items[i]->body.name);
    for (lg_basic basic = {0}; !lg_has_enough_errors(schema) && lg_basic_next(&basic);) {
        const lg_basic_name name = lg_basic_spell(basic);
        lg_suggest(&suggestion, name.text);
        if (suggestion.best == name.text) {
            nearest_basic = name;
            suggestion.best = nearest_basic.text;
        }
    }
    /* Someone who thinks in C or Rust means that language's scalar. */
    for (int i = LG_INT8; i < LG_SCALAR_COUNT; i++) {
        if (i != LG_FLOAT16 && (strcmp(field->type_name, lg_scalars[i].c) == 0 ||
                                strcmp(field->type_name, lg_scalars[i].rust) == 0))
            suggestion.best = lg_scalars[i].glsl;
    }

    if (lg_block_find(schema, field->type_name))
        lg_report(
            schema, field->type_node,
            "'%.60s' is a block; make it a struct, or give it 'kind: reference' to point to it",
            field->type_name);
    else if (suggestion.best)
        lg_report(schema, field->type_node, "unknown type '%.60s'; did you mean '%s'?",
                  field->type_name, suggestion.best);
    else
        lg_report(schema, field->type_node,
                  "unknown type '%.60s'; use a GLSL type, or define it under 'structs'",
                  field->type_name);
}

/* An enum is a uint and a reference an address, so pointers may form cycles. */
static bool link_named_scalar(lg_schema *schema, lg_field *field)
{
    const lg_block *block = lg_block_find(schema, field->type_name);
    field->enumeration = lg_enum_find(schema, field->type_name);
    field->referent = block && block->kind == LG_REFERENCE ? block : NULL;
    field->basic = (lg_basic){field->referent ? LG_UINT64 : LG_UINT32, 1, 1};
    if (!field->enumeration && !field->referent)
        report_unknown_type(schema, field);
    return field->enumeration || field->referent;
}

static void resolve_struct(lg_schema *schema, lg_struct *structure, uint32_t depth);

static bool link_type(lg_schema *schema, lg_field *field, uint32_t depth)
{
    if (!field->type_name)
        return false;
    if (lg_basic_parse(field->type_name, &field->basic))
        return true;
    lg_struct *inner = lg_table_find(&schema->structs_by_name, field->type_name);
    if (!inner)
        return link_named_scalar(schema, field);
    if (inner->state == LG_VISITING) {
        lg_report(schema, field->type_node,
                  "'%.60s' would contain itself; store an index or a reference instead",
                  inner->name);
        return false;
    }
    if (depth < LG_MAX_NESTING)
        resolve_struct(schema, inner, depth + 1);
    if (inner->is_broken)
        return false;
    if (inner->state != LG_RESOLVED || inner->nesting >= LG_MAX_NESTING) {
        lg_report(schema, field->type_node, "structs are nested more than %d deep; flatten them",
                  LG_MAX_NESTING);
        return false;
    }
    field->structure = inner;
    return true;
}

static lg_matrix_order order_of(const lg_field *field)
{
    const lg_matrix_order own = field->structure      ? field->structure->order
                                : lg_is_matrix(field) ? LG_COLUMN_MAJOR
                                                      : LG_NO_MATRICES;
    return own != LG_NO_MATRICES && field->row_major ? LG_ROW_MAJOR : own;
}

static uint32_t most(uint32_t a, uint32_t b)
{
    return a > b ? a : b;
}

/* Adds the field to its owner's measures, which keep every lg_view within its arrays. */
static bool measure(lg_schema *schema, lg_struct *owner, const lg_field *field)
{
    const lg_struct *inner = field->structure;
    uint32_t rank = field->rank;
    uint32_t path_length = (uint32_t)strlen(field->name);
    if (inner) {
        rank += inner->rank;
        path_length += 1 + inner->path_length;
    } else {
        rank += (uint32_t)(field->basic.columns > 1) + (uint32_t)(field->basic.rows > 1);
    }
    owner->nesting = most(owner->nesting, inner ? inner->nesting + 1 : 1);
    owner->rank = most(owner->rank, rank);
    owner->path_length = most(owner->path_length, path_length);
    owner->scalars |= inner ? inner->scalars : 1U << field->basic.scalar;
    if (rank > LG_MAX_RANK)
        lg_report(schema, field->type_node,
                  "a number in '%.60s' lies behind more than %d indices; merge some arrays",
                  field->name, LG_MAX_RANK);
    else if (inner && path_length >= LG_MAX_PATH)
        lg_report(schema, field->key,
                  "a path through '%.60s' is longer than %d characters; shorten the names",
                  field->name, LG_MAX_PATH - 1);
    return rank <= LG_MAX_RANK && path_length < LG_MAX_PATH;
}

static bool resolve_field(lg_schema *schema, lg_struct *owner, lg_field *field, uint32_t depth)
{
    const bool ok = link_type(schema, field, depth) && measure(schema, owner, field);
    if (ok && field->row_major && order_of(field) == LG_NO_MATRICES)
        lg_report(schema, field->type_node, "'%.60s' holds no matrix; remove 'row_major'",
                  field->name);
    owner->is_broken |= !ok;
    return ok;
}

static void check_struct_field(lg_schema *schema, lg_struct *owner, const lg_field *field)
{
    const size_t errors_before = schema->error_count;
    const lg_matrix_order order = order_of(field);
    if (lg_is_runtime_array(field))
        lg_report(schema, field->type_node,
                  "a struct cannot hold a runtime array; give it a length, or make it the last "
                  "field of a buffer");
    if (field->offset_node)
        lg_report(schema, field->offset_node,
                  "GLSL takes an offset on a block's field only; add a padding field instead");
    if (field->qualifiers)
        lg_report(schema, field->qualifiers_node,
                  "GLSL takes qualifiers on a buffer's field only; move them there");
    if (owner->order == LG_NO_MATRICES)
        owner->order = order;
    else if (order != LG_NO_MATRICES && order != owner->order)
        lg_report(schema, field->key,
                  "'%.60s' mixes row-major and column-major matrices, which GLSL cannot declare; "
                  "give them one order, or split the struct",
                  owner->name);
    owner->is_broken |= schema->error_count > errors_before;
}

static void resolve_struct(lg_schema *schema, lg_struct *structure, uint32_t depth)
{
    if (structure->state != LG_UNVISITED)
        return;
    structure->state = LG_VISITING;
    for (size_t i = 0; i < structure->field_count; i++)
        if (resolve_field(schema, structure, &structure->fields[i], depth))
            check_struct_field(schema, structure, &structure->fields[i]);
    structure->state = LG_RESOLVED;
    LG_PUSH(schema, schema->structs, structure);
}

static void resolve_block(lg_schema *schema, lg_block *block)
{
    lg_struct *body = &block->body;
    for (size_t i = 0; i < body->field_count; i++) {
        lg_field *field = &body->fields[i];
        if (field->qualifiers && !lg_is_storage(block->kind))
            lg_report(schema, field->qualifiers_node,
                      "only a buffer's fields take qualifiers; remove them");
        if (!resolve_field(schema, body, field, 1) || !lg_is_runtime_array(field))
            continue;
        if (!lg_is_storage(block->kind))
            lg_report(schema, field->type_node,
                      "only a buffer can hold a runtime array; give it a length, or use "
                      "'kind: buffer'");
        else if (i + 1 < body->field_count)
            lg_report(
                schema, field->type_node,
                "a runtime array must come last; move '%.60s' to the end, or give it a length",
                field->name);
    }
}

void lg_resolve(lg_schema *schema, const lg_file *file)
{
    for (size_t i = file->first.structs; i < schema->declared.count; i++)
        resolve_struct(schema, schema->declared.items[i], 1);
    for (size_t i = file->first.blocks; i < schema->blocks.count; i++)
        resolve_block(schema, schema->blocks.items[i]);
}
