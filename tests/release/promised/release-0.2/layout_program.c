/* Uses all that layoutgen.h gained in release 0.2.0. Every later release must compile this file and
 * pass it unchanged. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <layoutgen.h>

/* What programs that are already compiled rely on. */
_Static_assert(LG_REFERENCE == 3 && LG_GLM == 1 && LG_GLAM == 2 && LG_BYTEMUCK == 4 &&
                   LG_NAMED_PADDING == 8,
               "a constant has changed");
#if UINTPTR_MAX == UINT64_MAX
#define AT(type, member, offset) _Static_assert(offsetof(type, member) == (offset), #member)
AT(lg_schema_desc, include_folders, 96);
AT(lg_schema_desc, include_folder_count, 104);
AT(lg_schema_desc, read_include, 112);
AT(lg_schema_desc, user, 120);
AT(lg_emit_desc, language, 8);
AT(lg_emit_desc, options, 16);
#endif

#define CHECK(condition) check(condition, #condition)

static void check(bool holds, const char *condition)
{
    if (holds)
        return;
    (void)fprintf(stderr, "not so: %s\n", condition);
    exit(1);
}

static bool same(const char *text, const char *wanted)
{
    return text && strcmp(text, wanted) == 0;
}

static bool mentions(char *text, const char *words)
{
    const bool is_there = text && strstr(text, words);
    lg_text_free(text);
    return is_there;
}

static char *emit(const lg_schema *schema, const char *language, uint64_t options)
{
    char *errors = NULL;
    char *text =
        lg_emit_with(schema, &(lg_emit_desc){sizeof(lg_emit_desc), language, options}, &errors);
    CHECK(text && !errors);
    return text;
}

static const char *read_include(const char *path, void *text)
{
    return same(path, "shared/masks.yaml") ? text : NULL;
}

static void check_enums(const lg_schema *schema, const lg_block *node)
{
    const lg_enum *mask = lg_enum_find(schema, "Mask");
    CHECK(mask && mask == lg_enum_at(schema, 0) && !lg_enum_at(schema, 1));
    CHECK(!lg_enum_find(schema, "Absent"));
    CHECK(same(lg_enum_name(mask), "Mask") && lg_enum_is_flags(mask));
    CHECK(same(lg_enum_value_at(mask, 2).name, "fog") && lg_enum_value_at(mask, 2).value == 4);
    CHECK(!lg_enum_value_at(mask, 3).name);
    CHECK(lg_field_enum(node, "mask") == mask && !lg_field_enum(node, "next"));
}

static void check_outputs(const lg_schema *schema)
{
    char *errors = NULL;
    CHECK(mentions(emit(schema, "c", LG_GLM), "glm::vec4"));
    CHECK(mentions(emit(schema, "c", LG_NAMED_PADDING), "_pad0"));
    CHECK(mentions(emit(schema, "rust", LG_GLAM), "Vec4"));
    CHECK(mentions(emit(schema, "rust", LG_BYTEMUCK), "Pod"));
    CHECK(mentions(lg_emit(schema, "cuda"), "float4"));
    CHECK(mentions(lg_emit_schema(schema), "shadow"));
    CHECK(!lg_emit_with(schema, &(lg_emit_desc){sizeof(lg_emit_desc), "absent", 0}, &errors));
    CHECK(mentions(errors, "absent"));
}

int main(void)
{
    static char masks[] = "enums: {Mask: {flags: true, values: [lit, shadow, fog]}}\n";
    static const char text[] =
        "include: [masks.yaml]\n"
        "blocks: {Node: {kind: reference, fields: {mask: Mask, next: Node, color: vec4}}}\n";
    const lg_schema_desc desc = {.size = sizeof desc,
                                 .path = "list.yaml",
                                 .text = text,
                                 .length = strlen(text),
                                 .include_folders = (const char *[]){"shared"},
                                 .include_folder_count = 1,
                                 .read_include = read_include,
                                 .user = masks};
    char *errors = NULL;
    lg_schema *schema = lg_schema_compile(&desc, &errors);
    CHECK(schema && !errors);
    CHECK(same(lg_file_at(schema, 0), "shared/masks.yaml"));
    CHECK(same(lg_file_at(schema, 1), "list.yaml") && !lg_file_at(schema, 2));

    lg_view view;
    const lg_block *node = lg_block_find(schema, "Node");
    CHECK(node && lg_block_kind_of(node) == LG_REFERENCE);
    CHECK(lg_field_referent(node, "next") == node && !lg_field_referent(node, "mask"));
    CHECK(lg_block_view(node, "next", &view) && view.scalar == LG_UINT64 && view.offset == 8);
    check_enums(schema, node);
    check_outputs(schema);
    lg_schema_destroy(&schema);
    return 0;
}
