/* The JSON Schema of schema files, with which editors complete and check them. */
#include "compiler/keys.h"
#include "compiler/types.h"

#define NAME "[A-Za-z_][A-Za-z0-9_]*"
#define BY_NAME "\"type\": [\"object\", \"null\"], \"additionalProperties\": "
#define NUMBER "\"type\": [\"integer\", \"string\"]"
#define WORD "\"type\": [\"string\", \"number\", \"boolean\", \"null\"]"

static void write_choices(lg_text *out, const char *const *choices)
{
    for (size_t i = 0; choices[i]; i++)
        lg_text_add(out, "%s\"%s\"", i ? ", " : "\"enum\": [", choices[i]);
    lg_text_add(out, "]");
}

static void write_mapping(lg_text *out, const lg_key *keys, int indent);

static void write_value(lg_text *out, const lg_key *key, int indent)
{
    static const char *const plain[] = {
        [LG_TEXT] = WORD,
        [LG_TEXTS] =
            "\"type\": [\"array\", \"string\", \"null\"], \"items\": {\"type\": \"string\"}",
        [LG_NAME] = WORD ", \"pattern\": \"^" NAME "$\"",
        [LG_TYPE] = "\"allOf\": [{\"$ref\": \"#/definitions/type\"}]",
        [LG_TRUTH] = "\"type\": \"boolean\"",
        [LG_NUMBER] = NUMBER ", \"minimum\": 0",
        [LG_NUMBERS] = BY_NAME "{" NUMBER "}",
        [LG_ENUM_VALUES] = "\"type\": [\"array\", \"object\"], \"items\": {" WORD
                           "}, \"additionalProperties\": {" NUMBER "}",
        [LG_FIELDS] = NULL};
    if (plain[key->kind]) {
        lg_text_add(out, "%s", plain[key->kind]);
    } else if (key->kind == LG_CHOICE) {
        write_choices(out, key->choices);
    } else if (key->kind == LG_CHOICES) {
        lg_text_add(out, "\"anyOf\": [{");
        write_choices(out, key->choices);
        lg_text_add(out, "},\n%*s{\"type\": \"array\", \"items\": {", indent + 2, "");
        write_choices(out, key->choices);
        lg_text_add(out, "}}]");
    } else {
        const bool takes_type = key->kind == LG_FIELDS;
        lg_text_add(out, BY_NAME "{%s",
                    takes_type ? "\"anyOf\": [{\"$ref\": \"#/definitions/type\"}, {" : "");
        write_mapping(out, key->keys, indent + 2);
        lg_text_add(out, "%s}", takes_type ? "}]" : "");
    }
}

static void write_mapping(lg_text *out, const lg_key *keys, int indent)
{
    const char *separator = "";
    lg_text_add(out, "\n%*s\"type\": \"object\", \"additionalProperties\": false, \"required\": [",
                indent, "");
    for (const lg_key *key = keys; key->name; key++) {
        if (key->is_required) {
            lg_text_add(out, "%s\"%s\"", separator, key->name);
            separator = ", ";
        }
    }
    lg_text_add(out, "], \"properties\": {");
    for (const lg_key *key = keys; key->name; key++) {
        lg_text_add(out, "%s\n%*s\"%s\": {\"description\": \"%s\",\n%*s", key == keys ? "" : ",",
                    indent + 2, "", key->name, key->meaning, indent + 4, "");
        write_value(out, key, indent + 4);
        lg_text_add(out, "}");
    }
    lg_text_add(out, "}");
}

void lg_write_json_schema(lg_text *out)
{
    lg_text_add(out, "{\n  \"$schema\": \"http://json-schema.org/draft-07/schema#\",\n"
                     "  \"title\": \"A layoutgen schema\",");
    write_mapping(out, lg_file_keys, 2);
    lg_text_add(out, ",\n  \"definitions\": {\"type\": {\"type\": \"string\", \"pattern\": \"^" NAME
                     "(\\\\s*\\\\[[^\\\\[\\\\],]*\\\\])*\\\\s*$\", \"examples\": [");
    const char *separator = "";
    for (lg_basic basic = {0}; lg_basic_next(&basic); separator = ",")
        lg_text_add(out, "%s%s\"%s\"", separator, basic.rows == 1 ? "\n    " : " ",
                    lg_basic_spell(basic).text);
    lg_text_add(out, "]}}\n}\n");
}
