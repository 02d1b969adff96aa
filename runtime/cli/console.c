#include "cli/console.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

#define CLEAR_LINE "\r\033[K"

enum { BAR_CELLS = 20, DRAWS_PER_SECOND = 10, USUAL_COLUMNS = 80 };

static bool is_terminal(void)
{
    const char *kind = getenv("TERM");
    return isatty(STDERR_FILENO) && !(kind && strcmp(kind, "dumb") == 0);
}

cli_message cli_with_flags(const char *text)
{
    static const char opening[] = "the option `", override[] = "override: ";
    static const char *const flags[][2] = {{"folder`", "out"}, {"memory_limit`", "memory"}};
    cli_message message;
    lg_text out = lg_text_over(message.text, sizeof message.text);
    if (strncmp(text, override, strlen(override)) == 0) {
        lg_text_add(&out, "--set: ");
        text += strlen(override);
    }
    for (const char *at; (at = strstr(text, opening));) {
        lg_text_append(&out, text, (size_t)(at - text));
        const char *name = at + strlen(opening), *flag = NULL;
        const size_t length = strcspn(name, "`");
        for (size_t i = 0; i < LG_COUNT(flags); i++)
            flag = strncmp(name, flags[i][0], length + 1) == 0 ? flags[i][1] : flag;
        lg_text_add(&out, "--%.*s", (int)(flag ? strlen(flag) : length), flag ? flag : name);
        text = name + length + (name[length] != '\0');
    }
    lg_text_add(&out, "%s", text);
    return message;
}

static void hear_all(lam_severity severity, const char *text, void *user)
{
    (void)user;
    (void)fprintf(stderr, "%s%s: %s\n", is_terminal() ? CLEAR_LINE : "",
                  severity == LAM_WARNING ? "warning" : "note", cli_with_flags(text).text);
}

static void hear_warnings(lam_severity severity, const char *text, void *user)
{
    if (severity == LAM_WARNING)
        hear_all(severity, text, user);
}

lam_listener cli_listener(bool is_quiet)
{
    return (lam_listener){.hear = is_quiet ? hear_warnings : hear_all};
}

bool cli_refuse(lam_error *err, const char *format, ...)
{
    lg_text text = lg_text_over(err->message, sizeof err->message);
    va_list arguments;
    va_start(arguments, format);
    lg_text_add(&text, "error: ");
    lg_text_vadd(&text, format, arguments);
    va_end(arguments);
    lg_text_blank_controls(&text, 0, true);
    err->code = LAM_E_INPUT;
    return false;
}

bool cli_out_of_memory(lam_error *err)
{
    *err = (lam_error){LAM_E_MEMORY, "error: out of memory; close other programs"};
    return false;
}

int cli_fail(const lam_error *err)
{
    (void)fprintf(stderr, "%s\n", cli_with_flags(err->message).text);
    return err->code == LAM_E_INPUT || err->code == LAM_E_LIMIT ? CLI_EXIT_BAD_INPUT
                                                                : CLI_EXIT_FAILURE;
}

static volatile sig_atomic_t has_met_size_limit;

static void note_size_limit(int number)
{
    has_met_size_limit = number;
}

/* lavapipe 25 keeps device memory in a file, and goes on where that file was refused its size. */
static void fail_for_lost_pages(int number)
{
    const char *message = has_met_size_limit
                              ? "error: the driver's memory is too large for the limit on the size "
                                "of files; raise it with ulimit -f\n"
                              : "error: a file was cut short, or its disk was lost or filled, "
                                "while Lamina was using it; put that right, and run again\n";
    (void)number;
    (void)!write(STDERR_FILENO, message, strlen(message));
    _exit(CLI_EXIT_FAILURE);
}

void cli_expect_failing_files(void)
{
    (void)signal(SIGXFSZ, note_size_limit);
    (void)signal(SIGBUS, fail_for_lost_pages);
}

int cli_finish(int status)
{
    if (fflush(stdout) == 0 && !ferror(stdout))
        return status;
    if (errno != EPIPE) /* the reader has seen enough */
        (void)fprintf(stderr, "error: cannot write the result: %s; send it elsewhere\n",
                      strerror(errno));
    return status ? status : CLI_EXIT_FAILURE;
}

/* The progress bar. */

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

cli_bar cli_bar_start(const lam_progress *progress, bool is_quiet)
{
    cli_bar bar = {!is_quiet && is_terminal(), progress->stage, progress->done, now(), 0};
    cli_bar_draw(&bar, progress);
    return bar;
}

static void add_time_left(lg_text *line, double seconds)
{
    const uint64_t whole = (uint64_t)(seconds < 1e9 ? seconds + 1 : 1e9);
    if (whole < 3600)
        lg_text_add(line, "  %" PRIu64 ":%02" PRIu64 " left", whole / 60, whole % 60);
    else
        lg_text_add(line, "  %" PRIu64 " h %02" PRIu64 " min left", whole / 3600, whole / 60 % 60);
}

void cli_add_stage(lg_text *text, const lam_progress *progress)
{
    if (progress->stage_count > 1)
        lg_text_add(text, "stage %u of %u, ", progress->stage + 1, progress->stage_count);
}

void cli_bar_draw(cli_bar *bar, const lam_progress *progress)
{
    const double time = now();
    if (!bar->is_shown || progress->finished || time - bar->drawn_at < 1.0 / DRAWS_PER_SECOND)
        return;
    bar->drawn_at = time;
    if (progress->stage != bar->stage)
        *bar = (cli_bar){true, progress->stage, progress->done, time, time};
    char text[200];
    lg_text line = lg_text_over(text, sizeof text);
    cli_add_stage(&line, progress);
    lg_text_add(&line, "%s %" PRIu64 "/%" PRIu64 " [", progress->unit, progress->done,
                progress->total);
    for (uint64_t cell = 1; cell <= BAR_CELLS; cell++)
        lg_text_add(&line, cell * progress->total <= progress->done * BAR_CELLS ? "#" : ".");
    lg_text_add(&line, "]");
    if (progress->done > bar->first_done)
        add_time_left(&line, (time - bar->started_at) / (double)(progress->done - bar->first_done) *
                                 (double)(progress->total - progress->done));
    if (progress->metric)
        lg_text_add(&line, "  %s %.4g", progress->metric, progress->value);
    /* A line that wraps cannot be drawn over. */
    struct winsize window = {0};
    const bool has_width = ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col;
    (void)fprintf(stderr, CLEAR_LINE "%.*s", (has_width ? window.ws_col : USUAL_COLUMNS) - 1, text);
}

void cli_bar_clear(const cli_bar *bar)
{
    if (bar->is_shown)
        (void)fputs(CLEAR_LINE, stderr);
}
