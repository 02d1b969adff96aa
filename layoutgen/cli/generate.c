#include <errno.h>
#include <string.h>

#include "cli/cli.h"
#include "cli/output_file.h"
#include "compiler/keys.h"

static bool is_standard_output(const char *path)
{
    return strcmp(path, "-") == 0 || strcmp(path, "/dev/stdout") == 0;
}

/* The files to write: the languages, then the list of dependencies. */
enum { DEPFILE = LG_LANGUAGE_COUNT, FILE_COUNT };

static const char *path_of(const cli_arguments *arguments, size_t file)
{
    return file == DEPFILE ? arguments->depfile : arguments->outputs[file];
}

static const char *flag_of(size_t file)
{
    return file == DEPFILE ? "depfile" : lg_languages[file].name;
}

static cli_status check_outputs(const cli_arguments *arguments, const lg_schema *schema)
{
    size_t count = 0;
    for (size_t i = 0; i < FILE_COUNT; i++) {
        const char *path = path_of(arguments, i);
        count += path && i != DEPFILE;
        if (!path || is_standard_output(path))
            continue;
        for (size_t j = 0; lg_file_at(schema, j); j++)
            if (output_file_is_same(path, lg_file_at(schema, j)))
                return cli_fail(CLI_BAD_INPUT, path,
                                "--%s would overwrite the schema; name another file", flag_of(i));
        for (size_t j = 0; j < i; j++)
            if (path_of(arguments, j) && output_file_is_same(path, path_of(arguments, j)))
                return cli_fail(CLI_BAD_INPUT, path,
                                "--%s and --%s name one file; give each its own", flag_of(j),
                                flag_of(i));
    }
    if (count == 0)
        return cli_fail(CLI_BAD_INPUT, NULL,
                        "no output is named; add one such as --c layout.h, or --glsl - to print");
    return CLI_OK;
}

/* --types may be repeated, or list its libraries with commas. */
static cli_status read_options(const cli_arguments *arguments, uint64_t *options)
{
    static const char *const libraries[] = {"glm", "glam", "bytemuck"}; /* by their bits */
    *options = arguments->named_padding ? LG_NAMED_PADDING : 0;
    for (size_t i = 0; i < arguments->type_count; i++) {
        for (const char *name = arguments->types[i]; name;) {
            const size_t length = strcspn(name, ",");
            size_t bit = 0;
            while (bit < LG_COUNT(libraries) &&
                   (strlen(libraries[bit]) != length || strncmp(name, libraries[bit], length) != 0))
                bit++;
            if (bit == LG_COUNT(libraries))
                return cli_fail(CLI_BAD_INPUT, NULL,
                                "unknown types '%.*s'; use one of: glm, glam, bytemuck",
                                (int)length, name);
            *options |= 1U << bit;
            name = name[length] ? name + length + 1 : NULL;
        }
    }
    return CLI_OK;
}

static void write_for_make(lg_text *out, const char *path)
{
    for (; *path; path++) {
        if (strchr(" #$", *path))
            lg_text_add(out, "%s", *path == '$' ? "$" : "\\");
        lg_text_append(out, path, 1);
    }
}

static char *list_dependencies(const cli_arguments *arguments, const lg_schema *schema)
{
    lg_text out = {0};
    for (size_t i = 0; i < LG_LANGUAGE_COUNT; i++) {
        if (arguments->outputs[i]) {
            lg_text_append(&out, " ", out.length > 0);
            write_for_make(&out, arguments->outputs[i]);
        }
    }
    for (size_t i = 0; lg_file_at(schema, i); i++) {
        lg_text_add(&out, "%s", i ? " " : ": ");
        write_for_make(&out, lg_file_at(schema, i));
    }
    lg_text_add(&out, "\n");
    return lg_text_take(&out);
}

/* Every language has its say before anything is written. */
static cli_status write_texts(const cli_arguments *arguments, const lg_schema *schema,
                              char *texts[FILE_COUNT])
{
    lg_emit_desc desc = {.size = sizeof desc};
    cli_status status = read_options(arguments, &desc.options);
    for (size_t i = 0; status == CLI_OK && i < FILE_COUNT; i++) {
        char *errors = NULL;
        if (!path_of(arguments, i))
            continue;
        desc.language = flag_of(i);
        texts[i] = i == DEPFILE ? list_dependencies(arguments, schema)
                                : lg_emit_with(schema, &desc, &errors);
        status = texts[i] ? CLI_OK : cli_refuse(errors);
    }
    return status;
}

static cli_status fail_to_write(const char *path)
{
    return cli_fail(CLI_FAILED, path, "cannot write the file (%s); check the path and the disk",
                    strerror(errno));
}

static cli_status prepare(cli_arguments *arguments, const char *path, char *content,
                          output_file *file)
{
    const lg_text text = {.data = content, .length = strlen(content)};
    if (!is_standard_output(path))
        return output_file_prepare(file, &arguments->arena, path, &text) ? CLI_OK
                                                                         : fail_to_write(path);
    (void)fputs(content, stdout); /* main() checks the stream */
    return CLI_OK;
}

/* No file is replaced until all are written, so that the C and the GLSL never disagree. */
cli_status cli_generate(cli_arguments *arguments)
{
    output_file files[FILE_COUNT] = {{0}};
    char *texts[FILE_COUNT] = {0};
    lg_schema *schema = NULL;
    cli_status status = cli_compile(arguments, &schema);
    if (status == CLI_OK)
        status = check_outputs(arguments, schema);
    if (status == CLI_OK)
        status = write_texts(arguments, schema, texts);
    for (size_t i = 0; status == CLI_OK && i < FILE_COUNT; i++)
        if (texts[i])
            status = prepare(arguments, path_of(arguments, i), texts[i], &files[i]);
    for (size_t i = 0; i < FILE_COUNT; i++) {
        if (status == CLI_OK && !output_file_commit(&files[i]))
            status = fail_to_write(path_of(arguments, i));
        output_file_discard(&files[i]);
        lg_text_free(texts[i]);
    }
    lg_schema_destroy(&schema);
    return status;
}

cli_status cli_json_schema(cli_arguments *arguments)
{
    (void)arguments;
    lg_text text = {0};
    lg_write_json_schema(&text);
    return cli_print(&text);
}
