/* A Rust module for `mod` or `include!`. It needs no std, and unless glam or bytemuck are asked
 * for, no crate and no unsafe code. */
#include <inttypes.h>
#include <string.h>

#include "compiler/names.h"
#include "emit/room.h"
#include "emit/sections.h"

enum { COMMENT_COLUMN = 48 };

/* A fence in a doc comment would become a test that cargo runs. */
static const lg_comment_style doc_comment = {"///", "///", "", "``~~"};

/* Those that C, C++ and GLSL allow as names. */
static const char keywords[] = " abstract as async await become box dyn final fn gen impl let loop"
                               " macro match mod move mut override priv pub ref trait type unsafe"
                               " unsized use where yield ";
static const char unusable_for_fields[] = " _ crate self Self super ";
static const char unusable_for_types[] = " _ crate self Self super core Default usize i8 u8 i16 u16"
                                         " i32 u32 i64 u64 f32 f64 ";

static const char allow_names[] =
    "#[allow(dead_code, non_camel_case_types, non_snake_case, non_upper_case_globals)]\n";

static const char allow_constant[] = "#[allow(dead_code, non_upper_case_globals)]\n";

static bool is_reserved(const char *name, bool is_field)
{
    return lg_is_among(name, is_field ? unusable_for_fields : unusable_for_types);
}

/* `owner` is NULL for a global name. */
static const char *spell(lg_output *output, const lg_struct *owner, const char *name)
{
    if (lg_is_among(name, keywords))
        return lg_format(output, "r#%s", name);
    return owner ? lg_field_name(output, owner, name) : lg_global_name(output, name);
}

typedef struct glam_type {
    const char *name; /* NULL if there is none */
    uint64_t alignment;
} glam_type;

/* The types that hold SIMD registers are aligned to 16, and the others like their scalars. */
static glam_type find_in_glam(lg_output *output, lg_basic basic, lg_room room)
{
    static const char *const prefixes[LG_SCALAR_COUNT] = {
        [LG_BOOL] = "U",     [LG_INT8] = "I8",  [LG_UINT8] = "U8", [LG_INT16] = "I16",
        [LG_UINT16] = "U16", [LG_INT32] = "I",  [LG_UINT32] = "U", [LG_INT64] = "I64",
        [LG_UINT64] = "U64", [LG_FLOAT32] = "", [LG_FLOAT64] = "D"};
    const bool is_matrix = basic.columns > 1;
    if (!(output->options & LG_GLAM) || !prefixes[basic.scalar] || basic.rows == 1 ||
        (is_matrix && basic.columns != basic.rows))
        return (glam_type){0};
    const bool is_float = basic.scalar == LG_FLOAT32;
    uint64_t size = lg_scalar_size(basic.scalar) * basic.columns * basic.rows;
    const bool is_padded = is_float && basic.rows == 3 && room.least > size;
    size = is_padded ? LG_ROW_BYTES * basic.columns : size;
    const uint64_t alignment =
        is_float && size % LG_ROW_BYTES == 0 ? LG_ROW_BYTES : lg_scalar_size(basic.scalar);
    if (!lg_fits(room, size, alignment))
        return (glam_type){0};
    return (glam_type){lg_format(output, "::glam::%s%s%u%s", prefixes[basic.scalar],
                                 is_matrix ? "Mat" : "Vec", (unsigned)basic.rows,
                                 is_padded ? "A" : ""),
                       alignment};
}

/* An element's type and alignment, and how many of the slot's inner axes it leaves to brackets. */
typedef struct element {
    const char *type;
    uint64_t alignment;
    uint32_t inner_rank;
} element;

static element element_of(lg_output *output, const lg_mirror *mirror, const lg_slot *slot)
{
    const uint64_t *alignments = output->state; /* of the mirrors so far */
    const lg_basic basic = slot->member->field->basic;
    if (slot->mirror)
        return (element){spell(output, NULL, slot->mirror->symbol), alignments[slot->mirror->index],
                         0};
    const glam_type whole = find_in_glam(output, basic, lg_room_of(mirror, slot));
    if (whole.name && !slot->member->row_major)
        return (element){whole.name, whole.alignment, 0};
    if (slot->wrapper)
        return (element){slot->wrapper->symbol, lg_scalar_size(basic.scalar), 0};
    if (basic.columns > 1) {
        const glam_type vector =
            find_in_glam(output, (lg_basic){basic.scalar, 1, lg_stored_basic(slot).rows},
                         lg_room_of_vector(mirror, slot));
        if (vector.name)
            return (element){vector.name, vector.alignment, 1};
    }
    return (element){lg_scalars[basic.scalar].rust, lg_scalar_size(basic.scalar), slot->inner_rank};
}

/* Writes the slot's type, or with `as_value` its zero: both nest in the same brackets. */
static void write_nested(lg_output *output, const lg_mirror *mirror, const lg_slot *slot,
                         bool as_value)
{
    lg_text *out = &output->text;
    if (!slot->member) {
        lg_text_add(out, "[%s; %" PRIu64 "]", as_value ? "0" : "u8", slot->size);
        return;
    }
    const lg_field *field = slot->member->field;
    const element chosen = element_of(output, mirror, slot);
    for (uint32_t i = 0; i < field->rank + chosen.inner_rank; i++)
        lg_text_add(out, "[");
    if (as_value && chosen.type[0] == ':') /* glam's default matrix is the identity */
        lg_text_add(out, "%s::ZERO", chosen.type);
    else
        lg_text_add(out, "%s", as_value ? "Default::default()" : chosen.type);
    for (uint32_t i = chosen.inner_rank; i-- > 0;)
        lg_text_add(out, "; %" PRIu64 "]", slot->inner_shape[i]);
    for (uint32_t i = field->rank; i-- > 0;)
        lg_text_add(out, "; %" PRIu64 "]", field->dimensions[i].length);
}

static void write_traits(lg_output *output, const char *name)
{
    if (output->options & (LG_GLAM | LG_BYTEMUCK))
        lg_text_add(
            &output->text,
            "// SAFETY: all fields are numbers, and all padding is a field.\n"
            "unsafe impl ::bytemuck::Zeroable for %s {}\nunsafe impl ::bytemuck::Pod for %s {}\n",
            name, name);
}

static void write_wrapper(lg_output *output, const lg_wrapper *wrapper)
{
    lg_text *out = &output->text;
    const char *scalar = lg_scalars[wrapper->basic.scalar].rust;
    const glam_type vector = find_in_glam(output, wrapper->basic, lg_room_in(wrapper));
    lg_text_add(out, "\n#[repr(C)]\n#[derive(Clone, Copy, Debug, Default)]\n%spub struct %s {\n",
                allow_names, wrapper->symbol);
    if (wrapper->basic.rows > 1 && !vector.name)
        lg_text_add(out, "    pub value: [%s; %u],\n", scalar, (unsigned)wrapper->basic.rows);
    else
        lg_text_add(out, "    pub value: %s,\n", vector.name ? vector.name : scalar);
    lg_text_add(out, "    pub _pad0: [u8; %" PRIu64 "],\n}\n", wrapper->stride - wrapper->size);
    lg_text_add(out, "const _: () = assert!(core::mem::size_of::<%s>() == %" PRIu64 ");\n",
                wrapper->symbol, wrapper->stride);
    write_traits(output, wrapper->symbol);
}

static void write_struct(lg_output *output, const lg_mirror *mirror, const char *name)
{
    lg_text *out = &output->text;
    const lg_struct *owner = mirror->record->structure;
    lg_write_comment(out, &doc_comment, 0, owner->doc);
    if (mirror->packing)
        lg_text_add(out, "#[repr(C, packed(%" PRIu64 "))] // the next field starts in its tail\n",
                    mirror->packing);
    else
        lg_text_add(out, "#[repr(C)]\n");
    lg_text_add(out, "#[derive(Clone, Copy, Debug)]\n%spub struct %s {\n", allow_names, name);
    for (size_t i = 0; i < mirror->slot_count; i++) {
        const lg_slot *slot = &mirror->slots[i];
        lg_write_comment(out, &doc_comment, 4, slot->member ? slot->member->field->doc : NULL);
        lg_text_add(out, "    pub %s: ", spell(output, owner, slot->name));
        write_nested(output, mirror, slot, false);
        lg_text_add(out, ",");
        if (slot->member) {
            lg_write_gap(out, COMMENT_COLUMN);
            lg_text_add(out, "// %6" PRIu64 "  ", slot->offset);
            lg_write_device_type(out, slot->member);
        }
        lg_text_add(out, "\n");
    }
    lg_text_add(out, "}\n");
}

/* Default cannot be derived for arrays of more than 32 elements. */
static void write_default(lg_output *output, const lg_mirror *mirror, const char *name)
{
    lg_text *out = &output->text;
    lg_text_add(out, "impl Default for %s {\n    fn default() -> Self {\n        Self {\n", name);
    for (size_t i = 0; i < mirror->slot_count; i++) {
        lg_text_add(out, "            %s: ",
                    spell(output, mirror->record->structure, mirror->slots[i].name));
        write_nested(output, mirror, &mirror->slots[i], true);
        lg_text_add(out, ",\n");
    }
    lg_text_add(out, "        }\n    }\n}\n");
}

static void write_asserts(lg_output *output, const lg_mirror *mirror, const char *name)
{
    lg_text *out = &output->text;
    lg_text_add(out, "const _: () = {\n");
    for (size_t i = 0; i < mirror->slot_count; i++)
        if (mirror->slots[i].member)
            lg_text_add(out, "    assert!(core::mem::offset_of!(%s, %s) == %" PRIu64 ");\n", name,
                        spell(output, mirror->record->structure, mirror->slots[i].name),
                        mirror->slots[i].offset);
    if (!lg_runtime_member(mirror->record) || output->options & (LG_GLAM | LG_BYTEMUCK))
        lg_text_add(out, "    assert!(core::mem::size_of::<%s>() == %" PRIu64 ");\n", name,
                    mirror->size);
    lg_text_add(out, "};\n");
}

static void write_size(lg_text *out, const lg_block *block)
{
    const uint64_t stride = lg_block_runtime_stride(block);
    lg_text_add(out, "/// Bytes of the ");
    lg_write_interface(out, block);
    lg_text_add(out, ".\n%s", allow_names);
    if (!stride) {
        lg_text_add(out, "pub const %s_SIZE: usize = %" PRIu64 ";\n", block->body.symbol,
                    block->record->size);
        return;
    }
    lg_text_add(out, "pub const fn %s_SIZE(n: usize) -> usize {\n    ", block->body.symbol);
    if (block->record->size)
        lg_text_add(out, "%" PRIu64 " + ", block->record->size);
    lg_text_add(out, "%" PRIu64 " * n\n}\n", stride);
}

/* Notes the mirror's alignment. Pod allows no padding but fields, so where the compiler would pad
 * a block's end, the result has one more slot. */
static lg_mirror align_end(lg_output *output, const lg_mirror *mirror)
{
    uint64_t *alignment = (uint64_t *)output->state + mirror->index;
    for (size_t i = 0; i < mirror->slot_count; i++) {
        const lg_slot *slot = &mirror->slots[i];
        const uint64_t own = slot->member ? element_of(output, mirror, slot).alignment : 1;
        *alignment = own > *alignment ? own : *alignment;
    }
    *alignment = mirror->packing ? mirror->packing : *alignment;
    lg_mirror aligned = *mirror;
    aligned.size = lg_round_up(mirror->size, *alignment);
    if (aligned.size == mirror->size || !(output->options & (LG_GLAM | LG_BYTEMUCK)))
        return *mirror;
    aligned.slots = lg_arena_alloc(&output->arena, mirror->slot_count + 1, sizeof(lg_slot));
    if (!aligned.slots)
        return *mirror;
    memcpy(aligned.slots, mirror->slots, mirror->slot_count * sizeof(lg_slot));
    aligned.slots[aligned.slot_count++] =
        (lg_slot){.name = lg_new_field_name(output, mirror->record->structure, "_pad_end"),
                  .offset = mirror->size,
                  .size = aligned.size - mirror->size};
    return aligned;
}

static void write_mirror(lg_output *output, const lg_mirror *mirror)
{
    const lg_mirror aligned = align_end(output, mirror);
    const char *name = spell(output, NULL, mirror->symbol);
    lg_text_add(&output->text, "\n");
    write_struct(output, &aligned, name);
    write_default(output, &aligned, name);
    write_asserts(output, &aligned, name);
    write_traits(output, name);
    if (mirror->record->block)
        write_size(&output->text, mirror->record->block);
}

/* Rust converts no constant by itself: a length is a usize, and its twins fill fields. */
static void write_constant(lg_output *output, const char *symbol, int64_t value)
{
    lg_text *out = &output->text;
    const bool is_length = value >= 0 && value <= UINT32_MAX;
    lg_text_add(out, "%spub const %s: %s = %" PRId64 ";\n", allow_constant, symbol,
                is_length ? "usize" : "i64", value);
    if (is_length)
        lg_text_add(out, "%spub const %s: u32 = %" PRId64 ";\n", allow_constant,
                    lg_new_name(output, lg_format(output, "%s_U32", symbol)), value);
    if (value >= INT32_MIN && value <= INT32_MAX)
        lg_text_add(out, "%spub const %s: i32 = %" PRId64 ";\n", allow_constant,
                    lg_new_name(output, lg_format(output, "%s_I32", symbol)), value);
}

static void write_uint(lg_output *output, const char *symbol, uint32_t value,
                       const lg_enum *enumeration)
{
    lg_text_add(&output->text, "%spub const %s: u32 = %s;\n", allow_constant, symbol,
                lg_spell_uint(output, value, enumeration));
}

static void write_enum_type(lg_output *output, const lg_enum *enumeration)
{
    lg_text_add(&output->text, "%spub type %s = u32;\n", allow_names,
                spell(output, NULL, enumeration->symbol));
}

void lg_write_rust(lg_output *output)
{
    const lg_schema *schema = output->schema;
    output->is_reserved = is_reserved;
    output->state = lg_arena_alloc(&output->arena, schema->mirrors.count, sizeof(uint64_t));
    if (!output->state)
        return;
    lg_write_banner(&output->text, &lg_line_comment, schema);
    for (size_t i = 0; i < schema->wrappers.count; i++)
        write_wrapper(output, schema->wrappers.items[i]);
    lg_write_sections(output, &(lg_declarations){.comment = &lg_line_comment,
                                                 .constant = write_constant,
                                                 .uint_constant = write_uint,
                                                 .enum_type = write_enum_type,
                                                 .mirror = write_mirror});
}
