/* A header for C11 and C++17 that checks its own offsets. */
#include <string.h>

#include "emit/c_family.h"

/* Shared pieces have guards of their own, so that any two headers can meet in one file. */
static const char half_helpers[] =
    "\n"
    "#ifndef LAYOUTGEN_HALF_HELPERS\n"
    "#define LAYOUTGEN_HALF_HELPERS\n"
    "/* A float16_t is stored as its 16 bits. */\n"
    "static inline float lg_half_to_float(uint16_t half)\n"
    "{\n"
    "    const uint32_t all = half, exponent = all >> 10 & 0x1fu, fraction = all & 0x3ffu;\n"
    "    uint32_t bits = (exponent == 0x1fu ? 0xffu : exponent + 112u) << 23 | fraction << 13;\n"
    "    float value;\n"
    "    if (exponent == 0) { /* counts steps of 2^-24 */\n"
    "        bits = 0x3f000000u | fraction;\n"
    "        memcpy(&value, &bits, sizeof value);\n"
    "        value -= 0.5f;\n"
    "    } else {\n"
    "        memcpy(&value, &bits, sizeof value);\n"
    "    }\n"
    "    return all >> 15 ? -value : value;\n"
    "}\n"
    "\n"
    "/* Rounds to the nearest half, ties to even. */\n"
    "static inline uint16_t lg_float_to_half(float value)\n"
    "{\n"
    "    uint32_t bits, half = 0;\n"
    "    memcpy(&bits, &value, sizeof bits);\n"
    "    const uint32_t magnitude = bits & 0x7fffffffu, exponent = magnitude >> 23;\n"
    "    if (exponent > 142u) {\n"
    "        half = magnitude > 0x7f800000u ? 0x7e00u : 0x7c00u;\n"
    "    } else if (exponent > 101u) {\n"
    "        const uint32_t shift = exponent > 112u ? 13u : 126u - exponent;\n"
    "        const uint32_t exact =\n"
    "            exponent > 112u ? magnitude - (112u << 23) : (magnitude & 0x7fffffu) | "
    "0x800000u;\n"
    "        half = (exact + (1u << (shift - 1u)) - 1u + (exact >> shift & 1u)) >> shift;\n"
    "    }\n"
    "    return (half | (bits >> 16 & 0x8000u)) & 0xffffu;\n"
    "}\n"
    "#endif\n";

static const char *scalar_name(lg_scalar scalar)
{
    return lg_scalars[scalar].c;
}

/* GLM's types are aligned like their scalars, unless the program asks otherwise; the asserts would
 * then object. Padded columns make a matrix with more rows, which converts from the smaller one. */
static lg_native find_in_glm(lg_output *output, lg_basic basic, lg_room room)
{
    const uint64_t scalar_size = lg_scalar_size(basic.scalar);
    basic.scalar = basic.scalar == LG_BOOL ? LG_UINT32 : basic.scalar;
    if (basic.columns > 1)
        basic.rows = (uint32_t)(room.least / basic.columns / scalar_size);
    const uint64_t size = scalar_size * basic.columns * basic.rows;
    if (basic.scalar == LG_FLOAT16 || !lg_fits(room, size, 1))
        return (lg_native){0};
    return (lg_native){lg_format(output, "glm::%s", lg_basic_spell(basic).text), size};
}

static bool is_reserved_by_glm(const char *name, bool is_field)
{
    return !is_field && strcmp(name, "glm") == 0;
}

void lg_write_c(lg_output *output)
{
    static const lg_c_dialect plain = {
        .guard = "H", .wrapper_prefix = "lg_", .offset_of = "offsetof", .scalar = scalar_name};
    static const lg_c_dialect glm = {.guard = "H",
                                     .wrapper_prefix = "lg_glm_",
                                     .offset_of = "offsetof",
                                     .is_cpp = true,
                                     .scalar = scalar_name,
                                     .native = find_in_glm};
    lg_text *out = &output->text;
    const bool has_halves = lg_schema_scalars(output->schema) >> LG_FLOAT16 & 1U;
    lg_write_banner(out, &lg_block_comment, output->schema);
    lg_text_add(out, "\n#include <assert.h>\n#include <stddef.h>\n#include <stdint.h>\n%s",
                has_halves ? "#include <string.h>\n" : "");
    if (output->options & LG_GLM) {
        output->is_reserved = is_reserved_by_glm;
        lg_text_add(out, "\n#include <glm/glm.hpp>\n#include <glm/gtc/type_precision.hpp>\n");
    }
    lg_text_add(out, "%s", has_halves ? half_helpers : "");
    lg_write_c_family(output, output->options & LG_GLM ? &glm : &plain);
}
