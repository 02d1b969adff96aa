/* The keys of a schema file. The reader accepts these and no others, and the JSON Schema for
 * editors is written from them. */
#ifndef LG_COMPILER_KEYS_H
#define LG_COMPILER_KEYS_H

#include "support/text.h"

enum { LG_LAST_SET = 62, LG_LAST_BINDING = 65534 }; /* glslang's limits */

typedef enum lg_value_kind {
    LG_TEXT,
    LG_TEXTS, /* a list, or one alone */
    LG_NAME,
    LG_TYPE,
    LG_TRUTH,
    LG_NUMBER, /* or an expression */
    LG_CHOICE,
    LG_CHOICES,
    LG_NUMBERS,     /* by name */
    LG_ENUM_VALUES, /* a list of names, or numbers by name */
    LG_MAPPINGS,    /* by name, each with `keys` */
    LG_FIELDS       /* the same, but a type may stand for the mapping */
} lg_value_kind;

typedef struct lg_key {
    const char *name; /* NULL ends a list */
    lg_value_kind kind;
    const char *meaning;
    bool is_required;
    const char *const *choices;
    const struct lg_key *keys;
} lg_key;

extern const lg_key lg_file_keys[], lg_enum_keys[], lg_struct_keys[], lg_block_keys[],
    lg_field_keys[];

void lg_write_json_schema(lg_text *out);

#endif
