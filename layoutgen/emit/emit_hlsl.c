/* HLSL for shader model 6, which DXC compiles for Direct3D 12 and for Vulkan. */
#include "emit/hlsl_family.h"

void lg_write_hlsl(lg_output *output)
{
    static const lg_hlsl_dialect hlsl = {
        .rules = {.language = "HLSL", .scalars = LG_HLSL_SCALARS, .is_hlsl = true},
        .guard = "HLSL",
        .mutating = "",
        .largest_element = 2048};
    output->is_reserved = lg_is_reserved_in_hlsl;
    lg_write_hlsl_family(output, &hlsl);
}
