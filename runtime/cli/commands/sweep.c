/* lamina sweep */
#include <string.h>

#include "cli/commands/commands.h"
#include "cli/console.h"
#include "cli/print.h"
#include "cli/training.h"

enum { CHIEF_FIGURES = 2 };

/* The varied keys, which hold texts, share one column. */
static json_t *name_setting(json_t *setting)
{
    char name[sizeof(cli_cell)];
    lg_text text = lg_text_over(name, sizeof name);
    for (void *at = json_object_iter(setting); json_is_string(json_object_iter_value(at));
         at = json_object_iter_next(setting, at)) {
        const char *key = json_object_iter_key(at), *dot = strrchr(key, '.');
        lg_text_add(&text, "%s%s=%s", name[0] ? " " : "", dot ? dot + 1 : key,
                    json_string_value(json_object_iter_value(at)));
    }
    return json_string(name[0] ? name : "as given");
}

static bool has_column(const cli_column *columns, const char *key)
{
    while (columns->key && strcmp(columns->key, key) != 0)
        columns++;
    return columns->key != NULL;
}

/* A model's chief figures come first among its metrics. */
static void print_settings(json_t *report)
{
    static const char *const others[] = {"accuracy", "r2", "clusters", "agreement",
                                         "least_agreement"};
    json_t *settings = json_object_get(report, "settings"), *first = json_array_get(settings, 0);
    cli_column columns[2 + CHIEF_FIGURES + LG_COUNT(others)] = {{"setting", "setting"}};
    size_t count = 1;
    void *at = json_object_iter_next(first, json_object_iter_at(first, "seeds"));
    for (; at && count <= CHIEF_FIGURES; at = json_object_iter_next(first, at))
        columns[count++] = (cli_column){json_object_iter_key(at), json_object_iter_key(at)};
    for (size_t i = 0; i < LG_COUNT(others); i++)
        if (json_object_get(first, others[i]) && !has_column(columns, others[i]))
            columns[count++] = (cli_column){others[i], others[i]};
    for (size_t i = 0; i < json_array_size(settings); i++) {
        json_t *setting = json_array_get(settings, i);
        json_object_set_new(setting, "setting", name_setting(setting));
    }
    cli_print_table(settings, columns);
}

static bool sweep(const cli_arguments *arguments, lam_error *err)
{
    const char *seeds = arguments->values[CLI_SEEDS];
    lam_sweep_plan plan = {.size = sizeof plan,
                           .variations = arguments->variations,
                           .variation_count = arguments->variation_count};
    if (seeds && !cli_parse_count(seeds, &plan.seeds))
        return cli_refuse(err, "--seeds cannot be '%s'; give their number, such as 5", seeds);
    if (lam_path_kind_of(arguments->operands[0]) == LAM_PATH_MODEL)
        return cli_refuse(err,
                          "'%s' is a model, and a sweep trains afresh; give the config.yaml of its "
                          "run, or the data",
                          arguments->operands[0]);
    lam_options options = cli_options(arguments);
    options.folder = arguments->values[CLI_OUT];
    options.force = arguments->values[CLI_FORCE] != NULL;
    lam_config *config = NULL;
    char *report =
        cli_read_config(arguments, &config, err) ? lam_sweep(config, &options, &plan, err) : NULL;
    lam_config_destroy(&config);
    if (report)
        cli_note_output(arguments);
    return cli_show(arguments, cli_read_report(report, err), print_settings);
}

static int run(const cli_arguments *arguments)
{
    lam_error err = {0};
    return sweep(arguments, &err) ? 0 : cli_fail(&err);
}

const cli_command cli_sweep = {
    {.name = "lamina sweep",
     .operands = "CONFIG|DATA...",
     .summary = "Train under several settings and seeds, and compare errors and clusters.",
     .details = "The data is read once. The agreement of the clusters between seeds is 1 if every\n"
                "seed finds the same, and 0 if they agree only by chance. No model is kept.",
     .examples =
         "  lamina sweep table.csv --vary layers.0.clusters=3,4,5,8\n"
         "  lamina sweep map.yaml --vary 'layers.0.size=[10,10],[20,20]' --seeds 10 -o sizes",
     .out_help = "a folder for sweep.csv and sweep_runs.csv",
     .flags = CLI_BIT(CLI_OUT) | CLI_BIT(CLI_SET) | CLI_BIT(CLI_VARY) | CLI_BIT(CLI_SEEDS) |
              CLI_BIT(CLI_FORCE) | CLI_DEVICE_FLAGS,
     .least = 1,
     .most = SIZE_MAX},
    .run = run,
};
