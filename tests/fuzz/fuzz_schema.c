/* Any bytes are either refused with a message, or compile to a schema that every output declares or
 * refuses with one, and that survives being written back. */
#include <stdlib.h>
#include <string.h>

#include "compiler/padding.h"
#include "emit/languages.h"

enum { MAX_VIEWS = 256 };

typedef struct walk {
    const lg_block *block;
    size_t views;
} walk;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void require(bool condition)
{
    if (!condition)
        abort();
}

/* The last scalar of a view lies inside the block, and its path leads back to it. */
static bool check_view(const lg_view *view, void *user)
{
    walk *state = user;
    uint64_t end = view->offset + lg_scalar_size(view->scalar);
    for (uint32_t i = 0; i < view->rank; i++)
        end += view->shape[i] ? (view->shape[i] - 1) * view->stride[i] : 0;
    require(end <= lg_block_size(state->block, 1));
    lg_view found;
    require(lg_block_view(state->block, view->path, &found) && found.offset == view->offset);
    return ++state->views < MAX_VIEWS;
}

static void check_padding(const lg_record *record)
{
    lg_arena arena = {0};
    lg_order order;
    require(lg_find_order(&order, &arena, record));
    uint64_t holes = lg_hole_before(record, record->structure->field_count).size;
    for (size_t i = 0; i < record->structure->field_count; i++) {
        holes += lg_hole_before(record, i).size;
        require(lg_hole_inside(record, &record->members[i]).size < LG_SIZE_LIMIT);
    }
    require(holes <= record->padding && record->padding <= record->size);
    lg_arena_release(&arena);
}

static void check_written_back(const lg_schema *schema)
{
    char *text = lg_emit_schema(schema);
    require(text != NULL);
    lg_schema *again = lg_schema_compile(
        &(lg_schema_desc){.size = sizeof(lg_schema_desc), .text = text, .length = strlen(text)},
        NULL);
    require(again && lg_block_count(again) == lg_block_count(schema));
    for (size_t i = 0; i < lg_block_count(schema); i++)
        require(lg_block_size(lg_block_at(again, i), 3) ==
                lg_block_size(lg_block_at(schema, i), 3));
    lg_schema_destroy(&again);
    lg_text_free(text);
}

static const char *read_include(const char *path, void *user)
{
    (void)user;
    return strcmp(path, "common.yaml") == 0
               ? "{constants: {N: 2}, structs: {Light: {fields: {a: 'float[N]', m: mat2}}}}"
               : NULL;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const lg_schema_desc desc = {.size = sizeof desc,
                                 .text = size ? (const char *)data : "",
                                 .length = size,
                                 .read_include = read_include};
    char *errors = NULL;
    lg_schema *schema = lg_schema_compile(&desc, &errors);
    if (!schema) {
        require(errors && strstr(errors, "error: "));
        lg_text_free(errors);
        return 0;
    }
    for (size_t i = 0; i < LG_LANGUAGE_COUNT; i++) {
        const lg_emit_desc output = {sizeof output, lg_languages[i].name, size % 16};
        char *text = lg_emit_with(schema, &output, &errors);
        require(text || (errors && strstr(errors, "error: ")));
        lg_text_free(text);
        lg_text_free(errors);
    }
    for (size_t i = 0; i < lg_block_count(schema); i++)
        lg_block_visit(lg_block_at(schema, i), check_view, &(walk){lg_block_at(schema, i), 0});
    for (size_t i = 0; i < schema->records.count; i++)
        check_padding(schema->records.items[i]);
    check_written_back(schema);
    lg_schema_destroy(&schema);
    return 0;
}
