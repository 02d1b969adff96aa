/* lamina data and devices */
#include "cli/commands/commands.h"
#include "cli/console.h"
#include "cli/print.h"
#include "cli/training.h"

enum { MAX_LINES = 100, LINES_OF_MANY = 20 };

static void print_list(const json_t *items, const cli_column *columns)
{
    const size_t count = json_array_size(items);
    const size_t shown = count > MAX_LINES ? LINES_OF_MANY : count;
    json_t *rows = json_array();
    for (size_t i = 0; i < shown; i++)
        json_array_append(rows, json_array_get(items, i));
    printf("\n");
    cli_print_table(rows, columns);
    if (shown < count)
        printf("... and %zu more, which --json lists\n", count - shown);
    json_decref(rows);
}

static void print_data(json_t *report)
{
    const json_t *features = json_object_get(report, "features");
    const json_t *labels = json_object_get(report, "labels");
    const json_t *files = json_object_get(report, "files");
    json_t *summary = json_pack(
        "{s:O*, s:I, s:O*, s:O*, s:O*}", "rows", json_object_get(report, "rows"), "features",
        (json_int_t)json_array_size(features), "missing", json_object_get(report, "missing"),
        "label", json_object_get(report, "label"), "ignored", json_object_get(report, "ignored"));
    cli_print_pairs(summary);
    json_decref(summary);
    print_list(features, (cli_column[]){{"name", "feature"},
                                        {"mean", "mean"},
                                        {"deviation", "deviation"},
                                        {"min", "min"},
                                        {"max", "max"},
                                        {"missing", "missing"},
                                        {0}});
    const json_t *others = json_object_get(report, "other_columns");
    if (json_array_size(others) > 0)
        print_list(others, (cli_column[]){{"name", "column"}, {"use", "use"}, {"detail", ""}, {0}});
    if (json_array_size(labels) > 0)
        print_list(labels, (cli_column[]){{"name", "label"}, {"rows", "rows"}, {0}});
    if (json_array_size(files) > 1)
        print_list(files, (cli_column[]){{"path", "file"}, {"rows", "rows"}, {0}});
}

static int describe_data(const cli_arguments *arguments)
{
    const lam_options options = cli_options(arguments);
    lam_error err = {0};
    lam_config *config = NULL;
    const bool ok =
        cli_read_config(arguments, &config, &err) &&
        cli_show(arguments, cli_read_report(lam_describe_data(config, &options, &err), &err),
                 print_data);
    lam_config_destroy(&config);
    return ok ? 0 : cli_fail(&err);
}

const cli_command cli_data = {
    {.name = "lamina data",
     .operands = "CONFIG|DATA...",
     .summary = "Show what is read from data files, or from a config's data.",
     .examples = "  lamina data table.csv\n"
                 "  lamina data table.csv --set data.label=species --json",
     .flags = CLI_BIT(CLI_SET),
     .least = 1,
     .most = SIZE_MAX},
    .run = describe_data,
};

static void print_devices(json_t *report)
{
    const json_t *devices = json_object_get(report, "devices");
    for (size_t i = 0; i < json_array_size(devices); i++) {
        json_t *device = json_array_get(devices, i);
        const json_t *bytes = json_object_get(device, "memory_bytes");
        if (bytes)
            json_object_set_new(device, "memory",
                                json_sprintf("%.1f GiB", json_number_value(bytes) / 0x1p30));
    }
    cli_print_table(devices, (cli_column[]){{"device", "--device"},
                                            {"name", "name"},
                                            {"kind", "kind"},
                                            {"memory", "memory"},
                                            {"fast_paths", "fast paths"},
                                            {0}});
    if (json_array_size(devices) == 1)
        printf("\nThere is no Vulkan driver, so only maps will run. Install your GPU's driver, or\n"
               "mesa-vulkan-drivers to run in software.\n");
}

static int describe_devices(const cli_arguments *arguments)
{
    lam_error err = {0};
    return cli_show(arguments, cli_read_report(lam_describe_devices(&err), &err), print_devices)
               ? 0
               : cli_fail(&err);
}

const cli_command cli_devices = {
    {.name = "lamina devices",
     .operands = "",
     .summary = "List the devices, and the fast paths that each has.",
     .examples = "  lamina devices"},
    .run = describe_devices,
};
