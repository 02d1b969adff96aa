#include "emit/c_family.h"

#include <inttypes.h>
#include <string.h>

#include "compiler/names.h"

enum { COMMENT_COLUMN = 48, BIT_FIELDS_IN_A_LINE = 16, LONGEST_BIT_FIELDS = 4096 };

static const char allow_flexible_arrays[] =
    "/* C++ has flexible array members only as an extension, but every compiler knows it. */\n"
    "#if defined(__GNUC__) || defined(__clang__)\n"
    "#pragma GCC diagnostic push\n"
    "#pragma GCC diagnostic ignored \"-Wpedantic\"\n"
    "#elif defined(_MSC_VER)\n"
    "#pragma warning(push)\n"
    "#pragma warning(disable : 4200)\n"
    "#endif\n";

static const char restore_warnings[] = "#if defined(__GNUC__) || defined(__clang__)\n"
                                       "#pragma GCC diagnostic pop\n"
                                       "#elif defined(_MSC_VER)\n"
                                       "#pragma warning(pop)\n"
                                       "#endif\n";

/* Words that windows.h, Xlib.h, Qt and the standard headers define as macros. */
static const char system_macros[] =
    " near far small hyper pascal cdecl IN OUT NEAR FAR CONST VOID OPTIONAL ERROR DELETE ABSOLUTE"
    " RELATIVE OPAQUE TRANSPARENT INFINITE TRUE FALSE Rectangle Object DrawState DrawText"
    " None Bool Status True False Success Always Above Below Complex Convex"
    " signals slots emit foreach forever I complex imaginary noreturn errno stdin stdout stderr"
    " i386 sun ";

static void write_bit_fields(lg_text *out, unsigned bits, uint64_t count)
{
    for (uint64_t i = 0; i < count; i++) {
        if (i % BIT_FIELDS_IN_A_LINE == 0)
            lg_text_add(out, "    uint%u_t", bits);
        const bool ends_line = i + 1 == count || (i + 1) % BIT_FIELDS_IN_A_LINE == 0;
        lg_text_add(out, " :%u%s", bits, ends_line ? ";\n" : ",");
    }
}

/* An initializer skips unnamed bit-fields, so its values reach the fields. Words would raise the
 * alignment of a struct that has only narrower scalars. */
static void write_padding(lg_output *output, const char *name, uint64_t offset, uint64_t size,
                          bool takes_words)
{
    const lg_c_dialect *dialect = output->dialect;
    if (size && (dialect->is_on_device || output->options & LG_NAMED_PADDING ||
                 size > LONGEST_BIT_FIELDS)) {
        lg_text_add(&output->text, "    %s %s[%" PRIu64 "];\n", dialect->scalar(LG_UINT8), name,
                    size);
        return;
    }
    const uint64_t to_word = lg_round_up(offset, 4) - offset;
    const uint64_t head = takes_words && to_word < size ? to_word : size;
    write_bit_fields(&output->text, 8, head);
    write_bit_fields(&output->text, 32, (size - head) / 4);
    write_bit_fields(&output->text, 8, (size - head) % 4);
}

static lg_native find_native(lg_output *output, lg_basic basic, lg_room room)
{
    const lg_c_dialect *dialect = output->dialect;
    return dialect->native && basic.rows > 1 ? dialect->native(output, basic, room)
                                             : (lg_native){0};
}

lg_native lg_native_of(lg_output *output, const lg_mirror *mirror, const lg_slot *slot)
{
    if (slot->mirror || slot->member->row_major)
        return (lg_native){0};
    return find_native(output, slot->member->field->basic, lg_room_of(mirror, slot));
}

static const char *wrapper_name(lg_output *output, const lg_wrapper *wrapper)
{
    const lg_c_dialect *dialect = output->dialect;
    return lg_format(output, "%s%s", dialect->wrapper_prefix, wrapper->symbol + strlen("lg_"));
}

/* Wrappers have guards of their own, so that any two headers can meet in one file. */
static void write_wrapper(lg_output *output, const lg_wrapper *wrapper)
{
    const lg_c_dialect *dialect = output->dialect;
    lg_text *out = &output->text;
    const char *name = wrapper_name(output, wrapper);
    const lg_native native = find_native(output, wrapper->basic, lg_room_in(wrapper));
    lg_text_add(out, "\n#ifndef LAYOUTGEN_%s\n#define LAYOUTGEN_%s\n", name, name);
    lg_text_add(out, "%sstruct %s {\n    %s value", dialect->is_cpp ? "" : "typedef ", name,
                native.name ? native.name : dialect->scalar(wrapper->basic.scalar));
    if (!native.name && wrapper->basic.rows > 1)
        lg_text_add(out, "[%u]", (unsigned)wrapper->basic.rows);
    lg_text_add(out, ";\n");
    write_padding(output, "_pad0", wrapper->size, wrapper->stride - wrapper->size,
                  lg_scalar_size(wrapper->basic.scalar) >= 4);
    lg_text_add(out, "}%s%s;\n", dialect->is_cpp ? "" : " ", dialect->is_cpp ? "" : name);
    lg_text_add(out,
                "static_assert(sizeof(%s) == %" PRIu64 ", \"size differs from GLSL\");\n#endif\n",
                name, wrapper->stride);
}

/* C has no struct of nothing but a flexible array. */
static bool has_flexible_array(const lg_output *output, const lg_mirror *mirror)
{
    const lg_c_dialect *dialect = output->dialect;
    return !dialect->is_on_device && lg_runtime_member(mirror->record) &&
           mirror->record->structure->field_count > 1;
}

/* An element's type, and how many of the slot's inner axes it leaves to brackets. */
typedef struct element {
    const char *type;
    uint32_t inner_rank;
    uint64_t size; /* if that is not the slot's */
} element;

static element element_of(lg_output *output, const lg_mirror *mirror, const lg_slot *slot)
{
    const lg_c_dialect *dialect = output->dialect;
    const lg_field *field = slot->member->field;
    if (slot->mirror)
        return (element){.type = lg_format(output, "%s%s", slot->type_is_hidden ? "struct " : "",
                                           lg_global_name(output, slot->mirror->symbol))};
    const lg_native native = lg_native_of(output, mirror, slot);
    if (native.name)
        return (element){native.name, 0, field->rank ? 0 : native.size};
    if (slot->wrapper)
        return (element){.type = wrapper_name(output, slot->wrapper)};
    if (field->referent && dialect->pointer)
        return (element){.type = dialect->pointer(output, field->referent)};
    if (lg_is_matrix(field)) {
        const lg_basic stored = lg_stored_basic(slot);
        const lg_native vector = find_native(output, (lg_basic){stored.scalar, 1, stored.rows},
                                             lg_room_of_vector(mirror, slot));
        if (vector.name)
            return (element){vector.name, 1, 0};
    }
    return (element){dialect->scalar(field->basic.scalar), slot->inner_rank, 0};
}

/* Returns where the member ends. */
static uint64_t write_member(lg_output *output, const lg_mirror *mirror, const lg_slot *slot)
{
    lg_text *out = &output->text;
    const lg_field *field = slot->member->field;
    const element chosen = element_of(output, mirror, slot);
    lg_write_comment(out, &lg_block_comment, 4, field->doc);
    lg_text_add(out, "    %s%s%s", chosen.type, strchr(chosen.type, '*') ? "" : " ",
                lg_field_name(output, mirror->record->structure, slot->name));
    for (uint32_t i = 0; i < field->rank; i++) {
        if (field->dimensions[i].length || has_flexible_array(output, mirror))
            lg_write_dimension(out, &field->dimensions[i]);
        else
            lg_text_add(out, "[1]");
    }
    for (uint32_t i = 0; i < chosen.inner_rank; i++)
        lg_text_add(out, "[%" PRIu64 "]", slot->inner_shape[i]);
    lg_text_add(out, ";");
    lg_write_gap(out, COMMENT_COLUMN);
    lg_text_add(out, "/* %6" PRIu64 "  ", slot->offset);
    lg_write_device_type(out, slot->member);
    lg_text_add(out, " */\n");
    return slot->offset + (chosen.size ? chosen.size : slot->size);
}

static void write_members(lg_output *output, const lg_mirror *mirror)
{
    const bool takes_words =
        lg_widest_scalar(mirror->record->structure) >= 4 && mirror->packing % 4 == 0;
    uint64_t end = 0;
    for (size_t i = 0; i < mirror->slot_count; i++) {
        const lg_slot *slot = &mirror->slots[i];
        if (slot->member)
            end = write_member(output, mirror, slot);
        else
            write_padding(output, slot->name, end, slot->offset + slot->size - end, takes_words);
    }
}

static void write_asserts(lg_output *output, const lg_mirror *mirror, const char *name)
{
    const lg_c_dialect *dialect = output->dialect;
    const lg_record *record = mirror->record;
    lg_text *out = &output->text;
    for (size_t i = 0; i < mirror->slot_count; i++)
        if (mirror->slots[i].member)
            lg_text_add(out,
                        "static_assert(%s(%s, %s) == %" PRIu64 ", \"offset differs from GLSL\");\n",
                        dialect->offset_of, name,
                        lg_field_name(output, record->structure, mirror->slots[i].name),
                        mirror->slots[i].offset);
    const lg_member *array = lg_runtime_member(record);
    if (array)
        lg_text_add(
            out, "static_assert(%s(%s, %s[1]) == %" PRIu64 ", \"stride differs from GLSL\");\n",
            dialect->offset_of, name, lg_field_name(output, record->structure, array->field->name),
            array->offset + lg_member_stride(array, 0));
    else /* aligned types may pad a block's end further */
        lg_text_add(out, "static_assert(sizeof(%s) %s %" PRIu64 ", \"size differs from GLSL\");\n",
                    name, record->block && dialect->native ? ">=" : "==", mirror->size);
}

static void write_size(lg_text *out, const lg_block *block)
{
    const uint64_t stride = lg_block_runtime_stride(block);
    if (stride)
        lg_text_add(out, "#define %s_SIZE(n) (%" PRIu64 "u + %" PRIu64 "u * (size_t)(n))\n",
                    block->body.symbol, block->record->size, stride);
    else
        lg_text_add(out, "#define %s_SIZE %" PRIu64 "\n", block->body.symbol, block->record->size);
}

static void write_head(lg_output *output, const lg_mirror *mirror, const char *name)
{
    const lg_c_dialect *dialect = output->dialect;
    const lg_record *record = mirror->record;
    lg_text *out = &output->text;
    lg_write_comment(out, &lg_block_comment, 0, lg_mirror_doc(output, mirror));
    if (mirror->packing && !dialect->is_on_device)
        lg_text_add(out, "#pragma pack(push, %" PRIu64 ")\n", mirror->packing);
    lg_text_add(out, "%sstruct ", dialect->is_cpp ? "" : "typedef ");
    if (mirror->packing && dialect->is_on_device)
        lg_text_add(out, "__attribute__((packed, aligned(%" PRIu64 "))) ", mirror->packing);
    lg_text_add(out, "%s {", name);
    if (record->block) {
        lg_text_add(out, " /* ");
        lg_write_interface(out, record->block);
        lg_text_add(out, " */");
    }
    lg_text_add(out, "\n");
}

/* Sets aside the macros that would replace the mirror's names, or with `action` "pop" brings them
 * back. */
static void write_macro_pragmas(lg_output *output, const lg_mirror *mirror, const char *action)
{
    const lg_c_dialect *dialect = output->dialect;
    for (size_t i = 0; !dialect->is_on_device && i <= mirror->slot_count; i++) {
        const lg_slot *slot = i < mirror->slot_count ? &mirror->slots[i] : NULL;
        const char *names[] = {slot ? slot->name : mirror->symbol,
                               slot && slot->mirror ? slot->mirror->symbol : ""};
        for (size_t j = 0; j < LG_COUNT(names); j++) {
            if (!lg_is_among(names[j], system_macros))
                continue;
            lg_text_add(&output->text, "#pragma %s_macro(\"%s\")\n", action, names[j]);
            if (strcmp(action, "push") == 0)
                lg_text_add(&output->text, "#undef %s\n", names[j]);
        }
    }
}

static void write_mirror(lg_output *output, const lg_mirror *mirror)
{
    const lg_c_dialect *dialect = output->dialect;
    const char *name = lg_global_name(output, mirror->symbol);
    const bool is_flexible = has_flexible_array(output, mirror);
    lg_text *out = &output->text;
    lg_text_add(out, "\n%s", is_flexible ? allow_flexible_arrays : "");
    write_macro_pragmas(output, mirror, "push");
    write_head(output, mirror, name);
    write_members(output, mirror);
    lg_text_add(out, "}%s%s;\n", dialect->is_cpp ? "" : " ", dialect->is_cpp ? "" : name);
    if (mirror->packing && !dialect->is_on_device)
        lg_text_add(out, "#pragma pack(pop)\n");
    write_asserts(output, mirror, name);
    write_macro_pragmas(output, mirror, "pop");
    lg_text_add(out, "%s", is_flexible ? restore_warnings : "");
    for (size_t i = 0; dialect->after_member && i < mirror->slot_count; i++)
        if (mirror->slots[i].member)
            dialect->after_member(output, mirror, &mirror->slots[i]);
    if (mirror->record->block)
        write_size(out, mirror->record->block);
}

static void write_constant(lg_output *output, const char *symbol, int64_t value)
{
    lg_text_add(&output->text, "#define %s %s%" PRId64 "%s\n", symbol, value < 0 ? "(" : "", value,
                value < 0 ? ")" : "");
}

static void write_enum_type(lg_output *output, const lg_enum *enumeration)
{
    const lg_c_dialect *dialect = output->dialect;
    lg_text_add(&output->text, "typedef %s %s;\n", dialect->scalar(LG_UINT32),
                lg_global_name(output, enumeration->symbol));
}

static void write_reference_ahead(lg_output *output, const lg_block *block)
{
    lg_text_add(&output->text, "\nstruct %s;\n", lg_global_name(output, block->body.symbol));
}

void lg_write_c_family(lg_output *output, const lg_c_dialect *dialect)
{
    const lg_schema *schema = output->schema;
    output->dialect = dialect;
    for (size_t i = 0; i < schema->wrappers.count; i++)
        write_wrapper(output, schema->wrappers.items[i]);
    lg_write_sections(
        output,
        &(lg_declarations){.comment = &lg_block_comment,
                           .guard = dialect->guard,
                           .constant = write_constant,
                           .uint_constant = lg_define_uint,
                           .enum_type = write_enum_type,
                           .reference_ahead = dialect->pointer ? write_reference_ahead : NULL,
                           .mirror = write_mirror});
}
