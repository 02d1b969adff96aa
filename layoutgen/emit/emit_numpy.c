/* A Python module of NumPy dtypes. They take offsets, so padding needs no fields. */
#include <inttypes.h>

#include "compiler/names.h"
#include "emit/sections.h"

static const lg_comment_style comment = {"#", "#", "", ""};

/* Python's keywords that C, C++ and GLSL allow as names, and this module's own names. */
static const char reserved[] = " False None True as assert async await def del elif except finally"
                               " from global import is lambda nonlocal pass raise with yield"
                               " np n zip list _record ";

static const char preamble[] =
    "\n"
    "import numpy as np\n"
    "\n"
    "\n"
    "def _record(size, fields):\n"
    "    names, offsets, formats = (list(column) for column in zip(*fields))\n"
    "    return np.dtype({\"names\": names, \"offsets\": offsets, \"formats\": formats, "
    "\"itemsize\": size})\n"
    "\n";

static bool is_reserved(const char *name, bool is_field)
{
    return !is_field && lg_is_among(name, reserved);
}

static void write_name(lg_output *output, const char *name)
{
    lg_text_add(&output->text, "%s", lg_global_name(output, name));
}

static void write_wrapper(lg_text *out, const lg_wrapper *wrapper)
{
    const char *scalar = lg_scalars[wrapper->basic.scalar].numpy;
    lg_text_add(out, "%s = _record(%" PRIu64 ", [(\"value\", 0, ", wrapper->symbol,
                wrapper->stride);
    if (wrapper->basic.rows > 1)
        lg_text_add(out, "(\"%s\", (%u,)))])\n", scalar, (unsigned)wrapper->basic.rows);
    else
        lg_text_add(out, "\"%s\")])\n", scalar);
}

static void write_format(lg_output *output, const lg_slot *slot)
{
    lg_text *out = &output->text;
    const lg_field *field = slot->member->field;
    const uint32_t rank = field->rank + slot->inner_rank;
    lg_text_add(out, "%s", rank ? "(" : "");
    if (slot->mirror || slot->wrapper)
        write_name(output, slot->mirror ? slot->mirror->symbol : slot->wrapper->symbol);
    else
        lg_text_add(out, "\"%s\"", lg_scalars[field->basic.scalar].numpy);
    for (uint32_t i = 0; i < rank; i++) {
        const uint64_t length =
            i < field->rank ? field->dimensions[i].length : slot->inner_shape[i - field->rank];
        lg_text_add(out, "%s", i ? ", " : ", (");
        if (length)
            lg_text_add(out, "%" PRIu64, length);
        else
            lg_text_add(out, "n");
    }
    if (rank)
        lg_text_add(out, "%s))", rank == 1 ? "," : "");
}

static void write_fields(lg_output *output, const lg_mirror *mirror, int indent)
{
    lg_text *out = &output->text;
    for (size_t i = 0; i < mirror->slot_count; i++) {
        const lg_slot *slot = &mirror->slots[i];
        if (!slot->member)
            continue;
        lg_write_comment(out, &comment, indent + 4, slot->member->field->doc);
        lg_text_add(out, "%*s(\"%s\", %" PRIu64 ", ", indent + 4, "", slot->name, slot->offset);
        write_format(output, slot);
        lg_text_add(out, "),  # ");
        lg_write_device_type(out, slot->member);
        lg_text_add(out, "\n");
    }
    lg_text_add(out, "%*s])\n", indent, "");
}

static void write_runtime_block(lg_output *output, const lg_mirror *mirror)
{
    lg_text *out = &output->text;
    const char *name = mirror->symbol;
    const lg_record *record = mirror->record;
    lg_text_add(out, "\ndef %s_SIZE(n):\n    return %" PRIu64 " + %" PRIu64 " * n\n\n\n", name,
                record->size, lg_block_runtime_stride(record->block));
    lg_write_comment(out, &comment, 0, record->structure->doc);
    lg_text_add(out, "def %s_dtype(n):\n    return _record(%s_SIZE(n), [\n", name, name);
    write_fields(output, mirror, 4);
    lg_text_add(out, "\n\n");
    write_name(output, name);
    lg_text_add(out, " = %s_dtype(0)\n", name);
}

static void write_fixed(lg_output *output, const lg_mirror *mirror)
{
    lg_text *out = &output->text;
    /* A block's dtype ends with its last field, so that it fits a buffer of the block's size. */
    const lg_record *record = mirror->record;
    const lg_slot *last = &mirror->slots[mirror->slot_count - 1];
    const uint64_t size = record->block && !last->member ? last->offset : mirror->size;
    lg_write_comment(out, &comment, 0, record->structure->doc);
    write_name(output, mirror->symbol);
    lg_text_add(out, " = _record(%" PRIu64 ", [\n", size);
    write_fields(output, mirror, 0);
    if (record->block)
        lg_text_add(out, "%s_SIZE = %" PRIu64 "\n", mirror->symbol, record->size);
}

static void write_mirror(lg_output *output, const lg_mirror *mirror)
{
    lg_text_add(&output->text, "\n");
    if (lg_runtime_member(mirror->record))
        write_runtime_block(output, mirror);
    else
        write_fixed(output, mirror);
}

static void write_constant(lg_output *output, const char *symbol, int64_t value)
{
    lg_text_add(&output->text, "%s = %" PRId64 "\n", symbol, value);
}

static void write_uint(lg_output *output, const char *symbol, uint32_t value,
                       const lg_enum *enumeration)
{
    lg_text_add(&output->text, "%s = %s\n", symbol, lg_spell_uint(output, value, enumeration));
}

void lg_write_numpy(lg_output *output)
{
    const lg_schema *schema = output->schema;
    lg_text *out = &output->text;
    output->is_reserved = is_reserved;
    lg_write_banner(out, &comment, schema);
    lg_text_add(out, "%s", preamble);
    for (size_t i = 0; i < schema->wrappers.count; i++) {
        lg_text_add(out, "%s", i ? "" : "\n");
        write_wrapper(out, schema->wrappers.items[i]);
    }
    lg_write_sections(output, &(lg_declarations){.comment = &comment,
                                                 .constant = write_constant,
                                                 .uint_constant = write_uint,
                                                 .mirror = write_mirror});
}
