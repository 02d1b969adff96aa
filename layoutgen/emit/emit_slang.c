/* Slang: HLSL with pointers, scalar layout and checks of sizes. */
#include "compiler/names.h"
#include "emit/hlsl_family.h"

static bool is_reserved(const char *name, bool is_field)
{
    static const char keywords[] = " as associatedtype defer each expand extension func functype "
                                   "get set ref implementing import"
                                   " internal is let module no_diff none property typealias var "
                                   "where This dyn some param require ";
    static const char library[] = " Ptr Array Optional Atomic ParameterBlock ScalarDataLayout ";
    return lg_is_among(name, keywords) || lg_is_reserved_in_hlsl(name, is_field) ||
           (!is_field && lg_is_among(name, library));
}

void lg_write_slang(lg_output *output)
{
    static const lg_hlsl_dialect slang = {.rules = {.language = "Slang",
                                                    .scalars = LG_HLSL_SCALARS,
                                                    .is_hlsl = true,
                                                    .has_scalar_layout = true},
                                          .guard = "SLANG",
                                          .mutating = "[mutating] ",
                                          .has_pointers = true,
                                          .has_sizeof = true,
                                          .largest_element = LG_SIZE_LIMIT};
    output->is_reserved = is_reserved;
    lg_write_banner(&output->text, &lg_block_comment, output->schema);
    lg_write_hlsl_family(output, &slang);
}
