/* The shape of a schema file: its sections and their keys. */
#include <string.h>

#include "compiler/names.h"
#include "compiler/read_value.h"

/* The file's name without folder and extension. */
static const char *default_name(lg_schema *schema, const lg_file *file)
{
    const char *name = lg_base_name(file->yaml.file);
    const char *dot = strrchr(name, '.');
    return lg_arena_copy(&schema->arena, name, dot ? (size_t)(dot - name) : strlen(name));
}

/* Keeps the runs of letters and digits, joined by single underscores. */
static const char *as_identifier(lg_schema *schema, const char *name)
{
    char words[LG_MAX_NAME / 2];
    lg_text text = lg_text_over(words, sizeof words);
    for (bool is_apart = false; *name; name++) {
        const char letter[] = {*name, '\0'};
        const bool is_kept = *name != '_' && lg_word_length(letter);
        if (is_kept)
            lg_text_add(&text, "%s%s", is_apart && text.length ? "_" : "", letter);
        is_apart = !is_kept;
    }
    const bool is_reserved = (words[0] == 'g' || words[0] == 'G') &&
                             (words[1] == 'l' || words[1] == 'L') && (!words[2] || words[2] == '_');
    if (lg_is_identifier(words) && !is_reserved)
        return lg_arena_copy(&schema->arena, words, text.length);
    return lg_arena_format(&schema->arena, "layout%s%s", words[0] ? "_" : "", words);
}

static void name_file(lg_schema *schema, lg_file *file)
{
    const lg_yaml_node *node = lg_yaml_find(file->yaml.root, "name");
    if (node && !node->text[0])
        lg_report(schema, node, "the name is missing; write a word such as 'name: scene'");
    const char *name = node ? node->text : default_name(schema, file);
    file->name = name ? as_identifier(schema, name) : NULL;
    char *stem =
        file->name ? lg_arena_format(&schema->arena, "%s%s", schema->prefix, file->name) : NULL;
    for (size_t i = strlen(schema->prefix); stem && stem[i]; i++)
        if (stem[i] >= 'a' && stem[i] <= 'z')
            stem[i] = (char)(stem[i] - 'a' + 'A');
    file->stem = stem;
}

void lg_name_files(lg_schema *schema, const char *prefix)
{
    if (prefix[0] && !lg_is_identifier(prefix)) {
        lg_report(schema, NULL,
                  "the prefix '%.60s' cannot start a name; use letters, digits and _, and no digit "
                  "first",
                  prefix);
        prefix = "";
    }
    schema->prefix = lg_arena_copy(&schema->arena, prefix, strlen(prefix));
    for (size_t i = 0; schema->prefix && i < schema->files.count; i++)
        name_file(schema, schema->files.items[i]);
}

/* Structs and blocks. */

static bool read_field(lg_schema *schema, lg_yaml_entry entry, lg_field *field)
{
    const lg_yaml_node *node = entry.value;
    field->key = entry.key;
    field->name = lg_read_name(schema, entry.key);
    field->type_node = node;
    if (node->kind != LG_YAML_MAPPING)
        return lg_read_type(schema, field);

    const bool has_known_keys = lg_read_keys(schema, node, lg_field_keys);
    const lg_yaml_node *type = lg_yaml_find(node, "type");
    const lg_yaml_node *offset_node = lg_yaml_find(node, "offset");
    int64_t offset = 0;
    field->doc = lg_read_doc(schema, lg_yaml_find(node, "doc"));
    field->row_major = lg_read_truth(schema, lg_yaml_find(node, "row_major"));
    field->qualifiers_node = lg_yaml_find(node, "qualifiers");
    field->qualifiers = lg_read_qualifiers(schema, field->qualifiers_node);
    if (lg_read_integer(schema, offset_node, "an offset", 0, LG_SIZE_LIMIT - 1, &offset))
        field->offset_node = offset_node;
    field->offset = (uint64_t)offset;
    field->type_node = type ? type : node;
    return (type || has_known_keys) && lg_read_type(schema, field);
}

/* Reads what structs and blocks have in common. False if even the keys are wrong. */
static bool read_body(lg_schema *schema, lg_yaml_entry entry, const lg_key *keys, lg_struct *body)
{
    const size_t errors_before = schema->error_count;
    body->key = entry.key;
    body->name = lg_read_name(schema, entry.key);
    body->symbol = lg_arena_format(&schema->arena, "%s%s", schema->prefix, body->name);
    body->doc = lg_read_doc(schema, lg_yaml_find(entry.value, "doc"));
    const bool has_known_keys =
        lg_read_mapping(schema, entry.value, "fields:") && lg_read_keys(schema, entry.value, keys);
    const lg_yaml_node *fields = lg_yaml_find(entry.value, "fields");
    const size_t count = lg_read_mapping(schema, fields, "position: vec3") ? fields->count : 0;
    if (count == 0 && schema->error_count == errors_before)
        lg_report(schema, entry.key, "'%s' has no fields; list at least one under 'fields'",
                  body->name);
    body->fields = lg_arena_alloc(&schema->arena, count, sizeof *body->fields);
    body->field_count = body->fields ? count : 0;
    body->is_broken = body->field_count == 0;
    for (size_t i = 0; i < body->field_count; i++)
        body->is_broken |= !read_field(schema, fields->entries[i], &body->fields[i]);
    return has_known_keys;
}

static void read_struct(lg_schema *schema, const lg_file *file, lg_yaml_entry entry)
{
    lg_struct *structure = lg_arena_alloc(&schema->arena, 1, sizeof *structure);
    if (!structure)
        return;
    structure->file = file;
    read_body(schema, entry, lg_struct_keys, structure);
    LG_PUSH(schema, schema->declared, structure);
    lg_table_put(&schema->structs_by_name, &schema->arena, structure->name, structure);
}

static void read_instance(lg_schema *schema, const lg_schema_desc *desc, const lg_yaml_node *node,
                          lg_block *block)
{
    const lg_yaml_node *count = lg_yaml_find(node, "count");
    block->instance_node = lg_yaml_find(node, "instance");
    block->instance = lg_read_name(schema, block->instance_node);
    if (block->instance)
        block->instance_symbol = lg_arena_format(
            &schema->arena, "%s%s", desc->prefix_instances ? schema->prefix : "", block->instance);
    if (!count || !lg_is_bound(block->kind))
        return;
    block->has_count = true;
    if (!block->instance)
        lg_report(schema, count, "an array of blocks needs a name; add 'instance'");
    else if (!count->text[0])
        lg_report(schema, count, "the count is missing; write a number, or 'runtime'");
    else if (strcmp(count->text, "runtime") != 0)
        lg_read_dimension(schema, count, 0, strlen(count->text), &block->count);
}

/* Reports the keys that only other kinds of blocks take. */
static void check_kind(lg_schema *schema, const lg_yaml_node *node, lg_block_kind kind)
{
    static const char *const plurals[] = {"buffers", "uniforms", "push constants", "references"};
    const struct {
        const char *name;
        bool is_taken;
    } keys[] = {{"set", lg_is_bound(kind)},      {"binding", lg_is_bound(kind)},
                {"count", lg_is_bound(kind)},    {"instance", kind != LG_REFERENCE},
                {"access", lg_is_storage(kind)}, {"qualifiers", lg_is_storage(kind)},
                {"align", kind == LG_REFERENCE}};
    for (size_t i = 0; i < LG_COUNT(keys); i++) {
        const lg_yaml_node *value = keys[i].is_taken ? NULL : lg_yaml_find(node, keys[i].name);
        if (value)
            lg_report(schema, value, "%s have no %s; remove it", plurals[kind], keys[i].name);
    }
}

static void read_memory_keys(lg_schema *schema, const lg_yaml_node *node, lg_block *block)
{
    const lg_yaml_node *align = lg_yaml_find(node, "align");
    int64_t alignment = LG_REFERENCE_ALIGNMENT;
    const lg_access access = (lg_access)lg_read_choice(schema, lg_yaml_find(node, "access"),
                                                       "access", lg_access_names, 0);
    block->qualifiers = lg_read_qualifiers(schema, lg_yaml_find(node, "qualifiers"));
    if (access != LG_READ_WRITE)
        block->qualifiers |= access == LG_READ_ONLY ? LG_NO_WRITES : LG_NO_READS;
    lg_read_integer(schema, align, "an alignment", 1, LG_SIZE_LIMIT / 2, &alignment);
    if (alignment & (alignment - 1))
        lg_report(schema, align, "an alignment is a power of two; use one such as 4, 8 or 16");
    block->address_alignment = (uint64_t)alignment;
}

/* False if the block needs a binding and has none. */
static bool read_binding(lg_schema *schema, const lg_schema_desc *desc, const lg_yaml_node *node,
                         lg_block *block)
{
    int64_t set = 0;
    int64_t binding = 0;
    const lg_yaml_node *binding_node = lg_yaml_find(node, "binding");
    if (!lg_is_bound(block->kind))
        return true;
    lg_read_integer(schema, lg_yaml_find(node, "set"), "a set", 0, LG_LAST_SET, &set);
    lg_read_integer(schema, binding_node, "a binding", 0, LG_LAST_BINDING, &binding);
    if (desc->assign_bindings) {
        set = 0;
        binding = (int64_t)desc->first_binding + (int64_t)schema->blocks_of_kind[LG_BUFFER] +
                  (int64_t)schema->blocks_of_kind[LG_UNIFORM];
        if (binding > LG_LAST_BINDING)
            lg_report(schema, block->body.key, "bindings end at %d; start lower", LG_LAST_BINDING);
    }
    block->set = (uint32_t)set;
    block->binding = (uint32_t)binding;
    return binding_node || desc->assign_bindings;
}

static void read_block(lg_schema *schema, const lg_file *file, const lg_schema_desc *desc,
                       lg_yaml_entry entry)
{
    const lg_yaml_node *node = entry.value;
    lg_block *block = lg_arena_alloc(&schema->arena, 1, sizeof *block);
    if (!block)
        return;
    block->body.file = file;
    const bool has_known_keys = read_body(schema, entry, lg_block_keys, &block->body);
    const int kind = lg_read_choice(schema, lg_yaml_find(node, "kind"), "kind", lg_kind_names, -1);
    const bool is_understood = has_known_keys && (kind >= 0 || !lg_yaml_find(node, "kind"));
    block->kind = kind < 0 ? LG_BUFFER : (lg_block_kind)kind;
    block->layout =
        (lg_layout)lg_read_choice(schema, lg_yaml_find(node, "layout"), "layout", lg_layout_names,
                                  block->kind == LG_UNIFORM ? LG_STD140 : LG_STD430);
    if (is_understood)
        check_kind(schema, node, block->kind);
    read_memory_keys(schema, node, block);
    read_instance(schema, desc, node, block);
    if (!read_binding(schema, desc, node, block) && is_understood)
        lg_report(schema, entry.key, "'%.60s' has no binding; add one, such as 'binding: %zu'",
                  block->body.name, schema->blocks.count);
    schema->blocks_of_kind[block->kind]++;
    LG_PUSH(schema, schema->blocks, block);
    lg_table_put(&schema->blocks_by_name, &schema->arena, block->body.name, block);
}

/* A reference is a type, which the wanted blocks may need. */
static bool is_wanted(const lg_schema_desc *desc, lg_yaml_entry block)
{
    const lg_yaml_node *kind = lg_yaml_find(block.value, "kind");
    const char *const *name = desc->only_blocks;
    while (name && *name && strcmp(*name, block.key->text) != 0)
        name++;
    return !name || *name || (kind && strcmp(kind->text, lg_kind_names[LG_REFERENCE]) == 0);
}

void lg_read(lg_schema *schema, lg_file *file, const lg_schema_desc *desc)
{
    const lg_yaml_node *root = file->yaml.root;
    if (root->kind != LG_YAML_MAPPING) {
        lg_report_at(schema, lg_yaml_place(&file->yaml, root->line, root->column),
                     "this is not a schema; start one with 'blocks:', or make one from a "
                     "shader with 'layoutgen import'");
        return;
    }
    lg_read_keys(schema, root, lg_file_keys);
    file->doc = lg_read_doc(schema, lg_yaml_find(root, "doc"));
    lg_read_constants(schema, file, desc);
    lg_read_enums(schema, file);

    const lg_yaml_node *structs = lg_yaml_find(root, "structs");
    if (lg_read_mapping(schema, structs, "Particle:"))
        for (size_t i = 0; i < structs->count; i++)
            read_struct(schema, file, structs->entries[i]);

    const lg_yaml_node *blocks = lg_yaml_find(root, "blocks");
    if (lg_read_mapping(schema, blocks, "Particles:"))
        for (size_t i = 0; i < blocks->count; i++)
            if (is_wanted(desc, blocks->entries[i]))
                read_block(schema, file, desc, blocks->entries[i]);

    const size_t declarations = schema->constants.count + schema->enums.count +
                                schema->declared.count + schema->blocks.count;
    if (file == schema->root && !schema->error_count && !declarations)
        lg_report(schema, root, "the schema declares nothing; add a block under 'blocks'");
}
