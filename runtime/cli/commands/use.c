/* lamina apply, eval, plot and export */
#include "cli/commands/commands.h"
#include "cli/console.h"
#include "cli/print.h"

void cli_note_output(const cli_arguments *arguments)
{
    if (!arguments->values[CLI_OUT] || arguments->values[CLI_QUIET])
        return;
    cli_message message;
    lg_text path = lg_text_over(message.text, sizeof message.text);
    lg_text_add(&path, "%s", arguments->values[CLI_OUT]);
    lg_text_blank_controls(&path, 0, false);
    (void)fprintf(stderr, "note: wrote %s\n", message.text);
}

bool cli_show_output(const cli_arguments *arguments, lam_error *err)
{
    const char *path = arguments->values[CLI_OUT];
    if (!arguments->values[CLI_JSON])
        cli_note_output(arguments);
    return cli_show(arguments, json_pack("{s:o?}", "output", json_string(path)), NULL) ||
           cli_out_of_memory(err);
}

static lam_files files_of(const cli_arguments *arguments)
{
    return (lam_files){.size = sizeof(lam_files),
                       .paths = arguments->operands + 1,
                       .count = arguments->operand_count - 1,
                       .labels = arguments->values[CLI_LABELS],
                       .layer = arguments->values[CLI_LAYER],
                       .impute = arguments->values[CLI_IMPUTE] != NULL,
                       .join = arguments->values[CLI_JOIN] != NULL};
}

static bool set_keys(const cli_arguments *arguments, lam_model *model, lam_error *err)
{
    for (size_t i = 0; i < arguments->set_count; i++)
        if (!lam_model_set(model, arguments->sets[i], err))
            return false;
    return true;
}

static bool apply(const cli_arguments *arguments, lam_model *model, lam_error *err)
{
    const lam_files files = files_of(arguments);
    return set_keys(arguments, model, err) &&
           lam_model_apply_files(model, &files, arguments->values[CLI_OUT], err) &&
           cli_show_output(arguments, err);
}

const cli_command cli_apply = {
    {.name = "lamina apply",
     .operands = "MODEL INPUT... -o OUTPUT",
     .summary = "Run a model on files or a folder.",
     .details =
         "MODEL is a run's folder, its model file, or a config that has no weights to learn\n"
         "or takes them from `init` files.",
     .examples = "  lamina apply runs/table new.csv -o winners.csv\n"
                 "  lamina apply runs/table new.csv --join -o clustered.csv\n"
                 "  lamina apply runs/panel samples/ -o clustered/\n"
                 "  lamina apply runs/enlarge photos/ -o large/",
     .out_help = "the file or folder to write",
     .flags = CLI_BIT(CLI_SET) | CLI_BIT(CLI_LAYER) | CLI_BIT(CLI_IMPUTE) | CLI_BIT(CLI_JOIN) |
              CLI_DEVICE_FLAGS,
     .required_flags = CLI_BIT(CLI_OUT),
     .least = 2,
     .most = SIZE_MAX},
    .use = apply,
};

static bool evaluate(const cli_arguments *arguments, lam_model *model, lam_error *err)
{
    const lam_files files = files_of(arguments);
    return set_keys(arguments, model, err) &&
           cli_show(arguments, cli_read_report(lam_model_evaluate(model, &files, err), err),
                    cli_print_pairs);
}

const cli_command cli_eval = {
    {.name = "lamina eval",
     .operands = "MODEL DATA...",
     .summary = "Print a model's metrics on other data.",
     .examples = "  lamina eval runs/table held-out.csv\n"
                 "  lamina eval runs/digits test-images.npy --labels test-labels.npy --json",
     .flags = CLI_BIT(CLI_SET) | CLI_BIT(CLI_LABELS) | CLI_DEVICE_FLAGS,
     .least = 2,
     .most = SIZE_MAX},
    .use = evaluate,
};

static bool plot(const cli_arguments *arguments, lam_model *model, lam_error *err)
{
    return set_keys(arguments, model, err) &&
           lam_model_plot_as(model, arguments->values[CLI_OUT], arguments->values[CLI_FORMAT],
                             err) &&
           cli_show_output(arguments, err);
}

const cli_command cli_plot = {
    {.name = "lamina plot",
     .operands = "MODEL -o DIR",
     .summary = "Draw a model's plots and its report again.",
     .examples = "  lamina plot runs/table -o plots/\n"
                 "  lamina plot runs/table --format pdf -o paper/figures/\n"
                 "  lamina plot runs/table --set report.rows=false -o to-send/",
     .out_help = "the folder for the pictures and report.html",
     .format_help = "png (default), svg or pdf",
     .flags = CLI_BIT(CLI_SET) | CLI_BIT(CLI_FORMAT) | CLI_DEVICE_FLAGS,
     .required_flags = CLI_BIT(CLI_OUT),
     .least = 1,
     .most = 1},
    .use = plot,
};

static bool export_model(const cli_arguments *arguments, lam_model *model, lam_error *err)
{
    return lam_model_export(model, arguments->values[CLI_FORMAT], arguments->values[CLI_OUT],
                            err) &&
           cli_show_output(arguments, err);
}

const cli_command cli_export = {
    {.name = "lamina export",
     .operands = "MODEL --format ssbo|esom -o DIR",
     .summary = "Write a model for other programs.",
     .details = "ssbo: each layer's schema, C header, GLSL and raw buffers.\n"
                "esom: a map's .wts, .umx and .bm files.",
     .examples = "  lamina export runs/table --format esom -o esom/",
     .out_help = "the folder for the files",
     .flags = CLI_DEVICE_FLAGS,
     .required_flags = CLI_BIT(CLI_OUT) | CLI_BIT(CLI_FORMAT),
     .least = 1,
     .most = 1},
    .use = export_model,
};
