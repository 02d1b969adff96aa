/* HLSL for shader model 6, which DXC compiles for Direct3D 12 and for Vulkan. */
#include <string.h>

#include "emit/hlsl_family.h"

#define MUTATING "LG_MUTATING"

static const char define_mutating[] = "\n"
                                      "/* Slang compiles HLSL too, and wants setters marked. */\n"
                                      "#undef " MUTATING "\n"
                                      "#ifdef __SLANG__\n"
                                      "#define " MUTATING " [mutating]\n"
                                      "#else\n"
                                      "#define " MUTATING "\n"
                                      "#endif\n";

void lg_write_hlsl(lg_output *output)
{
    static const lg_hlsl_dialect hlsl = {
        .rules = {.language = "HLSL", .scalars = LG_HLSL_SCALARS, .is_hlsl = true},
        .guard = "HLSL",
        .mutating = MUTATING " ",
        .largest_element = 2048};
    output->is_reserved = lg_is_reserved_in_hlsl;
    lg_write_banner(&output->text, &lg_block_comment, output->schema);
    const size_t start = output->text.length;
    lg_write_hlsl_family(output, &hlsl);
    if (!output->text.failed && strstr(output->text.data + start, MUTATING))
        lg_insert(&output->text, start, define_mutating);
}
