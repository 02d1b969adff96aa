/* Named numbers: constants and enums. */
#include <string.h>

#include "compiler/expression.h"
#include "compiler/names.h"
#include "compiler/read_value.h"

static void add_constant(lg_schema *schema, const lg_file *file, lg_definition value)
{
    lg_definition *constant = lg_arena_alloc(&schema->arena, 1, sizeof *constant);
    value.name = lg_arena_copy(&schema->arena, value.name, strlen(value.name));
    if (!constant || !value.name)
        return;
    if (!lg_is_identifier(value.name) || strlen(value.name) > LG_MAX_NAME)
        lg_report(schema, value.key, "'%.60s' %s", value.name, lg_name_problem(value.name));
    *constant = value;
    constant->symbol = lg_arena_format(&schema->arena, "%s_%s", file->stem, value.name);
    LG_PUSH(schema, schema->constants, constant);
    lg_table_put(&schema->constants_by_name, &schema->arena, constant->name, constant);
}

/* Adds a constant whose value the caller gave, unless an earlier one has its name. */
static void add_given(lg_schema *schema, const lg_file *file, const lg_constant *given,
                      const lg_yaml_node *key)
{
    if (lg_table_find(&schema->constants_by_name, given->name))
        return;
    const bool is_broken = given->value == INT64_MIN;
    if (is_broken)
        lg_report(schema, key, "'%.60s' is too far below zero; use a smaller number", given->name);
    add_constant(schema, file, (lg_definition){given->name, NULL, given->value, key, is_broken});
}

static void check_overrides(lg_schema *schema, const lg_schema_desc *desc)
{
    for (size_t i = 0; i < desc->override_count; i++) {
        const char *name = desc->overrides[i].name;
        if (lg_table_find(&schema->constants_by_name, name))
            continue;
        const char *nearest = lg_nearest_constant(schema, name);
        if (nearest)
            lg_report(schema, NULL, "there is no constant '%.60s' to set; did you mean '%s'?", name,
                      nearest);
        else
            lg_report(schema, NULL, "there is no constant '%.60s' to set; add it to 'constants'",
                      name);
    }
}

void lg_read_constants(lg_schema *schema, const lg_file *file, const lg_schema_desc *desc)
{
    lg_table overrides = {0};
    for (size_t i = 0; i < desc->override_count; i++)
        lg_table_put(&overrides, &schema->arena, desc->overrides[i].name,
                     (void *)&desc->overrides[i]);
    for (size_t i = 0; i < desc->predefined_count; i++) {
        const lg_constant *given = lg_table_find(&overrides, desc->predefined[i].name);
        add_given(schema, schema->root, given ? given : &desc->predefined[i], NULL);
    }

    const lg_yaml_node *section = lg_yaml_find(file->yaml.root, "constants");
    const size_t count = lg_read_mapping(schema, section, "WIDTH: 16") ? section->count : 0;
    for (size_t i = 0; i < count; i++) {
        const lg_yaml_entry entry = section->entries[i];
        const lg_constant *given = lg_table_find(&overrides, entry.key->text);
        lg_definition constant = {.name = entry.key->text, .key = entry.key};
        constant.is_broken = !lg_read_integer(schema, entry.value, "a constant", -INT64_MAX,
                                              INT64_MAX, &constant.value);
        const lg_definition *earlier = lg_table_find(&schema->constants_by_name, constant.name);
        if (earlier && earlier->key)
            lg_report(schema, entry.key, "%s has a constant '%.60s' too; rename one",
                      earlier->key->file, constant.name);
        else if (given)
            add_given(schema, file, given, entry.key);
        else if (!earlier)
            add_constant(schema, file, constant);
    }
    if (file == schema->root)
        check_overrides(schema, desc);
}

static void read_value(lg_schema *schema, lg_enum *enumeration, lg_yaml_entry entry)
{
    enum { FLAG_BITS = 32 };
    const size_t position = enumeration->value_count;
    const lg_yaml_node *name = entry.key ? entry.key : entry.value;
    int64_t value = (int64_t)position;
    if (!name->text[0] || name->text[lg_word_length(name->text)]) {
        lg_report(schema, name, "'%.60s' is not a name; use letters, digits and _", name->text);
        return;
    }
    if (entry.key)
        lg_read_integer(schema, entry.value, "a value", 0, UINT32_MAX, &value);
    else if (enumeration->is_flags && position == FLAG_BITS)
        lg_report(schema, name, "a uint holds %d flags; split '%.60s'", FLAG_BITS,
                  enumeration->name);
    else if (enumeration->is_flags)
        value = INT64_C(1) << position % FLAG_BITS;
    const char *symbol =
        lg_arena_format(&schema->arena, "%.200s_%s", enumeration->symbol, name->text);
    enumeration->values[enumeration->value_count++] =
        (lg_definition){name->text, symbol, value, name, false};
}

static void read_enum(lg_schema *schema, lg_yaml_entry entry)
{
    const lg_yaml_node *node = entry.value;
    const lg_yaml_node *values = lg_yaml_find(node, "values");
    const size_t count = values ? values->count : 0;
    lg_enum *enumeration = lg_arena_alloc(&schema->arena, 1, sizeof *enumeration);
    if (!enumeration)
        return;
    *enumeration = (lg_enum){
        .name = lg_read_name(schema, entry.key),
        .symbol = lg_arena_format(&schema->arena, "%s%s", schema->prefix, entry.key->text),
        .doc = lg_read_doc(schema, lg_yaml_find(node, "doc")),
        .key = entry.key,
        .is_flags = lg_read_truth(schema, lg_yaml_find(node, "flags")),
        .values = lg_arena_alloc(&schema->arena, count, sizeof(lg_definition))};
    if ((node->kind != LG_YAML_MAPPING || lg_read_keys(schema, node, lg_enum_keys)) && !count)
        lg_report(schema, entry.key, "'%.60s' has no values; list them, as in 'values: [off, on]'",
                  enumeration->name);
    for (size_t i = 0; i < count && !schema->arena.failed; i++)
        read_value(schema, enumeration, values->entries[i]);
    LG_PUSH(schema, schema->enums, enumeration);
    lg_table_put(&schema->enums_by_name, &schema->arena, enumeration->name, enumeration);
}

void lg_read_enums(lg_schema *schema, const lg_file *file)
{
    const lg_yaml_node *section = lg_yaml_find(file->yaml.root, "enums");
    if (lg_read_mapping(schema, section, "Kind: {values: [point, spot]}"))
        for (size_t i = 0; i < section->count; i++)
            read_enum(schema, section->entries[i]);
}
