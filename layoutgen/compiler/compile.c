/* Runs the passes and gathers their errors. */
#include <stdlib.h>
#include <string.h>

#include "compiler/passes.h"

/* Sorts the errors of an included file after those of its includer. */
static uint64_t order_of(const lg_schema *schema, lg_place place)
{
    uint64_t file = 0;
    while (file < schema->opened.count && schema->opened.items[file]->yaml.file != place.file)
        file++;
    return file << 52 | place.line << 26 | place.column;
}

void lg_report_at(lg_schema *schema, lg_place place, const char *problem)
{
    if (schema->error_count++ >= LG_MAX_ERRORS)
        return;
    lg_text text = {0};
    lg_diagnose(&text, place, "error", "%s", problem);
    const lg_error error = {order_of(schema, place), lg_arena_take(&schema->arena, &text)};

    /* Passes find errors in their own order; users read them in the file's. */
    lg_error *slot = &schema->errors[schema->error_count - 1];
    for (; slot > schema->errors && slot[-1].order > error.order; slot--)
        slot[0] = slot[-1];
    *slot = error;
}

static void report(lg_schema *schema, const lg_yaml_node *node, uint32_t shift, const char *format,
                   va_list arguments) LG_PRINTF(4, 0);

static void report(lg_schema *schema, const lg_yaml_node *node, uint32_t shift, const char *format,
                   va_list arguments)
{
    if (lg_has_enough_errors(schema)) {
        schema->error_count++;
        return;
    }
    char problem[1024];
    lg_text text = lg_text_over(problem, sizeof problem);
    lg_text_vadd(&text, format, arguments);
    lg_report_at(schema, lg_place_of(schema, node, shift), problem);
}

void lg_report(lg_schema *schema, const lg_yaml_node *node, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    report(schema, node, 0, format, arguments);
    va_end(arguments);
}

void lg_report_within(lg_schema *schema, const lg_yaml_node *node, size_t offset,
                      const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    report(schema, node, (uint32_t)offset + node->quoted, format, arguments);
    va_end(arguments);
}

static char *describe_errors(const lg_schema *schema)
{
    lg_text text = {0};
    for (size_t i = 0; i < schema->error_count && i < LG_MAX_ERRORS; i++)
        lg_text_add(&text, "%s%s", i ? "\n" : "", schema->errors[i].text);
    if (schema->error_count > LG_MAX_ERRORS) {
        lg_text_add(&text, "\n");
        lg_diagnose(&text, lg_place_of(schema, NULL, 0), "note", "%zu more errors are not shown",
                    schema->error_count - LG_MAX_ERRORS);
    }
    return lg_text_take(&text);
}

/* A later member could otherwise lie in the tail padding, which an older caller need not zero. */
_Static_assert(sizeof(lg_schema_desc) == offsetof(lg_schema_desc, user) + sizeof(void *),
               "a struct that may grow must end without padding");

/* Copies the description from a caller of any release. */
static bool read_desc(lg_schema *schema, const lg_schema_desc *given, lg_schema_desc *desc)
{
    if (given->size < sizeof given->size)
        lg_report(schema, NULL, "lg_schema_desc.size is not set; set it to the struct's sizeof");
    for (size_t i = sizeof *desc; i < given->size && !schema->error_count; i++)
        if (((const unsigned char *)given)[i])
            lg_report(schema, NULL,
                      "an option is set that layoutgen " LG_VERSION
                      " does not have; upgrade the library");
    memcpy(desc, given, given->size < sizeof *desc ? given->size : sizeof *desc);
    return !schema->error_count;
}

static lg_counts count_lists(const lg_schema *schema)
{
    return (lg_counts){schema->constants.count, schema->enums.count,   schema->structs.count,
                       schema->blocks.count,    schema->records.count, schema->mirrors.count};
}

static bool run_passes(lg_schema *schema, const lg_schema_desc *desc)
{
    static void (*const passes[])(lg_schema *, const lg_file *) = {lg_resolve, lg_place_records,
                                                                   lg_mirror_records};
    lg_load_files(schema, desc);
    if (schema->error_count || schema->arena.failed)
        return false;
    lg_name_files(schema, desc->prefix ? desc->prefix : "");
    for (size_t i = 0; i < schema->files.count && !schema->arena.failed; i++) {
        lg_file *file = schema->files.items[i];
        file->first = count_lists(schema);
        lg_read(schema, file, desc);
        for (size_t j = 0; j < LG_COUNT(passes) && !schema->arena.failed; j++)
            passes[j](schema, file);
        file->end = count_lists(schema);
    }
    if (!schema->arena.failed)
        lg_claim_symbols(schema);
    return !schema->arena.failed && schema->error_count == 0;
}

lg_schema *lg_schema_compile(const lg_schema_desc *desc, char **errors)
{
    lg_schema_desc own = {0};
    lg_schema *schema = calloc(1, sizeof *schema);
    if (errors)
        *errors = NULL;
    if (!schema || (read_desc(schema, desc, &own) && run_passes(schema, &own)))
        return schema;
    if (errors && !schema->arena.failed)
        *errors = describe_errors(schema);
    lg_schema_destroy(&schema);
    return NULL;
}

void lg_schema_destroy(lg_schema **schema)
{
    if (*schema)
        lg_arena_release(&(*schema)->arena);
    free(*schema);
    *schema = NULL;
}

void lg_text_free(char *text)
{
    free(text);
}
