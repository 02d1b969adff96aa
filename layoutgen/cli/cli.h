/* The layoutgen command: main.c reads the arguments, and each subcommand has a file. */
#ifndef LG_CLI_CLI_H
#define LG_CLI_CLI_H

#include "emit/languages.h"

typedef enum cli_status { CLI_OK, CLI_FAILED, CLI_BAD_INPUT } cli_status;

typedef struct cli_arguments {
    lg_arena arena;
    const char **operands;
    size_t operand_count;
    const char **defines; /* for the schema */
    size_t define_count;
    const char **macros; /* for the shader */
    size_t macro_count;
    const char **include_folders;
    size_t include_folder_count;
    const char **types;
    size_t type_count;
    const char *outputs[LG_LANGUAGE_COUNT]; /* in the order of lg_languages */
    const char *prefix, *first_binding, *stage, *depfile;
    bool json, named_padding;
} cli_arguments;

cli_status cli_generate(cli_arguments *arguments);
cli_status cli_explain(cli_arguments *arguments);
cli_status cli_dump(cli_arguments *arguments);
cli_status cli_import(cli_arguments *arguments);
cli_status cli_check(cli_arguments *arguments);
cli_status cli_json_schema(cli_arguments *arguments);

/* Prints an error about `file`, or about the command line if that is NULL. Returns `status`. */
cli_status cli_fail(cli_status status, const char *file, const char *format, ...) LG_PRINTF(3, 4);
cli_status cli_out_of_memory(void);

/* Writes the text to standard output and releases it. */
cli_status cli_print(lg_text *text);

/* Prints and frees the library's diagnostics, which are NULL if memory ran out. */
cli_status cli_refuse(char *errors);

/* Compiles the first operand under the flags in force. */
cli_status cli_compile(cli_arguments *arguments, lg_schema **schema);

#endif
