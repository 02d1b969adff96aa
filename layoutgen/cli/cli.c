#include "cli/cli.h"

#include <string.h>

cli_status cli_fail(cli_status status, const char *file, const char *format, ...)
{
    char message[2048];
    lg_text text = lg_text_over(message, sizeof message);
    va_list arguments;
    va_start(arguments, format);
    lg_vdiagnose(&text, (lg_place){.file = file ? file : "layoutgen"}, "error", format, arguments);
    va_end(arguments);
    (void)fprintf(stderr, "%s\n", message);
    return status;
}

cli_status cli_out_of_memory(void)
{
    return cli_fail(CLI_FAILED, NULL, "out of memory");
}

cli_status cli_refuse(char *errors)
{
    if (!errors)
        return cli_out_of_memory();
    (void)fprintf(stderr, "%s\n", errors);
    lg_text_free(errors);
    return CLI_BAD_INPUT;
}

cli_status cli_print(lg_text *text)
{
    const bool is_whole = !text->failed;
    if (is_whole && text->length)
        (void)fwrite(text->data, 1, text->length, stdout); /* main() checks the stream */
    lg_text_release(text);
    return is_whole ? CLI_OK : cli_out_of_memory();
}

static bool read_number(const char *text, int64_t *value)
{
    static const lg_schema no_constants;
    return lg_schema_evaluate(&no_constants, text, value, NULL);
}

static cli_status read_overrides(cli_arguments *arguments, lg_schema_desc *desc)
{
    lg_constant *overrides =
        lg_arena_alloc(&arguments->arena, arguments->define_count, sizeof *overrides);
    if (!overrides)
        return cli_out_of_memory();
    for (size_t i = 0; i < arguments->define_count; i++) {
        const char *define = arguments->defines[i];
        const char *equals = strchr(define, '=');
        if (!equals || !read_number(equals + 1, &overrides[i].value))
            return cli_fail(CLI_BAD_INPUT, NULL,
                            "'-D %s' gives no whole number; write it like -D WIDTH=32", define);
        overrides[i].name = lg_arena_copy(&arguments->arena, define, (size_t)(equals - define));
        if (!overrides[i].name)
            return cli_out_of_memory();
    }
    desc->overrides = overrides;
    desc->override_count = arguments->define_count;
    return CLI_OK;
}

cli_status cli_compile(cli_arguments *arguments, lg_schema **schema)
{
    lg_schema_desc desc = {.size = sizeof desc,
                           .path = arguments->operands[0],
                           .prefix = arguments->prefix,
                           .include_folders = arguments->include_folders,
                           .include_folder_count = arguments->include_folder_count};
    if (arguments->first_binding) {
        int64_t first = 0;
        if (!read_number(arguments->first_binding, &first) || first < 0 || first > UINT32_MAX)
            return cli_fail(CLI_BAD_INPUT, NULL, "'%s' is no binding; give a number from 0",
                            arguments->first_binding);
        desc.assign_bindings = true;
        desc.first_binding = (uint32_t)first;
    }
    const cli_status status = read_overrides(arguments, &desc);
    if (status != CLI_OK)
        return status;
    char *errors = NULL;
    *schema = lg_schema_compile(&desc, &errors);
    return *schema ? CLI_OK : cli_refuse(errors);
}
