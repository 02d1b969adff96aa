/* lamina train */
#include <signal.h>
#include <stdatomic.h>
#include <time.h>

#include "cli/commands/commands.h"
#include "cli/console.h"
#include "cli/training.h"

enum { ECHO_MILLISECONDS = 500 };

/* A handler has no other way to remember or to speak. */
static atomic_int caught_signal;
static atomic_llong caught_at;

/* The first signal asks for a checkpoint, and a later one ends the process at once. One that comes
 * straight after is an echo: `timeout` signals both its child and the child's group. */
static void note_signal(int number)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    const long long now = time.tv_sec * 1000LL + time.tv_nsec / 1000000;
    long long first = 0;
    if (atomic_compare_exchange_strong(&caught_at, &first, now)) {
        caught_signal = number;
    } else if (now - first > ECHO_MILLISECONDS) {
        (void)signal(number, SIG_DFL);
        (void)raise(number);
    }
}

static void catch_signals(void)
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    const struct sigaction action = {.sa_handler = note_signal, .sa_flags = SA_RESTART};
    for (size_t i = 0; i < LG_COUNT(numbers); i++) {
        struct sigaction earlier;
        const bool is_under_nohup = numbers[i] == SIGHUP &&
                                    sigaction(SIGHUP, NULL, &earlier) == 0 &&
                                    earlier.sa_handler == SIG_IGN;
        if (!is_under_nohup)
            sigaction(numbers[i], &action, NULL);
    }
}

static bool watch(const lam_progress *progress, void *bar)
{
    cli_bar_draw(bar, progress);
    return !caught_signal;
}

static bool train(const cli_arguments *arguments, lam_model *model, bool speaks, lam_error *err)
{
    catch_signals();
    cli_bar bar = cli_bar_start(lam_model_progress(model), !speaks || arguments->values[CLI_QUIET]);
    const bool ok = lam_model_train(model, watch, &bar, err);
    cli_bar_clear(&bar);
    return ok && (!speaks || cli_print_results(arguments, model, err));
}

/* A run outlives whoever reads its messages, as under `| head`. */
static int run(const cli_arguments *arguments)
{
    (void)signal(SIGPIPE, SIG_IGN);
    lam_error err = {0};
    lam_options options = cli_options(arguments);
    lam_model *model = NULL;
    const bool ok = lam_group_join(&options.group, &err) &&
                    cli_create_model(arguments, options, &model, &err) &&
                    train(arguments, model, lam_group_rank(options.group) == 0, &err);
    const int status = ok ? 0 : cli_fail(&err);
    const bool was_stopped = ok && !lam_model_progress(model)->finished;
    lam_model_destroy(&model);
    lam_group_leave(&options.group, status);
    return was_stopped ? CLI_EXIT_SIGNAL + (caught_signal ? caught_signal : SIGINT) : status;
}

const cli_command cli_train = {
    {.name = "lamina train",
     .operands = "CONFIG|DATA...",
     .summary = "Train a model from a config, or a map straight from data files.",
     .details = "The run's folder gets model.safetensors, config.yaml, metrics.json, history.csv\n"
                "and the plots. Ctrl-C saves a checkpoint and stops.",
     .examples = "  lamina train table.csv\n"
                 "  lamina train map.yaml --set train.epochs=50 --set 'layers.0.size=[30,20]'\n"
                 "  lamina train runs/map --resume",
     .flags = CLI_TRAIN_FLAGS,
     .least = 1,
     .most = SIZE_MAX},
    .run = run,
};
