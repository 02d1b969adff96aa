/* A header for the Metal Shading Language. A vector is packed where its aligned type would move it
 * or the next field, and a matrix that Metal would store otherwise is an array with a getter. */
#include "compiler/names.h"
#include "emit/c_family.h"

static const char *scalar_name(lg_scalar scalar)
{
    static const char *const names[LG_SCALAR_COUNT] = {
        [LG_BOOL] = "uint",    [LG_INT8] = "char",     [LG_UINT8] = "uchar",
        [LG_INT16] = "short",  [LG_UINT16] = "ushort", [LG_INT32] = "int",
        [LG_UINT32] = "uint",  [LG_INT64] = "long",    [LG_UINT64] = "ulong",
        [LG_FLOAT16] = "half", [LG_FLOAT32] = "float", [LG_FLOAT64] = "double"};
    return names[scalar];
}

static bool is_reserved(const char *name, bool is_field)
{
    static const char keywords[] = " constant device fragment kernel object_data ray_data thread"
                                   " threadgroup threadgroup_imageblock vertex uchar ushort ulong"
                                   " bfloat assert ";
    static const char library[] = " metal array atomic matrix vec packed_vec access ray mesh"
                                  " texture1d texture2d texture3d texturecube depth2d ";
    return lg_is_among(name, keywords) || (!is_field && lg_is_among(name, library)) ||
           lg_is_vector_name(name, " bool char uchar short ushort int uint long ulong half float"
                                   " packed_char packed_uchar packed_short packed_ushort packed_int"
                                   " packed_uint packed_half packed_float ");
}

static const char *type_name(lg_output *output, lg_basic basic)
{
    if (basic.columns == 1)
        return lg_format(output, "%s%u", scalar_name(basic.scalar), (unsigned)basic.rows);
    return lg_format(output, "%s%ux%u", scalar_name(basic.scalar), (unsigned)basic.columns,
                     (unsigned)basic.rows);
}

static lg_native find_native(lg_output *output, lg_basic basic, lg_room room)
{
    const uint64_t scalar_size = lg_scalar_size(basic.scalar);
    const uint64_t aligned_size = scalar_size * (basic.rows == 3 ? 4 : basic.rows);
    if (basic.rows > 4)
        return (lg_native){0};
    if (lg_fits(room, aligned_size * basic.columns, aligned_size))
        return (lg_native){type_name(output, basic), aligned_size * basic.columns};
    if (basic.columns > 1 || scalar_size == 8 || !lg_fits(room, scalar_size * basic.rows, 1))
        return (lg_native){0};
    return (lg_native){lg_format(output, "packed_%s", type_name(output, basic)),
                       scalar_size * basic.rows};
}

static const char *pointer_to(lg_output *output, const lg_block *referent)
{
    return lg_format(output, "%sdevice struct %s *",
                     referent->qualifiers & LG_NO_WRITES ? "const " : "",
                     lg_global_name(output, referent->body.symbol));
}

/* A template takes the array from any address space. */
static void write_getter(lg_output *output, const lg_mirror *mirror, const lg_slot *slot)
{
    lg_text *out = &output->text;
    const lg_basic basic = slot->member->field->basic;
    const bool by_rows = slot->member->row_major;
    lg_text_add(out,
                "template <typename Vectors, typename Matrix = %s>\ninline Matrix %s(Vectors "
                "m)\n{\n    return Matrix(",
                type_name(output, basic),
                lg_new_name(output, lg_format(output, "%s_get_%s", mirror->symbol, slot->name)));
    for (unsigned column = 0; column < basic.columns; column++) {
        lg_text_add(out, "%s\n        %s(", column ? "," : "",
                    type_name(output, (lg_basic){basic.scalar, 1, basic.rows}));
        for (unsigned row = 0; row < basic.rows; row++)
            lg_text_add(out, "m[%u][%u]%s", by_rows ? row : column, by_rows ? column : row,
                        row + 1 < basic.rows ? ", " : ")");
    }
    lg_text_add(out, ");\n}\n");
}

static void after_member(lg_output *output, const lg_mirror *mirror, const lg_slot *slot)
{
    const lg_field *field = slot->member->field;
    if (!field->structure && field->basic.scalar == LG_FLOAT64)
        lg_refuse(output, field->key,
                  "'%s' holds a double, which Metal does not have; make it a float", field->name);
    else if (lg_is_matrix(field) && !lg_native_of(output, mirror, slot).name)
        write_getter(output, mirror, slot);
}

void lg_write_metal(lg_output *output)
{
    static const lg_c_dialect metal = {.guard = "METAL",
                                       .wrapper_prefix = "lg_",
                                       .offset_of = "__builtin_offsetof",
                                       .is_cpp = true,
                                       .is_on_device = true,
                                       .scalar = scalar_name,
                                       .native = find_native,
                                       .pointer = pointer_to,
                                       .after_member = after_member};
    output->is_reserved = is_reserved;
    lg_write_banner(&output->text, &lg_block_comment, output->schema);
    lg_text_add(&output->text, "\n#include <metal_stdlib>\nusing namespace metal;\n");
    lg_write_c_family(output, &metal);
}
