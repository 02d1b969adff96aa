#include "cli/arguments.h"

#include <ctype.h>
#include <getopt.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "cli/console.h"
#include "support/suggest.h"

enum { FIRST_CODE = 256, HELP_COLUMN = 24 };

static const struct {
    const char *name, *value, *help;
    char letter;
} flags[CLI_FLAG_COUNT] = {
    [CLI_OUT] = {"out", "PATH", "the run's folder (default: runs/ and the config's name)", 'o'},
    [CLI_SET] = {"set", "KEY=VALUE", "override a key of the config; may be repeated", 0},
    [CLI_RESUME] = {"resume", NULL, "continue the run from its last checkpoint", 0},
    [CLI_FROM] = {"from", "MODEL", "start a new run from this model's weights", 0},
    [CLI_FORCE] = {"force", NULL, "overwrite another run in the folder", 0},
    [CLI_LAYER] = {"layer", "NAME", "stop at this layer and write its raw values", 0},
    [CLI_IMPUTE] = {"impute", NULL, "fill missing values from each row's winner", 0},
    [CLI_JOIN] = {"join", NULL, "also write the input's own columns", 0},
    [CLI_LABELS] = {"labels", "FILE", "the data's labels, if it holds none", 0},
    [CLI_FORMAT] = {"format", "FORMAT", "ssbo or esom", 0},
    [CLI_CLUSTERS] = {"clusters", "K", "the number of clusters, or auto", 0},
    [CLI_CLUSTERING] = {"clustering", "M",
                        "ward, average, kmeans or consensus (default: the map's)", 0},
    [CLI_REREAD] = {"reread", NULL, "read the training data for the medians, however large", 0},
    [CLI_VARY] = {"vary", "KEY=A,B", "try each of these values of a key; may be repeated", 0},
    [CLI_SEEDS] = {"seeds", "N", "the number of seeds for each setting (default: 5)", 0},
    [CLI_DEVICE] = {"device", "DEVICE", "auto (default), vulkan, cpu, a number or a name", 0},
    [CLI_MEMORY] = {"memory", "LIMIT", "the most device memory to use, such as 512M or 2G", 0},
    [CLI_PROFILE] = {"profile", NULL, "time each pass, against what the device can do", 0},
    [CLI_DEBUG] = {"debug", NULL, "check the passes of custom layers, and show their prints", 0},
    [CLI_SCREENSHOT] = {"screenshot", "F.png", "save the window when training ends, and quit", 0},
    [CLI_PAUSED] = {"paused", NULL, "open the window before the first step, and wait", 0},
    [CLI_SPEED] = {"speed", "N", "take at most this many steps a second", 0},
    [CLI_WINDOW] = {"window", "WxH", "the window's size, such as 1280x800", 0},
    [CLI_JSON] = {"json", NULL, "print the result as JSON", 0},
    [CLI_QUIET] = {"quiet", NULL, "print no notes and no progress bar", 'q'},
    [CLI_HELP] = {"help", NULL, "print this help", 'h'},
    [CLI_VERSION] = {"version", NULL, "print the version", 0},
};

static int code_of(cli_flag flag)
{
    return flags[flag].letter ? flags[flag].letter : FIRST_CODE + (int)flag;
}

static cli_flag flag_of(int code)
{
    cli_flag flag = 0;
    while (flag < CLI_FLAG_COUNT && code_of(flag) != code)
        flag++;
    return flag;
}

/* "512M", "1.5 GiB", "2gb": all in powers of 1024. */
static bool parse_size(const char *text, uint64_t *bytes, lam_error *err)
{
    static const char units[] = "KMGT";
    char *rest = NULL;
    double size = strtod(text, &rest);
    rest += strspn(rest, " ");
    const char *unit = *rest ? strchr(units, toupper((unsigned char)*rest)) : NULL;
    if (unit) {
        size = ldexp(size, 10 * (int)(unit - units + 1));
        rest += 1 + (tolower((unsigned char)rest[1]) == 'i');
    }
    if ((*rest && strcasecmp(rest, "B") != 0) || !(size >= 1024 && size < 0x1p63))
        return cli_refuse(err, "--memory cannot be '%s'; give a size such as 512M or 2G", text);
    *bytes = (uint64_t)size;
    return true;
}

bool cli_parse_count(const char *text, uint32_t *count)
{
    char *rest = NULL;
    const long long number = strtoll(text, &rest, 10);
    *count = (uint32_t)number;
    return !*rest && number >= 1 && number <= UINT32_MAX;
}

static bool refuse_without_value(cli_flag flag, lam_error *err)
{
    return cli_refuse(err, "--%s needs a value; write --%s %s", flags[flag].name, flags[flag].name,
                      flags[flag].value);
}

static bool refuse_flag(int code, const char *word, lam_error *err)
{
    const cli_flag flag = flag_of(optopt);
    if (flag < CLI_FLAG_COUNT && code == ':')
        return refuse_without_value(flag, err);
    if (flag < CLI_FLAG_COUNT)
        return cli_refuse(err, "--%s takes no value; drop the '='", flags[flag].name);
    if (optopt)
        return cli_refuse(err, "unknown flag -%c; long flags start with two dashes, see --help",
                          optopt);
    char name[64];
    (void)snprintf(name, sizeof name, "%.*s", (int)strcspn(word + 2, "="), word + 2);
    lg_suggestion nearest = {.wanted = name};
    for (size_t i = 0; i < CLI_FLAG_COUNT; i++)
        lg_suggest(&nearest, flags[i].name);
    if (nearest.best)
        return cli_refuse(err, "unknown flag --%s; did you mean --%s?", name, nearest.best);
    return cli_refuse(err,
                      "unknown flag --%s; see --help, or override a key of the config with "
                      "--set KEY=VALUE",
                      name);
}

bool cli_parse(int argc, char **argv, cli_arguments *arguments, lam_error *err)
{
    struct option options[CLI_FLAG_COUNT + 2] = {{"output", required_argument, NULL, 'o'}};
    for (cli_flag flag = 0; flag < CLI_FLAG_COUNT; flag++)
        options[flag + 1] =
            (struct option){flags[flag].name, flags[flag].value ? required_argument : no_argument,
                            NULL, code_of(flag)};
    *arguments =
        (cli_arguments){.sets = (const char **)calloc((size_t)argc + 1, sizeof(char *)),
                        .variations = (const char **)calloc((size_t)argc + 1, sizeof(char *))};
    if (!arguments->sets || !arguments->variations)
        return cli_out_of_memory(err);
    for (int code = 0; (code = getopt_long(argc, argv, ":o:qh", options, NULL)) != -1;) {
        const cli_flag flag = flag_of(code);
        if (flag == CLI_FLAG_COUNT)
            return refuse_flag(code, argv[optind - 1], err);
        const char *value = flags[flag].value ? optarg : "";
        if (flags[flag].value && (!value[0] || strncmp(value, "--", 2) == 0))
            return refuse_without_value(flag, err);
        if (flag == CLI_OUT && strcmp(value, "-") == 0)
            return cli_refuse(err, "--out takes a path; to write into a pipe, give /dev/stdout");
        arguments->values[flag] = value;
        if (flag == CLI_SET)
            arguments->sets[arguments->set_count++] = value;
        if (flag == CLI_VARY)
            arguments->variations[arguments->variation_count++] = value;
    }
    arguments->operands = (const char *const *)argv + optind;
    arguments->operand_count = (size_t)(argc - optind);
    const char *memory = arguments->values[CLI_MEMORY];
    return !memory || parse_size(memory, &arguments->memory_limit, err);
}

static bool takes(const cli_syntax *syntax, cli_flag flag)
{
    return flag >= CLI_JSON || ((syntax->flags | syntax->required_flags) & CLI_BIT(flag));
}

bool cli_check(const cli_syntax *syntax, const cli_arguments *arguments, lam_error *err)
{
    for (cli_flag flag = 0; flag < CLI_FLAG_COUNT; flag++)
        if (arguments->values[flag] && !takes(syntax, flag))
            return cli_refuse(err, "`%s` does not take --%s; see `%s --help`", syntax->name,
                              flags[flag].name, syntax->name);
    if (arguments->operand_count < syntax->least)
        return cli_refuse(err, "an argument is missing; write `%s %s`", syntax->name,
                          syntax->operands);
    if (arguments->operand_count > syntax->most)
        return cli_refuse(err, "'%s' is one argument too many; write `%s %s`",
                          arguments->operands[syntax->most], syntax->name, syntax->operands);
    for (cli_flag flag = 0; flag < CLI_FLAG_COUNT; flag++)
        if (!arguments->values[flag] && (syntax->required_flags & CLI_BIT(flag)))
            return cli_refuse(err, "--%s is missing; write `%s %s`", flags[flag].name, syntax->name,
                              syntax->operands);
    return true;
}

void cli_release(cli_arguments *arguments)
{
    free((void *)arguments->sets);
    free((void *)arguments->variations);
    *arguments = (cli_arguments){0};
}

void cli_print_help(const cli_syntax *syntax)
{
    printf("Usage: %s%s%s [FLAGS]\n\n%s\n", syntax->name, syntax->operands[0] ? " " : "",
           syntax->operands, syntax->summary);
    if (syntax->details)
        printf("\n%s\n", syntax->details);
    printf("\nFlags:\n");
    for (cli_flag flag = 0; flag < CLI_FLAG_COUNT; flag++) {
        if (!takes(syntax, flag))
            continue;
        int width = flags[flag].letter ? printf("  -%c, ", flags[flag].letter) : printf("      ");
        width += printf("--%s %s", flags[flag].name, flags[flag].value ? flags[flag].value : "");
        const char *own_help = flag == CLI_OUT      ? syntax->out_help
                               : flag == CLI_FORMAT ? syntax->format_help
                                                    : NULL;
        printf("%*s %s\n", width < HELP_COLUMN ? HELP_COLUMN - width : 0, "",
               own_help ? own_help : flags[flag].help);
    }
    printf("\nExamples:\n%s\n", syntax->examples);
}

lam_options cli_options(const cli_arguments *arguments)
{
    return (lam_options){.size = sizeof(lam_options),
                         .listener = cli_listener(arguments->values[CLI_QUIET] != NULL),
                         .debug = arguments->values[CLI_DEBUG] != NULL,
                         .device = arguments->values[CLI_DEVICE],
                         .memory_limit = arguments->memory_limit};
}
