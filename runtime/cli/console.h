/* Standard error: notes, the progress bar and failures. */
#ifndef LAM_CLI_CONSOLE_H
#define LAM_CLI_CONSOLE_H

#include "lamina.h"
#include "support/text.h"

enum { CLI_EXIT_FAILURE = 1, CLI_EXIT_BAD_INPUT = 2, CLI_EXIT_SIGNAL = 128 /* plus its number */ };

typedef struct cli_message {
    char text[LAM_MESSAGE_SIZE];
} cli_message;

/* The library writes "the option `resume`", where the user of a command knows "--resume". */
cli_message cli_with_flags(const char *text);

/* A quiet one passes warnings alone. */
lam_listener cli_listener(bool is_quiet);

/* Each sets the error and is false. */
bool cli_refuse(lam_error *err, const char *format, ...) LG_PRINTF(2, 3);
bool cli_out_of_memory(lam_error *err);

/* Prints the error, and returns the exit status for it. */
int cli_fail(const lam_error *err);
/* Makes errors of the signals for a file past the size limit, and for one that is mapped into
 * memory and then loses its pages. */
void cli_expect_failing_files(void);
/* `status`, unless standard output could not be written. */
int cli_finish(int status);

typedef struct cli_bar {
    bool is_shown; /* on a terminal only */
    uint32_t stage;
    uint64_t first_done;
    double started_at, drawn_at;
} cli_bar;

/* Adds "stage 2 of 3, ", where several learn. */
void cli_add_stage(lg_text *text, const lam_progress *progress);

cli_bar cli_bar_start(const lam_progress *progress, bool is_quiet);
void cli_bar_draw(cli_bar *bar, const lam_progress *progress);
void cli_bar_clear(const cli_bar *bar);

#endif
