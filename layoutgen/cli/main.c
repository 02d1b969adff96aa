/* Arguments and help. */
#include <errno.h>
#include <getopt.h>
#include <string.h>

#include "cli/cli.h"
#include "emit/emit.h"
#include "support/suggest.h"

enum { FLAG_COLUMN = 6, HELP_COLUMN = 28, FIRST_LANGUAGE = 256 };

typedef struct flag {
    int key; /* what getopt_long returns for it; from FIRST_LANGUAGE for outputs */
    const char *name, *value, *help;
} flag;

static const char short_flags[] = "-:D:I:h";

static const flag common_flags[] = {
    {'D', "define", "NAME=VALUE", "set a constant of the schema"},
    {'M', "macro", "NAME[=VALUE]", "define a macro for the shader"},
    {'I', "include", "FOLDER", "look here too for included schemas and shaders"},
    {'s', "stage", "STAGE", "vert, frag, comp and so on; default: by extension, or by trying"},
    {'p', "prefix", "TEXT", "put this before every struct, block and constant name"},
    {'b', "first-binding", "N", "number the blocks from N in set 0, whatever the schema says"},
    {'t', "types", "LIBRARY", "glm for --c; glam, or bytemuck alone, for --rust"},
    {'n', "named-padding", NULL, "declare padding in C as arrays named _pad0, _pad1 and so on"},
    {'d', "depfile", "FILE", "list the schema's files for make or ninja"},
    {'j', "json", NULL, "print JSON"},
    {'h', "help", NULL, "print this help"},
    {'v', "version", NULL, "print the version"},
};

enum { MAX_FLAGS = LG_LANGUAGE_COUNT + LG_COUNT(common_flags) };

typedef struct command {
    const char *name, *operands;
    size_t least, most;
    const char *keys; /* of its flags; L stands for the languages */
    cli_status (*run)(cli_arguments *arguments);
    const char *summary, *example;
} command;

static const command commands[] = {
    {"generate", "SCHEMA", 1, 1, "LDIpbtndhv", cli_generate,
     "Write the declarations; a file that would not change is left alone.",
     "scene.yaml --c scene.h --glsl scene.glsl -D MAX_LIGHTS=64"},
    {"explain", "SCHEMA", 1, 1, "DIbjhv", cli_explain,
     "Show each offset, each hole with its rule, and a tighter order.", "scene.yaml"},
    {"import", "SHADER", 1, 1, "MIshv", cli_import,
     "Print the schema of a GLSL source or a .spv file.", "lighting.frag > scene.yaml"},
    {"check", "SCHEMA SHADER", 2, 2, "DMIspbhv", cli_check,
     "Name each field whose layout differs in the shader, and then exit 1.",
     "scene.yaml lighting.frag"},
    {"dump", "SCHEMA BLOCK FILE [PATH]", 3, 4, "DIbjhv", cli_dump,
     "Print the values in a raw buffer, all or one path.",
     "scene.yaml Scene capture.bin 'lights[1].color'"},
    {"schema", "", 0, 0, "hv", cli_json_schema,
     "Print the JSON Schema with which editors check schemas.", "> layoutgen.schema.json"},
};

/* Fills `flags` with those that the command takes, and returns how many. */
static size_t list_flags(const command *chosen, flag flags[MAX_FLAGS])
{
    size_t count = 0;
    for (size_t i = 0; strchr(chosen->keys, 'L') && i < LG_LANGUAGE_COUNT; i++)
        flags[count++] = (flag){FIRST_LANGUAGE + (int)i, lg_languages[i].name, "FILE",
                                lg_languages[i].description};
    for (size_t i = 0; i < LG_COUNT(common_flags); i++)
        if (strchr(chosen->keys, common_flags[i].key))
            flags[count++] = common_flags[i];
    return count;
}

/* With no schema to take it, -D means what it does to a shader compiler. */
static int key_of_letter(const command *chosen, int letter)
{
    return letter == 'D' && !strchr(chosen->keys, 'D') ? 'M' : letter;
}

static cli_status print_command_help(const command *chosen)
{
    flag flags[MAX_FLAGS];
    const size_t count = list_flags(chosen, flags);
    lg_text text = {0};
    lg_text_add(&text, "Usage: layoutgen %s %s%s[FLAGS]\n\n%s\n\nFlags:\n", chosen->name,
                chosen->operands, chosen->most ? " " : "", chosen->summary);
    for (size_t i = 0; i < count; i++) {
        for (const char *letter = "DIh"; *letter; letter++)
            if (key_of_letter(chosen, *letter) == flags[i].key)
                lg_text_add(&text, "  -%c,", *letter);
        lg_write_gap(&text, FLAG_COLUMN);
        lg_text_add(&text, "--%s %s", flags[i].name, flags[i].value ? flags[i].value : "");
        lg_write_gap(&text, HELP_COLUMN);
        lg_text_add(&text, "%s\n", flags[i].help);
    }
    lg_text_add(&text, "\nExample:\n  layoutgen %s %s\n", chosen->name, chosen->example);
    return cli_print(&text);
}

static cli_status print_help(void)
{
    lg_text text = {0};
    lg_text_add(&text, "Usage: layoutgen COMMAND [ARGUMENTS] [FLAGS]\n\n"
                       "Declares GPU buffers once, in YAML, for shaders and their hosts.\n\n"
                       "Commands:\n");
    for (size_t i = 0; i < LG_COUNT(commands); i++)
        lg_text_add(&text, "  %-10s%s\n", commands[i].name, commands[i].summary);
    lg_text_add(&text,
                "\nExample:\n"
                "  layoutgen import lighting.frag > scene.yaml\n"
                "  layoutgen explain scene.yaml\n"
                "  layoutgen generate scene.yaml --c scene.h --glsl scene.glsl\n\n"
                "'layoutgen COMMAND --help' lists its flags. An output named - is printed.\n");
    if (!LG_HAS_IMPORT)
        lg_text_add(&text, "This build has no shaderc and SPIRV-Cross, so no import and check.\n");
    return cli_print(&text);
}

static cli_status print_version(void)
{
    (void)puts("layoutgen " LG_VERSION);
    return CLI_OK;
}

static cli_status refuse_flag(const command *chosen, const flag *flags, size_t count,
                              const char *given)
{
    char name[LG_MAX_NAME];
    lg_text text = lg_text_over(name, sizeof name);
    lg_text_append(&text, given, strcspn(given, "="));
    lg_suggestion suggestion = {.wanted = name + strspn(name, "-")};
    for (size_t i = 0; i < count; i++)
        lg_suggest(&suggestion, flags[i].name);
    if (suggestion.best)
        return cli_fail(CLI_BAD_INPUT, NULL, "'%s' has no flag '%s'; did you mean '--%s'?",
                        chosen->name, given, suggestion.best);
    return cli_fail(CLI_BAD_INPUT, NULL, "'%s' has no flag '%s'; see 'layoutgen %s --help'",
                    chosen->name, given, chosen->name);
}

static void store(cli_arguments *arguments, int key, const char *value)
{
    if (key >= FIRST_LANGUAGE)
        arguments->outputs[key - FIRST_LANGUAGE] = value;
    else if (key == 'D')
        arguments->defines[arguments->define_count++] = value;
    else if (key == 'M')
        arguments->macros[arguments->macro_count++] = value;
    else if (key == 'I')
        arguments->include_folders[arguments->include_folder_count++] = value;
    else if (key == 's')
        arguments->stage = value;
    else if (key == 'p')
        arguments->prefix = value;
    else if (key == 'b')
        arguments->first_binding = value;
    else if (key == 'j')
        arguments->json = true;
    else if (key == 't')
        arguments->types[arguments->type_count++] = value;
    else if (key == 'n')
        arguments->named_padding = true;
    else if (key == 'd')
        arguments->depfile = value;
    else
        arguments->operands[arguments->operand_count++] = value;
}

/* argv[0] is the command's name. */
static cli_status run_command(const command *chosen, cli_arguments *arguments, int argc,
                              char **argv)
{
    flag flags[MAX_FLAGS];
    struct option options[MAX_FLAGS + 1] = {{0}};
    const size_t count = list_flags(chosen, flags);
    for (size_t i = 0; i < count; i++)
        options[i] = (struct option){flags[i].name, flags[i].value != NULL, NULL, flags[i].key};
    for (;;) {
        const char *given = argv[optind];
        const int key = key_of_letter(chosen, getopt_long(argc, argv, short_flags, options, NULL));
        if (key == -1)
            break;
        if (key == '?' || (key == 'I' && !strchr(chosen->keys, 'I')))
            return refuse_flag(chosen, flags, count, given);
        if (key == ':' || (key >= FIRST_LANGUAGE && (!optarg[0] || strncmp(optarg, "--", 2) == 0)))
            return cli_fail(CLI_BAD_INPUT, NULL, "'%s' needs a value; see 'layoutgen %s --help'",
                            given, chosen->name);
        if (key == 'h' || key == 'v')
            return key == 'h' ? print_command_help(chosen) : print_version();
        store(arguments, key, optarg);
    }
    while (optind < argc)
        store(arguments, 0, argv[optind++]);
    if (arguments->operand_count < chosen->least || arguments->operand_count > chosen->most)
        return cli_fail(CLI_BAD_INPUT, NULL, "'%s' takes %s; for example: layoutgen %s %s",
                        chosen->name, chosen->most ? chosen->operands : "no operand", chosen->name,
                        chosen->example);
    return chosen->run(arguments);
}

static cli_status dispatch(cli_arguments *arguments, int argc, char **argv)
{
    if (argc < 2)
        return cli_fail(CLI_BAD_INPUT, NULL, "no command is given; see 'layoutgen --help'");
    const bool wants_help = argc > 2 && strcmp(argv[1], "help") == 0;
    const char *name = argv[1 + wants_help];
    if (strcmp(name, "--help") == 0 || strcmp(name, "-h") == 0 || strcmp(name, "help") == 0)
        return print_help();
    if (strcmp(name, "--version") == 0)
        return print_version();
    lg_suggestion suggestion = {.wanted = name};
    for (size_t i = 0; i < LG_COUNT(commands); i++) {
        if (strcmp(name, commands[i].name) == 0)
            return wants_help ? print_command_help(&commands[i])
                              : run_command(&commands[i], arguments, argc - 1, argv + 1);
        lg_suggest(&suggestion, commands[i].name);
    }
    if (suggestion.best)
        return cli_fail(CLI_BAD_INPUT, NULL, "unknown command '%s'; did you mean '%s'?", name,
                        suggestion.best);
    return cli_fail(CLI_BAD_INPUT, NULL, "unknown command '%s'; see 'layoutgen --help'", name);
}

int main(int argc, char **argv)
{
    cli_arguments arguments = {0};
    const char ***lists[] = {&arguments.operands, &arguments.defines, &arguments.macros,
                             &arguments.include_folders, &arguments.types};
    for (size_t i = 0; i < LG_COUNT(lists); i++)
        *lists[i] = (const char **)lg_arena_alloc(&arguments.arena, (size_t)argc, sizeof(char *));
    cli_status status =
        arguments.arena.failed ? cli_out_of_memory() : dispatch(&arguments, argc, argv);
    if (fflush(stdout) != 0 || ferror(stdout))
        status = cli_fail(CLI_FAILED, NULL, "cannot write the output (%s); check the disk",
                          strerror(errno));
    lg_arena_release(&arguments.arena);
    return (int)status;
}
