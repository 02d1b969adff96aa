/* The commands of `lamina`. A new one is a cli_command and one line in main.c. */
#ifndef LAM_CLI_COMMANDS_COMMANDS_H
#define LAM_CLI_COMMANDS_COMMANDS_H

#include "cli/arguments.h"

/* It has one of the two functions. */
typedef struct cli_command {
    cli_syntax syntax;
    /* Returns the exit status. */
    int (*run)(const cli_arguments *arguments);
    /* Works on the model that the first operand names. */
    bool (*use)(const cli_arguments *arguments, lam_model *model, lam_error *err);
} cli_command;

extern const cli_command cli_train, cli_apply, cli_eval, cli_cluster, cli_sweep, cli_data,
    cli_inspect, cli_plot, cli_export, cli_devices;

/* Says that the path of -o has been written, if there is one. The second makes that the result. */
void cli_note_output(const cli_arguments *arguments);
bool cli_show_output(const cli_arguments *arguments, lam_error *err);

#endif
