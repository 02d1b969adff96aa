/* lamina-view: trains a config in a window, or browses a saved model. */
#include "base/file.h"
#include "cli/console.h"
#include "cli/training.h"
#include "rescue.h"
#include "viewer.h"

enum { DEFAULT_WIDTH = 1280, DEFAULT_HEIGHT = 800, LONGEST_SIDE = 8192 };

#define WINDOW_FLAGS (CLI_BIT(CLI_SCREENSHOT) | CLI_BIT(CLI_WINDOW))

static const cli_syntax training_syntax = {
    .name = "lamina-view",
    .operands = "CONFIG|DATA...|MODEL",
    .summary = "Train in a window and watch the layers learn, or browse a saved model.",
    .details =
        "It trains as `lamina train` does, into the same folder. Closing the window saves a\n"
        "checkpoint. Press H in the window for its keys.",
    .examples = "  lamina-view penguins.csv --speed 5\n"
                "  lamina-view configs/lattice.yaml --resume\n"
                "  lamina-view runs/penguins",
    .flags = CLI_TRAIN_FLAGS | WINDOW_FLAGS | CLI_BIT(CLI_PAUSED) | CLI_BIT(CLI_SPEED),
    .least = 1,
    .most = SIZE_MAX,
};

static const cli_syntax browsing_syntax = {.name = "lamina-view MODEL",
                                           .operands = "",
                                           .flags = WINDOW_FLAGS | CLI_DEVICE_FLAGS,
                                           .most = 1};

static bool create_model(void *user, lam_listener listener, bool is_restart, lam_model **model,
                         lam_error *err)
{
    cli_arguments arguments = *(const cli_arguments *)user;
    lam_options options = cli_options(&arguments);
    options.listener = listener;
    if (is_restart) {
        arguments.values[CLI_RESUME] = NULL;
        arguments.values[CLI_FORCE] = "";
    }
    return cli_create_model(&arguments, options, model, err);
}

static bool open_saved_model(void *user, lam_listener listener, bool is_restart, lam_model **model,
                             lam_error *err)
{
    (void)is_restart;
    const cli_arguments *arguments = user;
    lam_options options = cli_options(arguments);
    options.listener = listener;
    return lam_model_open(arguments->operands[0], &options, model, err);
}

static bool read_window_size(const char *text, viewer_desc *desc, lam_error *err)
{
    char *rest = NULL;
    long width = strtol(text, &rest, 10);
    long height = *rest == 'x' ? strtol(rest + 1, &rest, 10) : 0;
    if (*rest || width < MIN_WINDOW_WIDTH || height < MIN_WINDOW_HEIGHT || width > LONGEST_SIDE ||
        height > LONGEST_SIDE)
        return cli_refuse(err, "--window cannot be '%s'; give a size from %dx%d to %dx%d", text,
                          MIN_WINDOW_WIDTH, MIN_WINDOW_HEIGHT, LONGEST_SIDE, LONGEST_SIDE);
    desc->width = (int)width;
    desc->height = (int)height;
    return true;
}

static bool read_window_flags(const cli_arguments *arguments, viewer_desc *desc, lam_error *err)
{
    const char *const *values = arguments->values;
    char *rest = NULL;
    desc->starts_paused = values[CLI_PAUSED] != NULL;
    desc->screenshot = values[CLI_SCREENSHOT];
    if (desc->screenshot && !lam_path_ends_with(desc->screenshot, ".png"))
        return cli_refuse(err, "--screenshot cannot be '%s'; give a name that ends in .png",
                          desc->screenshot);
    if (values[CLI_SPEED]) {
        desc->speed_limit = lam_number_parse(values[CLI_SPEED], &rest);
        if (*rest || !(desc->speed_limit >= 0.01 && desc->speed_limit <= 1e6))
            return cli_refuse(
                err, "--speed cannot be '%s'; give the steps a second, from 0.01 to 1000000",
                values[CLI_SPEED]);
    }
    return !values[CLI_WINDOW] || read_window_size(values[CLI_WINDOW], desc, err);
}

static bool show(const viewer_desc *desc, lam_model **model, lam_error *err)
{
    viewer shown;
    if (!viewer_open(&shown, desc, err))
        return false;
    rescue_on_hangup(&shown.session);
    bool ok = true;
    while (ok && !viewer_is_done(&shown))
        ok = viewer_turn(&shown, err);
    lam_error later;
    return viewer_close(&shown, model, ok ? err : &later) && ok;
}

static bool run(cli_arguments *arguments, lam_error *err)
{
    bool trains =
        arguments->operand_count == 0 || lam_path_kind_of(arguments->operands[0]) != LAM_PATH_MODEL;
    if (!cli_check(trains ? &training_syntax : &browsing_syntax, arguments, err))
        return false;
    cli_path folder = trains ? cli_run_folder(arguments) : (cli_path){"."};
    char followed[PATH_ROOM];
    if (!trains)
        (void)snprintf(followed, sizeof followed, "%s%s", arguments->operands[0],
                       lam_is_folder(arguments->operands[0]) ? "/model.safetensors" : "");
    viewer_desc desc = {.session = {.open = trains ? create_model : open_saved_model,
                                    .user = arguments,
                                    .listener = cli_options(arguments).listener,
                                    .trains = trains,
                                    .folder = folder.text,
                                    .followed = trains ? NULL : followed},
                        .name = trains ? folder.text : arguments->operands[0],
                        .width = DEFAULT_WIDTH,
                        .height = DEFAULT_HEIGHT,
                        .copies = arguments->values[CLI_JSON] ? NULL : stdout};
    lam_model *model = NULL;
    bool ok = read_window_flags(arguments, &desc, err) && show(&desc, &model, err) &&
              (!trains || cli_print_results(arguments, model, err));
    lam_model_destroy(&model);
    return ok;
}

int main(int argc, char **argv)
{
    cli_expect_failing_files();
    lam_error err = {0};
    cli_arguments arguments;
    bool ok = cli_parse(argc, argv, &arguments, &err);
    if (ok && arguments.values[CLI_HELP])
        cli_print_help(&training_syntax);
    else if (ok && arguments.values[CLI_VERSION])
        printf("lamina-view %s\n", lam_version());
    else
        ok = ok && run(&arguments, &err);
    cli_release(&arguments);
    return cli_finish(ok ? 0 : cli_fail(&err));
}
