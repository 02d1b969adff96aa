/* A schema written back as YAML. */
#include <inttypes.h>
#include <string.h>

#include "emit/emit.h"

static void write_doc(lg_text *out, const char *indent, const char *doc)
{
    if (doc) {
        lg_text_add(out, "%sdoc: ", indent);
        lg_text_quote(out, doc);
        lg_text_add(out, "\n");
    }
}

static void write_expression(lg_text *out, const lg_dimension *dimension)
{
    for (const char *at = dimension->expression; *at; at++)
        lg_text_append(out, *at == '\n' || *at == '\t' ? " " : at, 1);
}

void lg_write_qualifiers_key(lg_text *out, const char *before, uint32_t qualifiers)
{
    if (!qualifiers)
        return;
    lg_text_add(out, "%squalifiers: [", before);
    for (size_t i = 0; lg_qualifier_names[i]; i++)
        if (qualifiers >> i & 1U)
            lg_text_add(out, "%s%s", lg_qualifier_names[i], qualifiers >> i > 1 ? ", " : "]");
}

void lg_write_memory_keys(lg_text *out, uint32_t qualifiers, uint64_t address_alignment)
{
    const uint32_t access = qualifiers & (LG_NO_READS | LG_NO_WRITES);
    if (access == LG_NO_READS || access == LG_NO_WRITES) {
        lg_text_add(out, "    access: %s\n",
                    lg_access_names[access == LG_NO_READS ? LG_WRITE_ONLY : LG_READ_ONLY]);
        qualifiers -= access;
    }
    lg_write_qualifiers_key(out, "    ", qualifiers);
    lg_text_append(out, "\n", qualifiers != 0);
    if (address_alignment != LG_REFERENCE_ALIGNMENT)
        lg_text_add(out, "    align: %" PRIu64 "\n", address_alignment);
}

static void write_field(lg_text *out, const lg_field *field)
{
    const bool in_braces =
        field->doc || field->row_major || field->offset_node || field->qualifiers;
    const char *quote = in_braces && field->rank ? "\"" : "";
    lg_text_add(out, "      %s: %s%s%s", field->name, in_braces ? "{type: " : "", quote,
                lg_type_symbol(field));
    for (uint32_t i = 0; i < field->rank; i++) {
        lg_text_add(out, "[");
        write_expression(out, &field->dimensions[i]);
        lg_text_add(out, "]");
    }
    lg_text_add(out, "%s%s", quote, field->row_major ? ", row_major: true" : "");
    if (field->offset_node)
        lg_text_add(out, ", offset: %" PRIu64, field->offset);
    lg_write_qualifiers_key(out, ", ", field->qualifiers);
    if (field->doc) {
        lg_text_add(out, ", doc: ");
        lg_text_quote(out, field->doc);
    }
    lg_text_add(out, "%s\n", in_braces ? "}" : "");
}

static void write_block_keys(lg_text *out, const lg_block *block)
{
    lg_text_add(out, "    kind: %s\n    layout: %s\n", lg_kind_names[block->kind],
                lg_layout_names[block->layout]);
    if (lg_is_bound(block->kind))
        lg_text_add(out, "    set: %u\n    binding: %u\n", (unsigned)block->set,
                    (unsigned)block->binding);
    if (block->instance)
        lg_text_add(out, "    instance: %s\n", block->instance_symbol);
    lg_write_memory_keys(out, block->qualifiers, block->address_alignment);
    if (block->has_count && block->count.length) {
        lg_text_add(out, "    count: \"");
        write_expression(out, &block->count);
        lg_text_add(out, "\"\n");
    } else if (block->has_count) {
        lg_text_add(out, "    count: runtime\n");
    }
}

static void write_body(lg_text *out, const lg_struct *body, const lg_block *block)
{
    lg_text_add(out, "  %s:\n", body->symbol);
    write_doc(out, "    ", body->doc);
    if (block)
        write_block_keys(out, block);
    lg_text_add(out, "    fields:\n");
    for (size_t i = 0; i < body->field_count; i++)
        write_field(out, &body->fields[i]);
}

static void write_enum(lg_text *out, const lg_enum *enumeration)
{
    lg_text_add(out, "  %s:\n", enumeration->symbol);
    write_doc(out, "    ", enumeration->doc);
    lg_text_add(out, "%s    values:\n", enumeration->is_flags ? "    flags: true\n" : "");
    for (size_t i = 0; i < enumeration->value_count; i++)
        lg_text_add(out, "      %s: %" PRId64 "\n", enumeration->values[i].name,
                    enumeration->values[i].value);
}

char *lg_emit_schema(const lg_schema *schema)
{
    lg_text out = {0};
    lg_text_add(&out, "name: %s%s\n", schema->prefix, schema->root->name);
    write_doc(&out, "", schema->root->doc);
    for (size_t i = 0; i < schema->constants.count; i++)
        lg_text_add(&out, "%s  %s: %" PRId64 "\n", i ? "" : "constants:\n",
                    schema->constants.items[i]->name, schema->constants.items[i]->value);
    for (size_t i = 0; i < schema->enums.count; i++) {
        lg_text_add(&out, "%s", i ? "" : "enums:\n");
        write_enum(&out, schema->enums.items[i]);
    }
    for (size_t i = 0; i < schema->structs.count; i++) {
        lg_text_add(&out, "%s", i ? "" : "structs:\n");
        write_body(&out, schema->structs.items[i], NULL);
    }
    for (size_t i = 0; i < schema->blocks.count; i++) {
        lg_text_add(&out, "%s", i ? "" : "blocks:\n");
        write_body(&out, &schema->blocks.items[i]->body, schema->blocks.items[i]);
    }
    return lg_text_take(&out);
}
