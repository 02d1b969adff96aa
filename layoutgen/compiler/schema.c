/* Questions about a compiled schema. */
#include "compiler/schema.h"

#include <inttypes.h>

const char *const lg_kind_names[] = {"buffer", "uniform", "push_constant", "reference", NULL};
const char *const lg_access_names[] = {"readwrite", "readonly", "writeonly", NULL};
const char *const lg_qualifier_names[] = {"coherent",
                                          "volatile",
                                          "restrict",
                                          "readonly",
                                          "writeonly",
                                          "devicecoherent",
                                          "queuefamilycoherent",
                                          "workgroupcoherent",
                                          "subgroupcoherent",
                                          "nonprivate",
                                          NULL};

lg_place lg_place_of(const lg_schema *schema, const lg_yaml_node *node, uint32_t shift)
{
    const lg_file *file = schema->root;
    for (size_t i = 0; node && i < schema->opened.count; i++)
        if (schema->opened.items[i]->yaml.file == node->file)
            file = schema->opened.items[i];
    if (!file)
        return (lg_place){0};
    return lg_yaml_place(&file->yaml, node ? node->line : 0, node ? node->column + shift : 0);
}

const char *lg_type_symbol(const lg_field *field)
{
    if (field->structure)
        return field->structure->symbol;
    if (field->referent)
        return field->referent->body.symbol;
    return field->enumeration ? field->enumeration->symbol : field->type_name;
}

const lg_member *lg_runtime_member(const lg_record *record)
{
    const lg_member *last = &record->members[record->structure->field_count - 1];
    return lg_is_runtime_array(last->field) ? last : NULL;
}

uint64_t lg_member_stride(const lg_member *member, uint32_t depth)
{
    uint64_t stride = member->stride;
    for (uint32_t i = depth + 1; i < member->field->rank; i++)
        stride *= member->field->dimensions[i].length;
    return stride;
}

uint32_t lg_schema_scalars(const lg_schema *schema)
{
    uint32_t scalars = 0;
    for (size_t i = 0; i < schema->records.count; i++)
        scalars |= schema->records.items[i]->structure->scalars;
    return scalars;
}

uint32_t lg_all_qualifiers(const lg_block *block)
{
    uint32_t qualifiers = block->qualifiers;
    for (size_t i = 0; i < block->body.field_count; i++)
        qualifiers |= block->body.fields[i].qualifiers;
    return qualifiers;
}

uint64_t lg_widest_scalar(const lg_struct *structure)
{
    uint64_t widest = 1;
    for (int scalar = 0; scalar < LG_SCALAR_COUNT; scalar++)
        if ((structure->scalars >> scalar & 1U) && lg_scalars[scalar].size > widest)
            widest = lg_scalars[scalar].size;
    return widest;
}

void lg_spell_type(lg_text *out, const lg_field *field)
{
    lg_text_add(out, "%s", field->type_name);
    for (uint32_t i = 0; i < field->rank; i++) {
        if (field->dimensions[i].length)
            lg_text_add(out, "[%" PRIu64 "]", field->dimensions[i].length);
        else
            lg_text_add(out, "[]");
    }
}

lg_constant lg_constant_at(const lg_schema *schema, size_t index)
{
    if (index >= schema->constants.count)
        return (lg_constant){0};
    return (lg_constant){schema->constants.items[index]->name,
                         schema->constants.items[index]->value};
}

const char *lg_file_at(const lg_schema *schema, size_t index)
{
    return index < schema->files.count ? schema->files.items[index]->yaml.file : NULL;
}

const lg_enum *lg_enum_at(const lg_schema *schema, size_t index)
{
    return index < schema->enums.count ? schema->enums.items[index] : NULL;
}

const lg_enum *lg_enum_find(const lg_schema *schema, const char *name)
{
    return lg_table_find(&schema->enums_by_name, name);
}

const char *lg_enum_name(const lg_enum *enumeration)
{
    return enumeration->name;
}

bool lg_enum_is_flags(const lg_enum *enumeration)
{
    return enumeration->is_flags;
}

lg_constant lg_enum_value_at(const lg_enum *enumeration, size_t index)
{
    if (index >= enumeration->value_count)
        return (lg_constant){0};
    return (lg_constant){enumeration->values[index].name, enumeration->values[index].value};
}

size_t lg_block_count(const lg_schema *schema)
{
    return schema->blocks.count;
}

const lg_block *lg_block_at(const lg_schema *schema, size_t index)
{
    return index < schema->blocks.count ? schema->blocks.items[index] : NULL;
}

const lg_block *lg_block_find(const lg_schema *schema, const char *name)
{
    return lg_table_find(&schema->blocks_by_name, name);
}

const char *lg_block_name(const lg_block *block)
{
    return block->body.name;
}

const char *lg_block_instance(const lg_block *block)
{
    return block->instance;
}

lg_block_kind lg_block_kind_of(const lg_block *block)
{
    return block->kind;
}

bool lg_block_is_array(const lg_block *block)
{
    return block->has_count;
}

uint32_t lg_block_set(const lg_block *block)
{
    return block->set;
}

uint32_t lg_block_binding(const lg_block *block)
{
    return block->binding;
}

uint64_t lg_block_runtime_stride(const lg_block *block)
{
    const lg_member *array = lg_runtime_member(block->record);
    return array ? lg_member_stride(array, 0) : 0;
}

uint64_t lg_block_size(const lg_block *block, uint64_t elements)
{
    const uint64_t stride = lg_block_runtime_stride(block);
    if (stride && elements > (UINT64_MAX - block->record->size) / stride)
        return UINT64_MAX;
    return block->record->size + elements * stride;
}
