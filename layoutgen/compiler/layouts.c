#include "compiler/layouts.h"

#include <stddef.h>

/* clang-format off */
const lg_layout_rules lg_layouts[LG_LAYOUT_COUNT] = {
    /*                    aligns   packs  starts pads   is in
     *                    vectors  rows   rows   ends   GLSL */
    [LG_STD430]        = {true,    false, false, true,  true},
    [LG_STD140]        = {true,    false, true,  true,  true},
    [LG_SCALAR_LAYOUT] = {false,   false, false, false, true},
    [LG_CBUFFER]       = {false,   true,  true,  false, false},
    [LG_RELAXED430]    = {true,    true,  false, true,  false},
    [LG_RELAXED140]    = {true,    true,  true,  true,  false},
};
/* clang-format on */

const char *const lg_layout_names[] = {"std430",     "std140",     "scalar", "cbuffer",
                                       "relaxed430", "relaxed140", NULL};
