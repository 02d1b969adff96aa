/* The command line of `lamina` and `lamina-view`. */
#ifndef LAM_CLI_ARGUMENTS_H
#define LAM_CLI_ARGUMENTS_H

#include "lamina.h"

typedef enum cli_flag {
    CLI_OUT,
    CLI_SET,
    CLI_RESUME,
    CLI_FROM,
    CLI_FORCE,
    CLI_LAYER,
    CLI_IMPUTE,
    CLI_JOIN,
    CLI_LABELS,
    CLI_FORMAT,
    CLI_CLUSTERS,
    CLI_CLUSTERING,
    CLI_REREAD,
    CLI_VARY,
    CLI_SEEDS,
    CLI_DEVICE,
    CLI_MEMORY,
    CLI_PROFILE,
    CLI_DEBUG,
    CLI_SCREENSHOT,
    CLI_PAUSED,
    CLI_SPEED,
    CLI_WINDOW,
    /* Every command takes these. */
    CLI_JSON,
    CLI_QUIET,
    CLI_HELP,
    CLI_VERSION,
    CLI_FLAG_COUNT
} cli_flag;

#define CLI_BIT(flag) (1U << (flag))
#define CLI_DEVICE_FLAGS (CLI_BIT(CLI_DEVICE) | CLI_BIT(CLI_MEMORY) | CLI_BIT(CLI_DEBUG))
#define CLI_TRAIN_FLAGS                                                                            \
    (CLI_BIT(CLI_OUT) | CLI_BIT(CLI_SET) | CLI_BIT(CLI_RESUME) | CLI_BIT(CLI_FROM) |               \
     CLI_BIT(CLI_FORCE) | CLI_BIT(CLI_PROFILE) | CLI_DEVICE_FLAGS)

typedef struct cli_syntax {
    const char *name;               /* "lamina train" */
    const char *operands;           /* "CONFIG" */
    const char *summary;            /* one line */
    const char *details;            /* optional */
    const char *examples;           /* indented lines */
    const char *out_help;           /* what -o means here */
    const char *format_help;        /* and --format */
    unsigned flags, required_flags; /* of CLI_BIT() */
    size_t least, most;             /* operands */
} cli_syntax;

/* The strings are argv's. */
typedef struct cli_arguments {
    const char *values[CLI_FLAG_COUNT]; /* NULL if absent, "" for a flag that takes no value */
    const char **sets;                  /* every --set, in order */
    size_t set_count;
    const char **variations; /* and every --vary */
    size_t variation_count;
    const char *const *operands;
    size_t operand_count;
    uint64_t memory_limit;
} cli_arguments;

/* Takes flags and operands in any order. Release the arguments whether or not it succeeds. */
bool cli_parse(int argc, char **argv, cli_arguments *arguments, lam_error *err);
/* Whether they are those of this command. Answer --help and --version first. */
bool cli_check(const cli_syntax *syntax, const cli_arguments *arguments, lam_error *err);
void cli_release(cli_arguments *arguments);

/* A whole number from 1. */
bool cli_parse_count(const char *text, uint32_t *count);

void cli_print_help(const cli_syntax *syntax);

/* The listener, the device and its memory. */
lam_options cli_options(const cli_arguments *arguments);

#endif
