#include "emit/hlsl_family.h"

#include <inttypes.h>

#include "compiler/keys.h"
#include "compiler/names.h"

enum { COMMENT_COLUMN = 48, PUSH_CONSTANT_SPACE = LG_LAST_SET + 1 };

/* Those that C, C++ and GLSL allow as names. */
static const char keywords[] =
    " __ cbuffer tbuffer center column_major row_major compile compile_fragment asm_fragment dword"
    " fxgroup globallycoherent reordercoherent groupshared indices vertices primitives payload "
    "line lineadj point"
    " triangle triangleadj linear matrix vector min10float min12int min16float min16int min16uint"
    " nointerpolation packoffset pass pixelfragment vertexfragment sampler_state snorm unorm"
    " stateblock stateblock_state string technique technique10 technique11 texture"
    " Buffer RWBuffer ByteAddressBuffer RWByteAddressBuffer StructuredBuffer RWStructuredBuffer"
    " AppendStructuredBuffer ConsumeStructuredBuffer ConstantBuffer TextureBuffer SamplerState"
    " SamplerComparisonState Texture1D Texture2D Texture3D TextureCube Texture2DArray RWTexture1D"
    " RWTexture2D RWTexture3D InputPatch OutputPatch PointStream LineStream TriangleStream"
    " BlendState DepthStencilState RasterizerState PixelShader VertexShader ComputeShader RayDesc"
    " asdouble asuint f16tof32 f32tof16 ";

bool lg_is_reserved_in_hlsl(const char *name, bool is_field)
{
    return lg_is_among(name, keywords) || (!is_field && lg_is_among(name, " vk dx ")) ||
           lg_is_vector_name(
               name,
               " bool int uint half float double float16_t int16_t uint16_t int64_t uint64_t ");
}

/* Only single words and whole rows lie alike in every kind of buffer. */
static void write_padding(lg_output *output, const lg_struct *owner, uint64_t offset, uint64_t end,
                          unsigned *count)
{
    lg_text *out = &output->text;
    for (bool is_in_line = false; offset < end;) {
        const char *name = lg_format(output, "_pad%u", (*count)++);
        name = owner ? lg_new_field_name(output, owner, name) : name;
        const uint64_t rows = offset % LG_ROW_BYTES ? 0 : (end - offset) / LG_ROW_BYTES;
        if (rows) {
            lg_text_add(out, "    uint4 %s[%" PRIu64 "];\n", name, rows);
            offset += rows * LG_ROW_BYTES;
        } else if (offset % LG_WORD_BYTES || end - offset < LG_WORD_BYTES) {
            lg_text_add(out, "    uint16_t %s;\n", name);
            offset += 2;
        } else {
            offset += LG_WORD_BYTES;
            const bool goes_on = offset % LG_ROW_BYTES && end - offset >= LG_WORD_BYTES;
            lg_text_add(out, "%s%s%s", is_in_line ? " " : "    uint ", name, goes_on ? "," : ";\n");
            is_in_line = goes_on;
        }
    }
}

static void write_wrapper(lg_output *output, const lg_wrapper *wrapper)
{
    const char *name = wrapper->symbol;
    unsigned pads = 0;
    lg_text_add(&output->text,
                "\n#ifndef LAYOUTGEN_%s\n#define LAYOUTGEN_%s\nstruct %s {\n    %s value;\n", name,
                name, name, lg_hlsl_type(output, wrapper->basic));
    write_padding(output, NULL, wrapper->size, wrapper->stride, &pads);
    lg_text_add(&output->text, "};\n#endif\n");
}

/* With its order, or as the name of a typedef: Slang drops the order that stands before an array.
 */
static const char *matrix_type(lg_output *output, const lg_piece *piece, bool as_typedef)
{
    const bool by_rows = piece->first->member->row_major;
    const lg_basic stored = piece->basic;
    const char *type = lg_hlsl_type(
        output, by_rows ? (lg_basic){stored.scalar, stored.rows, stored.columns} : stored);
    const char *order = by_rows ? "row_major" : "column_major";
    return as_typedef ? lg_format(output, "lg_%s_%s", order, type)
                      : lg_format(output, "%s %s", order, type);
}

static void write_matrix_typedefs(lg_output *output, const lg_lowered *lowered, lg_table *written)
{
    for (const lg_piece *piece = lowered->pieces; piece < lowered->pieces + lowered->count;
         piece++) {
        if (piece->basic.columns < 2 || !piece->first->member->field->rank)
            continue;
        const char *name = matrix_type(output, piece, true);
        if (!lg_table_find(written, name))
            lg_text_add(&output->text,
                        "\n#ifndef LAYOUTGEN_%s\n#define LAYOUTGEN_%s\ntypedef %s %s;\n#endif\n",
                        name, name, matrix_type(output, piece, false), name);
        lg_table_put(written, &output->arena, name, output);
    }
}

static const char *element_type(lg_output *output, const lg_piece *piece)
{
    const lg_hlsl_dialect *dialect = output->dialect;
    const lg_slot *slot = piece->first;
    const lg_block *referent = slot->member->field->referent;
    const lg_basic stored = piece->basic;
    if (slot->mirror)
        return lg_global_name(output, slot->mirror->symbol);
    if (piece->form == LG_WRAPPED)
        return slot->wrapper->symbol;
    if (piece->form == LG_NATIVE && referent && dialect->has_pointers)
        return lg_format(output, "%s*", lg_global_name(output, referent->body.symbol));
    if (stored.columns == 1)
        return lg_hlsl_type(output, stored);
    return matrix_type(output, piece, slot->member->field->rank > 0);
}

static void write_piece(lg_output *output, const lg_lowered *owner, const lg_piece *piece)
{
    lg_text *out = &output->text;
    const lg_field *field = piece->first->member->field;
    if (piece->first == piece->last)
        lg_write_comment(out, &lg_block_comment, 4, field->doc);
    lg_text_add(out, "    %s %s", element_type(output, piece), piece->is_split ? "" : piece->name);
    for (uint64_t i = 0; piece->is_split && i < piece->size / LG_WORD_BYTES; i++)
        lg_text_add(out, "%s%s", i ? ", " : "", lg_word_name(output, owner, piece, i));
    for (uint32_t i = 0; piece->form != LG_IN_WORDS && i < field->rank; i++)
        lg_write_dimension(out, &field->dimensions[i]);
    if (piece->form == LG_IN_WORDS && !piece->is_split)
        lg_write_dimension(
            out, &(lg_dimension){.length = piece->is_open
                                               ? 0
                                               : piece->size / LG_WORD_BYTES / piece->basic.rows});
    lg_text_add(out, ";");
    lg_write_gap(out, COMMENT_COLUMN);
    lg_text_add(out, "/* ");
    lg_write_piece_note(out, piece);
    lg_text_add(out, " */\n");
}

/* Only what a pointer leads to may end in an open array. */
static void write_struct(lg_output *output, const lg_lowered *lowered)
{
    const lg_hlsl_dialect *dialect = output->dialect;
    const lg_mirror *mirror = lowered->mirror;
    const lg_block *block = mirror->record->block;
    const bool may_be_open = block && block->kind == LG_REFERENCE && dialect->has_pointers;
    const size_t count =
        lowered->count - (lowered->pieces[lowered->count - 1].is_open && !may_be_open);
    const char *name = lg_global_name(output, mirror->symbol);
    uint64_t end = 0;
    unsigned pads = 0;
    if (!count)
        return;
    lg_text_add(&output->text, "struct %s {\n", name);
    for (const lg_piece *piece = lowered->pieces; piece < lowered->pieces + count; piece++) {
        write_padding(output, mirror->record->structure, end, piece->offset, &pads);
        write_piece(output, lowered, piece);
        end = piece->offset + piece->size;
    }
    write_padding(output, mirror->record->structure, end, block ? end : mirror->size, &pads);
    lg_write_hlsl_methods(output, lowered);
    lg_text_add(&output->text, "};\n");
    /* Slang runs a static_assert only in a function that is called. */
    if (dialect->has_sizeof && !block)
        lg_text_add(&output->text, "typedef int %s[sizeof(%s) == %" PRIu64 " ? 1 : -1];\n",
                    lg_new_name(output, lg_format(output, "%s_size_check", mirror->symbol)), name,
                    mirror->size);
}

static void write_variable(lg_output *output, const lg_block *block, const char *type,
                           const char *name)
{
    lg_text *out = &output->text;
    const bool is_coherent =
        lg_all_qualifiers(block) & ~(uint32_t)(LG_RESTRICT | LG_NO_READS | LG_NO_WRITES);
    const bool is_written = block->kind == LG_BUFFER && !(block->qualifiers & LG_NO_WRITES);
    lg_text_add(out, "[[vk::binding(%u, %u)]] %s%s %s", (unsigned)block->binding,
                (unsigned)block->set, is_written && is_coherent ? "globallycoherent " : "", type,
                name);
    if (block->has_count)
        lg_write_dimension(out, &block->count);
    lg_text_add(out, " : register(%c%u, space%u);\n",
                block->kind == LG_UNIFORM ? 'b'
                : is_written              ? 'u'
                                          : 't',
                (unsigned)block->binding, (unsigned)block->set);
}

/* A structured buffer is an array and nothing else, so a fixed block is its one element. */
static void write_buffer(lg_output *output, const lg_lowered *lowered)
{
    const lg_hlsl_dialect *dialect = output->dialect;
    const lg_mirror *mirror = lowered->mirror;
    const lg_block *block = mirror->record->block;
    const lg_piece *piece = lowered->pieces;
    const lg_field *field = piece->first->member->field;
    const bool is_array =
        mirror->slot_count == 1 && piece->is_open &&
        (piece->form == LG_IN_WORDS || (field->rank == 1 && !lg_is_matrix(field)));
    const uint64_t stride = lg_block_runtime_stride(block);
    const bool is_untyped =
        (stride && !is_array) || (stride ? stride : mirror->size) > dialect->largest_element;
    const char *access = block->qualifiers & LG_NO_WRITES ? "" : "RW";
    const char *type = lg_format(output, "%sByteAddressBuffer", access);
    if (!is_untyped)
        type = lg_format(output, "%sStructuredBuffer<%s%s>", access,
                         is_array ? element_type(output, piece)
                                  : lg_global_name(output, mirror->symbol),
                         dialect->rules.has_scalar_layout && block->layout == LG_SCALAR_LAYOUT
                             ? ", ScalarDataLayout"
                             : "");
    lg_hlsl_buffer buffer = {lowered, lg_variable_name(output, block), "", is_untyped};
    write_variable(output, block, type, buffer.name);
    if (block->has_count) {
        buffer.name = "buffer"; /* which GLSL keeps from being a name */
        buffer.parameter = lg_format(output, "%s %s", type, buffer.name);
    }
    if (is_untyped || is_array)
        lg_write_hlsl_functions(output, &buffer);
}

static const char *constant_buffer_of(lg_output *output, const lg_block *block)
{
    return lg_format(output, "ConstantBuffer<%s>", lg_global_name(output, block->body.symbol));
}

static void write_mirror(lg_output *output, const lg_mirror *mirror)
{
    const lg_hlsl_dialect *dialect = output->dialect;
    const lg_lowered *lowered = lg_lowered_of(output, mirror);
    const lg_piece *last = &lowered->pieces[lowered->count - 1];
    const lg_block *block = mirror->record->block;
    lg_text_add(&output->text, "\n");
    lg_write_comment(&output->text, &lg_block_comment, 0, lg_mirror_doc(output, mirror));
    write_struct(output, lowered);
    if (block && block->kind == LG_BUFFER) {
        write_buffer(output, lowered);
    } else if (block && block->kind == LG_UNIFORM) {
        write_variable(output, block, constant_buffer_of(output, block),
                       lg_variable_name(output, block));
    } else if (last->is_open && !dialect->has_pointers) {
        const lg_accessor array = lg_accessor_for(output, lowered, last, last->last, "", NULL);
        lg_write_hlsl_offset(output, &array);
    }
}

static void write_push_constants(lg_output *output, const lg_block *block)
{
    lg_text_add(&output->text, "\n[[vk::push_constant]] %s %s : register(b0, space%d);\n",
                constant_buffer_of(output, block), lg_variable_name(output, block),
                PUSH_CONSTANT_SPACE);
}

static void write_constant(lg_output *output, const char *symbol, int64_t value)
{
    const bool is_wide = value > UINT32_MAX || value < -INT32_MAX;
    const bool is_unsigned = !is_wide && value > INT32_MAX;
    lg_text_add(&output->text, "static const %s %s = %" PRId64 "%s;\n",
                is_wide       ? "int64_t"
                : is_unsigned ? "uint"
                              : "int",
                symbol, value,
                is_wide       ? "ll"
                : is_unsigned ? "u"
                              : "");
}

static void write_uint(lg_output *output, const char *symbol, uint32_t value,
                       const lg_enum *enumeration)
{
    lg_text_add(&output->text, "static const uint %s = %su;\n", lg_global_name(output, symbol),
                lg_spell_uint(output, value, enumeration));
}

static void write_enum_type(lg_output *output, const lg_enum *enumeration)
{
    lg_text_add(&output->text, "typedef uint %s;\n", lg_global_name(output, enumeration->symbol));
}

void lg_write_hlsl_family(lg_output *output, const lg_hlsl_dialect *dialect)
{
    const lg_schema *schema = output->schema;
    output->dialect = dialect;
    if (!lg_lower(output, &dialect->rules))
        return;
    for (size_t i = 0; i < schema->wrappers.count; i++)
        if (lg_needs_wrapper(&dialect->rules, schema->wrappers.items[i]))
            write_wrapper(output, schema->wrappers.items[i]);
    lg_table typedefs = {0};
    for (size_t i = 0; i < schema->mirrors.count; i++)
        write_matrix_typedefs(output, lg_lowered_of(output, schema->mirrors.items[i]), &typedefs);
    lg_write_sections(output, &(lg_declarations){.comment = &lg_block_comment,
                                                 .guard = dialect->guard,
                                                 .constant = write_constant,
                                                 .uint_constant = write_uint,
                                                 .enum_type = write_enum_type,
                                                 .mirror = write_mirror,
                                                 .push_constants = write_push_constants});
}
