/* One table of the global names of all outputs, so that a schema that compiles is right in each. */
#include <string.h>

#include "compiler/names.h"
#include "compiler/passes.h"

typedef struct symbol {
    const char *role;
    const lg_yaml_node *node; /* NULL if it is not written in the schema */
    bool is_macro;
    const lg_block *push_constants; /* that it belongs to; a shader declares only one such block */
} symbol;

static const char enum_value[] = "a value of an enum"; /* which may be a keyword by itself */

static void report_clash(lg_schema *schema, const char *name, symbol later, const symbol *earlier)
{
    char roles[160];
    lg_text said = lg_text_over(roles, sizeof roles);
    if (strcmp(later.role, earlier->role) == 0)
        lg_text_add(&said, "%s both here and", later.role);
    else
        lg_text_add(&said, "both %s and %s", later.role, earlier->role);
    if (earlier->node && later.node && earlier->node->file != later.node->file)
        lg_report(schema, later.node, "'%.60s' names %s in %s:%u; rename one", name, roles,
                  earlier->node->file, (unsigned)earlier->node->line);
    else if (earlier->node)
        lg_report(schema, later.node, "'%.60s' names %s on line %u; rename one", name, roles,
                  (unsigned)earlier->node->line);
    else
        lg_report(schema, later.node, "'%.60s' names both %s and %s; choose another name", name,
                  later.role, earlier->role);
}

static void claim(lg_schema *schema, const char *name, symbol owner)
{
    symbol *stored = lg_arena_alloc(&schema->arena, 1, sizeof *stored);
    if (!name || !stored)
        return;
    /* A name that was bad as written has been reported; a prefix can spoil a good one. */
    const char *problem = owner.node ? lg_name_problem(name) : NULL;
    const symbol *earlier = lg_table_find(&schema->symbols, name);
    if (problem && (!lg_name_problem(owner.node->text) || owner.role == enum_value)) {
        lg_report(schema, owner.node, "in the outputs this becomes '%.60s', which %s", name,
                  problem);
    } else if (earlier && (!owner.push_constants || !earlier->push_constants ||
                           owner.push_constants == earlier->push_constants)) {
        report_clash(schema, name, owner, earlier);
    } else {
        *stored = owner;
        lg_table_put(&schema->symbols, &schema->arena, name, stored);
    }
}

static void claim_builtins(lg_schema *schema)
{
    static const char *const functions[] = {"main", "lg_half_to_float", "lg_float_to_half"};
    for (size_t i = 0; i < LG_COUNT(functions); i++)
        claim(schema, functions[i], (symbol){"a function", NULL, false, NULL});
    for (size_t i = 0; i < schema->wrappers.count; i++)
        claim(schema, schema->wrappers.items[i]->symbol,
              (symbol){"a wrapper type", NULL, true, NULL});
}

static void claim_block(lg_schema *schema, const lg_block *block)
{
    const lg_struct *body = &block->body;
    const lg_block *pushed = block->kind == LG_PUSH_CONSTANT ? block : NULL;
    claim(schema, body->symbol, (symbol){"a block", body->key, false, NULL});
    claim(schema, lg_arena_format(&schema->arena, "%s_SIZE", body->symbol),
          (symbol){"the size of a block", body->key, true, NULL});
    if (block->record && lg_runtime_member(block->record))
        claim(schema, lg_arena_format(&schema->arena, "%s_dtype", body->symbol),
              (symbol){"the NumPy function of a block", body->key, false, NULL});
    claim(schema, block->instance_symbol,
          (symbol){"an instance", block->instance_node, false, pushed});
    for (size_t i = 0; !block->instance && block->kind != LG_REFERENCE && i < body->field_count;
         i++)
        claim(
            schema, body->fields[i].name,
            (symbol){"a field of a block without 'instance'", body->fields[i].key, false, pushed});
}

static void claim_enum(lg_schema *schema, const lg_enum *enumeration)
{
    claim(schema, enumeration->symbol, (symbol){"an enum", enumeration->key, false, NULL});
    for (size_t i = 0; i < enumeration->value_count; i++) {
        const lg_definition *value = &enumeration->values[i];
        claim(schema, value->symbol, (symbol){enum_value, value->key, true, NULL});
    }
}

/* A constant for a block's set or binding gives way to any name that the schema has. */
static const char *claim_if_free(lg_schema *schema, const lg_table *fields, const lg_block *block,
                                 const char *suffix)
{
    const char *name = lg_arena_format(&schema->arena, "%s_%s", block->body.symbol, suffix);
    if (!name || lg_table_find(&schema->symbols, name) || lg_table_find(fields, name))
        return NULL;
    claim(schema, name, (symbol){"a constant of a block", NULL, true, NULL});
    return name;
}

/* The preprocessor replaces a macro's name even where it stands for a field. */
static void check_fields(lg_schema *schema, const lg_struct *owner, lg_table *like_constants)
{
    for (size_t i = 0; i < owner->field_count; i++) {
        const lg_field *field = &owner->fields[i];
        const symbol *global = lg_table_find(&schema->symbols, field->name);
        if (strstr(field->name, "_SET") || strstr(field->name, "_BINDING"))
            lg_table_put(like_constants, &schema->arena, field->name, (void *)field);
        if (global && global->is_macro)
            report_clash(schema, field->name, (symbol){"a field", field->key, false, NULL}, global);
    }
}

void lg_claim_symbols(lg_schema *schema)
{
    claim_builtins(schema);
    for (size_t i = 0; i < schema->constants.count; i++) {
        const lg_definition *constant = schema->constants.items[i];
        claim(schema, constant->symbol, (symbol){"a constant", constant->key, true, NULL});
    }
    for (size_t i = 0; i < schema->enums.count; i++)
        claim_enum(schema, schema->enums.items[i]);
    for (size_t i = 0; i < schema->declared.count; i++) {
        const lg_struct *structure = schema->declared.items[i];
        claim(schema, structure->symbol, (symbol){"a struct", structure->key, false, NULL});
    }
    for (size_t i = 0; i < schema->mirrors.count; i++) {
        const lg_mirror *mirror = schema->mirrors.items[i];
        const lg_struct *structure = mirror->record->structure;
        if (strcmp(mirror->symbol, structure->symbol) != 0)
            claim(schema, mirror->symbol,
                  (symbol){"a C type of a struct", structure->key, false, NULL});
    }
    for (size_t i = 0; i < schema->blocks.count; i++)
        claim_block(schema, schema->blocks.items[i]);

    lg_table fields = {0};
    for (size_t i = 0; i < schema->declared.count; i++)
        check_fields(schema, schema->declared.items[i], &fields);
    for (size_t i = 0; i < schema->blocks.count; i++) {
        const lg_block *block = schema->blocks.items[i];
        if (block->instance || block->kind == LG_REFERENCE)
            check_fields(schema, &block->body, &fields);
    }
    for (size_t i = 0; i < schema->blocks.count; i++) {
        lg_block *block = schema->blocks.items[i];
        if (lg_is_bound(block->kind)) {
            block->set_symbol = claim_if_free(schema, &fields, block, "SET");
            block->binding_symbol = claim_if_free(schema, &fields, block, "BINDING");
        }
    }
}
