/* `explain`: the offsets of every record and what lies between them, as a table or as JSON. */
#include <inttypes.h>
#include <string.h>

#include "cli/cli.h"
#include "compiler/padding.h"
#include "emit/emit.h"

enum { NAME_COLUMN = 32, WIDEST_NAME = 32 };

static void write_row_start(lg_text *out, uint64_t offset, uint64_t size)
{
    lg_text_add(out, "%10" PRIu64 "%10" PRIu64, offset, size);
}

static void write_hole_row(lg_text *out, const lg_record *record, size_t index)
{
    const lg_hole hole = lg_hole_before(record, index);
    if (!hole.size)
        return;
    write_row_start(out, hole.offset, hole.size);
    lg_write_gap(out, NAME_COLUMN);
    lg_text_add(out, "-- %" PRIu64 " byte%s of padding ", hole.size, hole.size == 1 ? "" : "s");
    if (index < record->structure->field_count)
        lg_text_add(out, "before %s", record->members[index].field->name);
    else
        lg_text_add(out, "at the end");
    lg_text_add(out, ": %s\n", hole.rule);
}

static void write_member_rows(lg_text *out, const lg_member *member, size_t name_width)
{
    const lg_field *field = member->field;
    if (lg_is_runtime_array(field))
        lg_text_add(out, "%10" PRIu64 "%10s", member->offset, "runtime");
    else
        write_row_start(out, member->offset, member->size);
    if (field->rank)
        lg_text_add(out, "%10" PRIu64, member->stride);
    lg_write_gap(out, NAME_COLUMN);
    lg_text_add(out, "%-*s  ", (int)name_width, field->name);
    lg_write_device_type(out, member);
    if (member->matrix_stride)
        lg_text_add(out, ", %" PRIu64 " bytes apart", member->matrix_stride);
    if (field->enumeration || field->referent)
        lg_text_add(out, "%s", field->referent ? ", an address" : ", a uint");
    lg_text_add(out, "\n");
}

static void write_inner_row(lg_text *out, const lg_record *record, const lg_member *member)
{
    const lg_hole hole = lg_hole_inside(record, member);
    if (!hole.size)
        return;
    lg_write_gap(out, NAME_COLUMN);
    lg_text_add(out, "-- %" PRIu64 " byte%s of padding after each %s: %s\n", hole.size,
                hole.size == 1 ? "" : "s", lg_inner_part(member), hole.rule);
}

static void write_title(lg_text *out, const lg_record *record)
{
    const lg_block *block = record->block;
    lg_text_add(out, "%s%s %s: ", out->length ? "\n" : "", block ? "block" : "struct",
                record->structure->name);
    if (block)
        lg_write_interface(out, block);
    else
        lg_text_add(out, "%s%s, aligned to %" PRIu64, lg_layout_names[record->layout],
                    record->row_major ? ", row-major" : "", record->alignment);
    lg_text_add(out, ", %" PRIu64, record->size);
    if (lg_runtime_member(record))
        lg_text_add(out, " + %" PRIu64 " n", lg_block_runtime_stride(block));
    lg_text_add(out, " bytes");
    if (record->padding)
        lg_text_add(out, ", %" PRIu64 " of them padding", record->padding);
    lg_text_add(out, "\n    offset      size    stride  field\n");
}

static void write_table(lg_text *out, const lg_record *record, const lg_order *order)
{
    const size_t count = record->structure->field_count;
    size_t name_width = 0;
    for (size_t i = 0; i < count; i++) {
        const size_t length = strlen(record->members[i].field->name);
        name_width = length > name_width && length <= WIDEST_NAME ? length : name_width;
    }
    write_title(out, record);
    for (size_t i = 0; i < count; i++) {
        write_hole_row(out, record, i);
        write_member_rows(out, &record->members[i], name_width);
        write_inner_row(out, record, &record->members[i]);
    }
    write_hole_row(out, record, count);
    if (order->size >= record->size)
        return;
    lg_text_add(out, "    This order takes %" PRIu64 " bytes, %" PRIu64 " fewer:", order->size,
                record->size - order->size);
    for (size_t i = 0; i < count; i++)
        lg_text_add(out, " %s%s", order->members[i]->field->name, i + 1 < count ? "," : "\n");
}

/* JSON. Names and rules need no escaping. */

static void write_json_number(lg_text *out, const char *key, bool exists, uint64_t value)
{
    if (exists)
        lg_text_add(out, ", \"%s\": %" PRIu64, key, value);
    else
        lg_text_add(out, ", \"%s\": null", key);
}

static void write_json_qualifiers(lg_text *out, uint32_t qualifiers)
{
    lg_text_add(out, "%s", qualifiers ? ", \"qualifiers\": [" : "");
    for (size_t i = 0; lg_qualifier_names[i]; i++)
        if (qualifiers >> i & 1U)
            lg_text_add(out, "\"%s\"%s", lg_qualifier_names[i], qualifiers >> i > 1 ? ", " : "]");
}

static void write_json_member(lg_text *out, const lg_record *record, const lg_member *member)
{
    const lg_field *field = member->field;
    lg_text_add(out, "{\"name\": \"%s\", \"type\": \"", field->name);
    lg_spell_type(out, field);
    lg_text_add(out, "\", \"offset\": %" PRIu64, member->offset);
    write_json_number(out, "size", !lg_is_runtime_array(field), member->size);
    write_json_number(out, "alignment", true, member->alignment);
    write_json_number(out, "stride", field->rank, member->stride);
    write_json_number(out, "matrix_stride", member->matrix_stride, member->matrix_stride);
    lg_text_add(out, ", \"row_major\": %s", member->row_major ? "true" : "false");
    if (field->enumeration || field->referent)
        lg_text_add(out, ", \"%s\": \"%s\"", field->referent ? "reference" : "enum",
                    field->type_name);
    write_json_qualifiers(out, field->qualifiers);
    const lg_hole inner = lg_hole_inside(record, member);
    if (inner.size)
        lg_text_add(out,
                    ", \"inner_padding\": {\"size\": %" PRIu64
                    ", \"after_each\": \"%s\", \"rule\": \"%s\"}",
                    inner.size, lg_inner_part(member), inner.rule);
    if (field->doc) {
        lg_text_add(out, ", \"doc\": ");
        lg_text_quote(out, field->doc);
    }
    lg_text_add(out, "}");
}

static void write_json_holes(lg_text *out, const lg_record *record)
{
    const size_t count = record->structure->field_count;
    const char *separator = "";
    for (size_t i = 0; i <= count; i++) {
        const lg_hole hole = lg_hole_before(record, i);
        if (!hole.size)
            continue;
        lg_text_add(out, "%s\n    {\"offset\": %" PRIu64 ", \"size\": %" PRIu64 ", \"before\": ",
                    separator, hole.offset, hole.size);
        if (i < count)
            lg_text_quote(out, record->members[i].field->name);
        else
            lg_text_add(out, "null");
        lg_text_add(out, ", \"rule\": \"%s\"}", hole.rule);
        separator = ",";
    }
}

static void write_json(lg_text *out, const lg_record *record, const lg_order *order)
{
    const size_t count = record->structure->field_count;
    const lg_block *block = record->block;
    lg_text_add(out, "\n  {\"name\": \"%s\", \"layout\": \"%s\"", record->structure->name,
                lg_layout_names[record->layout]);
    if (block) {
        lg_text_add(out, ", \"kind\": \"%s\"", lg_kind_names[block->kind]);
        write_json_number(out, "set", lg_is_bound(block->kind), block->set);
        write_json_number(out, "binding", lg_is_bound(block->kind), block->binding);
        write_json_number(out, "runtime_stride", lg_runtime_member(record) != NULL,
                          lg_block_runtime_stride(block));
        write_json_number(out, "align", block->kind == LG_REFERENCE, block->address_alignment);
        write_json_qualifiers(out, block->qualifiers);
    } else {
        lg_text_add(out, ", \"row_major\": %s", record->row_major ? "true" : "false");
    }
    write_json_number(out, "size", true, record->size);
    write_json_number(out, "alignment", true, record->alignment);
    write_json_number(out, "padding", true, record->padding);
    lg_text_add(out, ",\n   \"fields\": [");
    for (size_t i = 0; i < count; i++) {
        lg_text_add(out, "%s\n    ", i ? "," : "");
        write_json_member(out, record, &record->members[i]);
    }
    lg_text_add(out, "],\n   \"holes\": [");
    write_json_holes(out, record);
    lg_text_add(out, "],\n   \"better_order\": ");
    if (order->size >= record->size) {
        lg_text_add(out, "null}");
        return;
    }
    lg_text_add(out, "{\"size\": %" PRIu64 ", \"fields\": [", order->size);
    for (size_t i = 0; i < count; i++)
        lg_text_add(out, "%s\"%s\"", i ? ", " : "", order->members[i]->field->name);
    lg_text_add(out, "]}}");
}

static void write_records(lg_text *out, cli_arguments *arguments, const lg_schema *schema,
                          bool of_blocks)
{
    for (size_t i = 0, written = 0; i < schema->records.count && !out->failed; i++) {
        const lg_record *record = schema->records.items[i];
        lg_order order;
        if ((record->block != NULL) != of_blocks)
            continue;
        lg_text_append(out, ",", arguments->json && written++);
        if (lg_find_order(&order, &arguments->arena, record))
            (arguments->json ? write_json : write_table)(out, record, &order);
        else
            out->failed = true;
    }
}

static void write_enum(lg_text *out, const lg_enum *enumeration)
{
    lg_text_add(out, "%s%s %s: ", out->length ? "\n" : "", enumeration->is_flags ? "flags" : "enum",
                enumeration->name);
    for (size_t i = 0; i < enumeration->value_count; i++)
        lg_text_add(out, "%s = %" PRId64 "%s", enumeration->values[i].name,
                    enumeration->values[i].value, i + 1 < enumeration->value_count ? ", " : "\n");
}

static void write_json_enum(lg_text *out, const lg_enum *enumeration)
{
    lg_text_add(out, "\n  {\"name\": \"%s\", \"flags\": %s, \"values\": {", enumeration->name,
                enumeration->is_flags ? "true" : "false");
    for (size_t i = 0; i < enumeration->value_count; i++)
        lg_text_add(out, "\"%s\": %" PRId64 "%s", enumeration->values[i].name,
                    enumeration->values[i].value, i + 1 < enumeration->value_count ? ", " : "}}");
}

cli_status cli_explain(cli_arguments *arguments)
{
    lg_schema *schema = NULL;
    const cli_status status = cli_compile(arguments, &schema);
    if (status != CLI_OK)
        return status;
    lg_text out = {0};
    if (arguments->json)
        lg_text_add(&out, "{\"name\": \"%s\",\n \"enums\": [", schema->root->name);
    for (size_t i = 0; i < schema->enums.count; i++) {
        lg_text_append(&out, ",", arguments->json && i);
        (arguments->json ? write_json_enum : write_enum)(&out, schema->enums.items[i]);
    }
    lg_text_add(&out, "%s", arguments->json ? "],\n \"structs\": [" : "");
    write_records(&out, arguments, schema, false);
    lg_text_add(&out, "%s", arguments->json ? "],\n \"blocks\": [" : "");
    write_records(&out, arguments, schema, true);
    lg_text_add(&out, "%s", arguments->json ? "]}\n" : "");
    lg_schema_destroy(&schema);
    return cli_print(&out);
}
