/* GLSL declarations. The shader compiler assigns the offsets, by the rules that place.c follows.
 * A layout that GLSL lacks is declared as scalar, with its padding spelt out. */
#include <inttypes.h>
#include <string.h>

#include "emit/room.h"
#include "emit/sections.h"

typedef struct needs {
    uint32_t scalars;
    bool scalar_layout, open_arrays, references, scopes;
} needs;

/* A pointer needs no 64-bit integers. */
static void add_needs_of_fields(needs *found, const lg_struct *owner)
{
    for (size_t i = 0; i < owner->field_count; i++)
        if (!owner->fields[i].structure && !owner->fields[i].referent)
            found->scalars |= 1U << owner->fields[i].basic.scalar;
}

static void add_needs_of_block(needs *found, const lg_block *block)
{
    add_needs_of_fields(found, &block->body);
    found->scopes |= lg_all_qualifiers(block) >= 2 * LG_NO_READS;
    found->references |= block->kind == LG_REFERENCE;
    found->scalar_layout |= block->layout == LG_SCALAR_LAYOUT ||
                            !lg_layouts[block->layout].is_in_glsl ||
                            (block->kind == LG_UNIFORM && block->layout == LG_STD430);
    found->open_arrays |= block->has_count && block->count.length == 0;
}

static needs needs_of_types(const lg_schema *schema)
{
    needs found = {0};
    for (size_t i = 0; i < schema->structs.count; i++)
        add_needs_of_fields(&found, schema->structs.items[i]);
    for (size_t i = 0; i < schema->blocks.count; i++) {
        const lg_block *block = schema->blocks.items[i];
        if (block->kind == LG_REFERENCE)
            add_needs_of_block(&found, block);
        /* Its wrappers and padding may be of any scalar. */
        if (!lg_layouts[block->layout].is_in_glsl)
            found.scalars |= block->body.scalars;
    }
    return found;
}

static void write_extensions(lg_text *out, needs found)
{
    enum { FEATURES = 4 };
    const char *names[FEATURES + 2 * LG_SCALAR_COUNT] = {
        found.scalar_layout ? "GL_EXT_scalar_block_layout" : NULL,
        found.open_arrays ? "GL_EXT_nonuniform_qualifier" : NULL,
        found.references ? "GL_EXT_buffer_reference" : NULL,
        found.scopes ? "GL_KHR_memory_scope_semantics" : NULL};
    for (int scalar = 0; scalar < LG_SCALAR_COUNT; scalar++) {
        if (found.scalars >> scalar & 1U) {
            names[FEATURES + scalar] = lg_scalars[scalar].storage_extension;
            names[FEATURES + LG_SCALAR_COUNT + scalar] = lg_scalars[scalar].arithmetic_extension;
        }
    }
    const char *previous = "";
    for (size_t i = 0; i < LG_COUNT(names); i++) {
        if (names[i] && strcmp(names[i], previous) != 0) {
            lg_text_add(out, "%s#extension %s : require\n", previous[0] ? "" : "\n", names[i]);
            previous = names[i];
        }
    }
}

static void write_constant(lg_output *output, const char *symbol, int64_t value)
{
    const char *suffix = value > INT32_MAX ? "u" : "";
    if (value > UINT32_MAX || value < -INT32_MAX)
        suffix = "l";
    lg_text_add(&output->text, "#define %s %s%" PRId64 "%s%s\n", symbol, value < 0 ? "(" : "",
                value, suffix, value < 0 ? ")" : "");
}

static void write_qualifiers(lg_text *out, uint32_t qualifiers)
{
    for (size_t i = 0; lg_qualifier_names[i]; i++)
        if (qualifiers >> i & 1U)
            lg_text_add(out, "%s ", lg_qualifier_names[i]);
}

static const char *type_of(const lg_field *field)
{
    return field->enumeration ? "uint" : lg_type_symbol(field);
}

/* Only a block's member may say row_major, and it speaks for every matrix inside. */
static void write_field(lg_text *out, const lg_field *field, const char *type, bool row_major,
                        bool has_offset)
{
    lg_write_comment(out, &lg_block_comment, 4, field->doc);
    lg_text_add(out, "    ");
    if (has_offset)
        lg_text_add(out, "layout(offset = %" PRIu64 "%s) ", field->offset,
                    row_major ? ", row_major" : "");
    else if (row_major)
        lg_text_add(out, "layout(row_major) ");
    write_qualifiers(out, field->qualifiers);
    lg_text_add(out, "%s %s", type, field->name);
    for (uint32_t axis = 0; axis < field->rank; axis++)
        lg_write_dimension(out, &field->dimensions[axis]);
    lg_text_add(out, ";");
    if (field->enumeration)
        lg_text_add(out, " /* %s */", field->enumeration->symbol);
    lg_text_add(out, "\n");
}

static void write_struct(lg_output *output, const lg_struct *structure)
{
    lg_text *out = &output->text;
    lg_text_add(out, "\n");
    lg_write_comment(out, &lg_block_comment, 0, structure->doc);
    lg_text_add(out, "struct %s {\n", structure->symbol);
    for (size_t i = 0; i < structure->field_count; i++)
        write_field(out, &structure->fields[i], type_of(&structure->fields[i]), false, false);
    lg_text_add(out, "};\n");
}

/* Layouts that GLSL lacks. */

static bool is_foreign(const lg_mirror *mirror)
{
    return !lg_layouts[mirror->record->layout].is_in_glsl;
}

/* Every hole is a multiple of the narrowest scalar around it. */
static void write_padding(lg_text *out, const char *name, uint64_t size, uint32_t scalars)
{
    lg_scalar unit = LG_UINT32;
    for (int scalar = 0; scalar < LG_SCALAR_COUNT; scalar++)
        if (scalars >> scalar & 1U && lg_scalars[scalar].size < lg_scalars[unit].size)
            unit = (lg_scalar)scalar;
    lg_text_add(out, "    %s %s[%" PRIu64 "];\n", lg_scalars[unit].glsl, name,
                size / lg_scalars[unit].size);
}

static void write_wrapper(lg_output *output, const lg_wrapper *wrapper)
{
    lg_text *out = &output->text;
    const char *name = wrapper->symbol;
    lg_text_add(out, "\n#ifndef LAYOUTGEN_%s\n#define LAYOUTGEN_%s\n", name, name);
    lg_text_add(out, "struct %s {\n    %s value;\n", name, lg_basic_spell(wrapper->basic).text);
    write_padding(out, "_pad0", wrapper->stride - wrapper->size, 1U << wrapper->basic.scalar);
    lg_text_add(out, "};\n#endif\n");
}

static void write_wrappers(lg_output *output)
{
    const lg_schema *schema = output->schema;
    lg_table written = {0};
    for (size_t i = 0; i < schema->mirrors.count; i++) {
        const lg_mirror *mirror = schema->mirrors.items[i];
        for (size_t j = 0; is_foreign(mirror) && j < mirror->slot_count; j++) {
            const lg_wrapper *wrapper = mirror->slots[j].wrapper;
            if (wrapper && !lg_table_find(&written, wrapper->symbol)) {
                lg_table_put(&written, &output->arena, wrapper->symbol, output);
                write_wrapper(output, wrapper);
            }
        }
    }
}

static const char *padded_name(lg_output *output, const lg_mirror *mirror)
{
    return lg_local_name(output, lg_format(output, "%s_padded", mirror->symbol));
}

static const char *padded_type(lg_output *output, const lg_slot *slot)
{
    const lg_field *field = slot->member->field;
    if (slot->mirror)
        return padded_name(output, slot->mirror);
    if (!lg_is_matrix(field))
        return slot->wrapper ? slot->wrapper->symbol : type_of(field);
    const lg_basic stored = lg_stored_basic(slot);
    if (stored.rows > 4)
        lg_refuse(output, field->key,
                  "GLSL has no matrix with the strides of '%s'; give the block 'layout: std140'",
                  field->name);
    const lg_basic turned = {stored.scalar, stored.rows, stored.columns};
    return lg_format(output, "%s", lg_basic_spell(slot->member->row_major ? turned : stored).text);
}

static void write_padded_fields(lg_output *output, const lg_mirror *mirror)
{
    const lg_record *record = mirror->record;
    for (size_t i = 0; i < mirror->slot_count; i++) {
        const lg_slot *slot = &mirror->slots[i];
        if (slot->member)
            write_field(&output->text, slot->member->field, padded_type(output, slot),
                        record->block && slot->member->row_major, false);
        else if (!record->block || i + 1 < mirror->slot_count)
            write_padding(
                &output->text,
                record->block && !record->block->instance
                    ? lg_new_name(output, lg_format(output, "%s%s", mirror->symbol, slot->name))
                    : slot->name,
                slot->size, record->structure->scalars);
    }
}

/* Blocks. */

static void write_block(lg_output *output, const lg_block *block)
{
    lg_text *out = &output->text;
    const lg_mirror *mirror = block->record->mirrors[0];
    lg_text_add(out, "\n");
    lg_write_comment(out, &lg_block_comment, 0, block->body.doc);
    lg_text_add(out, "layout(%s, ", is_foreign(mirror) ? "scalar" : lg_layout_names[block->layout]);
    if (block->kind == LG_PUSH_CONSTANT)
        lg_text_add(out, "push_constant) ");
    else if (block->kind == LG_REFERENCE)
        lg_text_add(out, "buffer_reference, buffer_reference_align = %" PRIu64 ") ",
                    block->address_alignment);
    else
        lg_text_add(out, "set = %u, binding = %u) ", (unsigned)block->set,
                    (unsigned)block->binding);
    write_qualifiers(out, lg_is_storage(block->kind) ? block->qualifiers : 0);
    lg_text_add(out, "%s %s {\n", lg_is_storage(block->kind) ? "buffer" : "uniform",
                block->body.symbol);
    if (is_foreign(mirror))
        write_padded_fields(output, mirror);
    for (size_t i = 0; !is_foreign(mirror) && i < block->body.field_count; i++) {
        const lg_member *member = &block->record->members[i];
        write_field(out, member->field, type_of(member->field), member->row_major,
                    member->field->offset_node);
    }
    lg_text_add(out, "}");
    if (block->instance)
        lg_text_add(out, " %s", block->instance_symbol);
    if (block->has_count)
        lg_write_dimension(out, &block->count);
    lg_text_add(out, ";\n");
}

static void write_reference_ahead(lg_output *output, const lg_block *block)
{
    lg_text_add(&output->text, "\nlayout(buffer_reference) buffer %s;\n", block->body.symbol);
}

static void write_type(lg_output *output, const lg_mirror *mirror)
{
    const lg_block *block = mirror->record->block;
    if (block && block->kind == LG_REFERENCE) {
        write_block(output, block);
    } else if (!block && is_foreign(mirror)) {
        lg_text_add(&output->text, "\n/* %s under the layout %s. */\nstruct %s {\n",
                    mirror->record->structure->symbol, lg_layout_names[mirror->record->layout],
                    padded_name(output, mirror));
        write_padded_fields(output, mirror);
        lg_text_add(&output->text, "};\n");
    }
}

static void write_type_or_block(lg_output *output, const lg_mirror *mirror)
{
    const lg_block *block = mirror->record->block;
    if (block && lg_is_bound(block->kind))
        write_block(output, block);
    else
        write_type(output, mirror);
}

static const lg_declarations declarations = {.comment = &lg_block_comment,
                                             .guard = "GLSL",
                                             .constant = write_constant,
                                             .uint_constant = lg_define_uint,
                                             .reference_ahead = write_reference_ahead,
                                             .structure = write_struct,
                                             .mirror = write_type_or_block,
                                             .push_constants = write_block};

void lg_write_glsl(lg_output *output)
{
    const lg_schema *schema = output->schema;
    needs found = needs_of_types(schema);
    for (size_t i = 0; i < schema->blocks.count; i++)
        add_needs_of_block(&found, schema->blocks.items[i]);
    lg_write_banner(&output->text, &lg_block_comment, schema);
    write_extensions(&output->text, found);
    write_wrappers(output);
    lg_write_sections(output, &declarations);
}

char *lg_emit_glsl_bindings(const lg_schema *schema, const lg_binding *bindings, size_t count)
{
    lg_output output = {.schema = schema};
    lg_declarations types = declarations;
    types.omits_bindings = true;
    types.mirror = write_type;
    types.push_constants = NULL;
    needs found = needs_of_types(schema);
    for (size_t i = 0; i < count; i++)
        add_needs_of_block(&found, bindings[i].block);
    write_extensions(&output.text, found);
    write_wrappers(&output);
    lg_write_sections(&output, &types);
    for (size_t i = 0; i < count; i++) {
        lg_block bound = *bindings[i].block;
        bound.set = 0;
        bound.binding = bindings[i].binding;
        bound.qualifiers &= ~(uint32_t)(LG_NO_READS | LG_NO_WRITES);
        bound.qualifiers |= bindings[i].readonly ? LG_NO_WRITES : 0;
        if (bound.kind != LG_REFERENCE)
            write_block(&output, &bound);
    }
    return lg_finish(&output, NULL);
}
