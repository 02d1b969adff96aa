/* A CUDA header, with CUDA's vector types where they are aligned as the field is. */
#include "compiler/names.h"
#include "emit/c_family.h"

/* The vector types are named after these. */
static const char *const stems[LG_SCALAR_COUNT] = {
    [LG_BOOL] = "uint",      [LG_INT8] = "char",      [LG_UINT8] = "uchar",
    [LG_INT16] = "short",    [LG_UINT16] = "ushort",  [LG_INT32] = "int",
    [LG_UINT32] = "uint",    [LG_INT64] = "longlong", [LG_UINT64] = "ulonglong",
    [LG_FLOAT16] = "__half", [LG_FLOAT32] = "float",  [LG_FLOAT64] = "double"};

static bool is_reserved(const char *name, bool is_field)
{
    return lg_is_vector_name(name, " char uchar short ushort int uint long ulong longlong "
                                   "ulonglong float double half ") ||
           (!is_field && lg_is_among(name, " dim3 threadIdx blockIdx blockDim gridDim warpSize"
                                           " ushort ulong min max std "));
}

static const char *scalar_name(lg_scalar scalar)
{
    return scalar == LG_FLOAT16 ? "__half" : lg_scalars[scalar].c;
}

/* There are no matrices, and halves come only in pairs. The vectors of 32 bytes are deprecated. */
static lg_native find_native(lg_output *output, lg_basic basic, lg_room room)
{
    const uint64_t size = lg_scalar_size(basic.scalar) * basic.rows;
    const uint64_t alignment = basic.rows == 3 ? lg_scalar_size(basic.scalar) : size;
    const bool exists = basic.columns == 1 && basic.rows <= 4 && alignment <= LG_ROW_BYTES &&
                        (basic.scalar != LG_FLOAT16 || basic.rows == 2);
    if (!exists || !lg_fits(room, size, alignment))
        return (lg_native){0};
    return (lg_native){lg_format(output, "%s%u", stems[basic.scalar], (unsigned)basic.rows), size};
}

static const char *pointer_to(lg_output *output, const lg_block *referent)
{
    return lg_format(output, "%sstruct %s *", referent->qualifiers & LG_NO_WRITES ? "const " : "",
                     lg_global_name(output, referent->body.symbol));
}

void lg_write_cuda(lg_output *output)
{
    static const lg_c_dialect cuda = {.guard = "CUH",
                                      .wrapper_prefix = "lg_cuda_",
                                      .offset_of = "offsetof",
                                      .is_cpp = true,
                                      .scalar = scalar_name,
                                      .native = find_native,
                                      .pointer = pointer_to};
    output->is_reserved = is_reserved;
    lg_write_banner(&output->text, &lg_block_comment, output->schema);
    lg_text_add(&output->text,
                "\n#include <stddef.h>\n#include <stdint.h>\n\n%s#include <vector_types.h>\n",
                lg_schema_scalars(output->schema) >> LG_FLOAT16 & 1U ? "#include <cuda_fp16.h>\n"
                                                                     : "");
    lg_write_c_family(output, &cuda);
}
