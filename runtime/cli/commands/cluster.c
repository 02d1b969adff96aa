/* lamina cluster */
#include <math.h>
#include <stdlib.h>
#include <strings.h>

#include "cli/commands/commands.h"
#include "cli/console.h"
#include "cli/print.h"

enum { SHOWN_TRAITS = 3 };
/* In standard deviations. A column that differs by less sets nothing apart. */
static const double least_shown_difference = 0.25;

/* A category is named by one of its values. */
static bool repeats_column(const json_t *profile, size_t index)
{
    const json_t *column = json_object_get(json_array_get(profile, index), "column");
    while (index-- > 0)
        if (json_equal(column, json_object_get(json_array_get(profile, index), "column")))
            return true;
    return false;
}

static json_t *name_traits(const json_t *profile)
{
    json_t *names = json_array();
    for (size_t i = 0; json_array_size(names) < SHOWN_TRAITS && i < json_array_size(profile); i++) {
        const json_t *trait = json_array_get(profile, i);
        const char *column = json_string_value(json_object_get(trait, "column"));
        const char *value = json_string_value(json_object_get(trait, "value"));
        const double difference = json_number_value(json_object_get(trait, "difference"));
        if (fabs(difference) >= least_shown_difference && !repeats_column(profile, i))
            json_array_append_new(names, json_sprintf("%s%s%s %+.1f", column, value ? "=" : "",
                                                      value ? value : "", difference));
    }
    return names;
}

static void print_clusters(json_t *report)
{
    const json_t *clusters = json_object_get(report, "clusters");
    for (size_t i = 0; i < json_array_size(clusters); i++) {
        json_t *cluster = json_array_get(clusters, i);
        json_object_set_new(
            cluster, "share",
            json_sprintf("%5.1f%%", 100 * json_number_value(json_object_get(cluster, "share"))));
        json_object_set_new(cluster, "profile", name_traits(json_object_get(cluster, "profile")));
    }
    cli_print_table(clusters, (cli_column[]){{"cluster", "cluster"},
                                             {"rows", "rows"},
                                             {"share", " share"},
                                             {"profile", "set apart by, in standard deviations"},
                                             {0}});
}

static bool cluster(const cli_arguments *arguments, lam_model *model, lam_error *err)
{
    const char *count = arguments->values[CLI_CLUSTERS];
    lam_cluster_options options = {.size = sizeof options,
                                   .method = arguments->values[CLI_CLUSTERING],
                                   .folder = arguments->values[CLI_OUT],
                                   .force = arguments->values[CLI_FORCE] != NULL,
                                   .reread = arguments->values[CLI_REREAD] != NULL};
    if (strcasecmp(count, "auto") != 0 && !cli_parse_count(count, &options.clusters))
        return cli_refuse(err, "--clusters cannot be '%s'; give a number from 1, or auto", count);
    if (!lam_model_cluster(model, &options, err))
        return false;
    cli_note_output(arguments);
    return cli_show(arguments, cli_read_report(lam_model_clusters(model, err), err),
                    print_clusters);
}

const cli_command cli_cluster = {
    {.name = "lamina cluster",
     .operands = "MODEL --clusters K [-o DIR]",
     .summary = "Give a trained map other clusters, and say what sets each apart.",
     .details = "It needs neither training nor the data. DIR becomes a run's folder of its own.",
     .examples = "  lamina cluster runs/table --clusters auto\n"
                 "  lamina cluster runs/cells --clusters 12 --clustering consensus -o runs/twelve",
     .out_help = "the folder for the new model, its tables and its plots",
     .flags = CLI_BIT(CLI_OUT) | CLI_BIT(CLI_CLUSTERING) | CLI_BIT(CLI_REREAD) |
              CLI_BIT(CLI_FORCE) | CLI_DEVICE_FLAGS,
     .required_flags = CLI_BIT(CLI_CLUSTERS),
     .least = 1,
     .most = 1},
    .use = cluster,
};
