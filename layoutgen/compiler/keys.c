#include "compiler/keys.h"

#include "compiler/schema.h"

#define DOC_KEY "doc", LG_TEXT, .meaning = "Becomes a comment in every output."
#define FIELDS_KEY                                                                                 \
    "fields", LG_FIELDS, "By name, in the order of their offsets.", true, .keys = lg_field_keys
#define QUALIFIERS_KEY                                                                             \
    "qualifiers", LG_CHOICES, "GLSL's memory qualifiers, for a buffer or one of its fields.",      \
        .choices = lg_qualifier_names

const lg_key lg_field_keys[] = {
    {"type", LG_TYPE,
     "A GLSL type, a struct, an enum or a reference, with any lengths in brackets.",
     .is_required = true},
    {DOC_KEY},
    {"row_major", LG_TRUTH, .meaning = "For a matrix, or for all the matrices in a struct."},
    {"offset", LG_NUMBER, .meaning = "Places a block's field, in bytes."},
    {QUALIFIERS_KEY},
    {0}};

const lg_key lg_struct_keys[] = {{DOC_KEY}, {FIELDS_KEY}, {0}};

const lg_key lg_block_keys[] = {
    {DOC_KEY},
    {"kind", LG_CHOICE, "How a shader reaches the block. Default: buffer.",
     .choices = lg_kind_names},
    {"layout", LG_CHOICE, "Default: std140 for a uniform, else std430.",
     .choices = lg_layout_names},
    {"set", LG_NUMBER, .meaning = "The descriptor set. Default: 0."},
    {"binding", LG_NUMBER, .meaning = "The binding in the set."},
    {"instance", LG_NAME, .meaning = "The block's variable in a shader."},
    {"access", LG_CHOICE, "What shaders do with a buffer.", .choices = lg_access_names},
    {"count", LG_NUMBER, .meaning = "Makes an array of instances: a length, or runtime."},
    {QUALIFIERS_KEY},
    {"align", LG_NUMBER, .meaning = "A reference's addresses are multiples of this. Default: 16."},
    {FIELDS_KEY},
    {0}};

const lg_key lg_enum_keys[] = {
    {DOC_KEY},
    {"flags", LG_TRUTH, .meaning = "Listed values are bits: 1, 2, 4 and so on."},
    {"values", LG_ENUM_VALUES, "A list of names, or a number for each name.", .is_required = true},
    {0}};

const lg_key lg_file_keys[] = {
    {"name", LG_TEXT, .meaning = "Starts the constants' names. Default: the file's name."},
    {DOC_KEY},
    {"include", LG_TEXTS, .meaning = "Schemas whose declarations this one shares."},
    {"constants", LG_NUMBERS, .meaning = "Whole numbers, or expressions over earlier constants."},
    {"enums", LG_MAPPINGS, "Names for the values of a uint.", .keys = lg_enum_keys},
    {"structs", LG_MAPPINGS, "Types for fields.", .keys = lg_struct_keys},
    {"blocks", LG_MAPPINGS, "The buffers that shaders reach.", .keys = lg_block_keys},
    {0}};
