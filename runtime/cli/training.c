#include "cli/training.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <strings.h>

#include "cli/console.h"
#include "cli/print.h"

/* Moves *end and *start to the last part of a path that is left before *end. */
static void find_last_part(const char *path, size_t *start, size_t *end)
{
    while (*end > 0 && path[*end - 1] == '/')
        --*end;
    *start = *end;
    while (*start > 0 && path[*start - 1] != '/')
        --*start;
}

static size_t without_ending(const char *name, size_t length)
{
    if (length > 3 && strncasecmp(name + length - 3, ".gz", 3) == 0)
        length -= 3;
    const char *dot = memrchr(name, '.', length);
    return dot ? (size_t)(dot - name) : length;
}

/* Under --resume, a run's folder or the config.yaml in it stands for both. */
static bool find_own_run(const cli_arguments *arguments, cli_path *folder)
{
    const char *path = arguments->operands[0];
    size_t start = 0, end = strlen(path);
    find_last_part(path, &start, &end);
    lg_text text = lg_text_over(folder->text, sizeof folder->text);
    if (strcmp(path + start, "config.yaml") == 0)
        lg_text_add(&text, "%.*s", start ? (int)start : 1, start ? path : ".");
    else if (path[end] || !strstr(path + start, ".safetensors"))
        lg_text_add(&text, "%s", path);
    return arguments->values[CLI_RESUME] && arguments->operand_count == 1 &&
           lam_path_kind_of(folder->text) == LAM_PATH_MODEL;
}

cli_path cli_run_folder(const cli_arguments *arguments)
{
    cli_path folder;
    if (!arguments->values[CLI_OUT] && find_own_run(arguments, &folder))
        return folder;
    lg_text text = lg_text_over(folder.text, sizeof folder.text);
    if (arguments->values[CLI_OUT]) {
        lg_text_add(&text, "%s", arguments->values[CLI_OUT]);
        return folder;
    }
    const char *path = arguments->operands[0];
    size_t start = 0, end = strlen(path);
    find_last_part(path, &start, &end);
    if (arguments->operand_count > 1 || strpbrk(path + start, "*?")) {
        end = start; /* several files go by the name of their folder */
        find_last_part(path, &start, &end);
    }
    const int length = (int)without_ending(path + start, end - start);
    if (strcmp(path, "-") == 0 || strncmp(path, "/dev/fd/", strlen("/dev/fd/")) == 0)
        lg_text_add(&text, "runs/stdin");
    else if (length > 0 && path[start] != '.')
        lg_text_add(&text, "runs/%.*s", length, path + start);
    else
        lg_text_add(&text, "runs/map");
    return folder;
}

static bool open_config(const cli_arguments *arguments, lam_config **config, lam_error *err)
{
    const char *const *paths = arguments->operands;
    cli_path folder;
    if (find_own_run(arguments, &folder)) {
        char path[sizeof folder.text + sizeof "/config.yaml"];
        (void)snprintf(path, sizeof path, "%s/config.yaml", folder.text);
        return lam_config_load(lam_path_kind_of(paths[0]) == LAM_PATH_MODEL ? path : paths[0],
                               config, err);
    }
    for (size_t i = 0; i < arguments->operand_count; i++) {
        const lam_path_kind kind = lam_path_kind_of(paths[i]);
        if (kind == LAM_PATH_MODEL)
            return cli_refuse(err,
                              "'%s' is a model, not a config or data; to continue its run, give "
                              "its folder with --resume, and to start from it, use --from",
                              paths[i]);
        if (kind == LAM_PATH_CONFIG && arguments->operand_count == 1)
            return lam_config_load(paths[i], config, err);
        if (kind == LAM_PATH_CONFIG)
            return cli_refuse(err,
                              "the config '%s' must stand alone; give it other data with --set "
                              "data.train=FILE, and other keys with --set KEY=VALUE",
                              paths[i]);
    }
    return lam_config_suggest(paths, arguments->operand_count, config, err);
}

bool cli_read_config(const cli_arguments *arguments, lam_config **config, lam_error *err)
{
    *config = NULL;
    bool ok = open_config(arguments, config, err);
    for (size_t i = 0; ok && i < arguments->set_count; i++)
        ok = lam_config_set(*config, arguments->sets[i], err);
    if (!ok)
        lam_config_destroy(config);
    return ok;
}

bool cli_create_model(const cli_arguments *arguments, lam_options options, lam_model **model,
                      lam_error *err)
{
    const cli_path folder = cli_run_folder(arguments);
    options.profile = arguments->values[CLI_PROFILE] != NULL;
    options.from = arguments->values[CLI_FROM];
    options.folder = folder.text;
    options.resume = arguments->values[CLI_RESUME] != NULL;
    options.force = arguments->values[CLI_FORCE] != NULL;
    lam_config *config = NULL;
    const bool ok =
        cli_read_config(arguments, &config, err) && lam_model_create(config, &options, model, err);
    lam_config_destroy(&config);
    return ok;
}

static double number(const json_t *object, const char *key)
{
    return json_number_value(json_object_get(object, key));
}

/* Null, which prints as a dash, where the pass states no such work. */
static json_t *percent(double share)
{
    return share > 0 ? json_real(round(share * 10000) / 100) : json_null();
}

static void print_profile(const json_t *profile)
{
    const json_t *passes = json_object_get(profile, "passes");
    if (json_array_size(passes) == 0) {
        printf("\nNo pass ran on a Vulkan device; the times above are the whole profile.\n");
        return;
    }
    double total = 0;
    for (size_t i = 0; i < json_array_size(passes); i++)
        total += number(json_array_get(passes, i), "seconds");
    json_t *rows = json_array();
    for (size_t i = 0; i < json_array_size(passes); i++) {
        json_t *pass = json_array_get(passes, i);
        json_array_append_new(rows, json_pack("{s:O, s:O, s:f, s:o, s:o, s:o, s:o}", "name",
                                              json_object_get(pass, "name"), "calls",
                                              json_object_get(pass, "calls"), "ms",
                                              round(number(pass, "seconds") * 1e6) / 1e3, "time",
                                              percent(number(pass, "seconds") / total), "bandwidth",
                                              percent(number(pass, "bandwidth_share")), "float32",
                                              percent(number(pass, "float32_share")), "matrix",
                                              percent(number(pass, "matrix_share"))));
    }
    const bool has_matrices = number(profile, "matrix_flops_per_second") > 0;
    printf("\nMeasured: %.1f GB/s, %.1f GFLOP/s in float32",
           number(profile, "bytes_per_second") / 1e9,
           number(profile, "float32_flops_per_second") / 1e9);
    if (has_matrices)
        printf(", %.1f GFLOP/s on matrix units", number(profile, "matrix_flops_per_second") / 1e9);
    printf("\n");
    cli_print_table(rows, (cli_column[]){{"name", "pass"},
                                         {"calls", "calls"},
                                         {"ms", "ms"},
                                         {"time", "% time"},
                                         {"bandwidth", "% bandwidth"},
                                         {"float32", "% float32"},
                                         {has_matrices ? "matrix" : NULL, "% matrix"},
                                         {0}});
    json_decref(rows);
}

/* The last stage's figures are the model's own, and come after these. */
static void print_earlier_stages(const json_t *stages)
{
    size_t last = 0;
    for (size_t i = 0; i < json_array_size(stages); i++)
        last = json_object_size(json_array_get(stages, i)) > 1 ? i : last;
    for (size_t i = 0; i < last; i++) {
        if (json_object_size(json_array_get(stages, i)) > 1) {
            cli_print_pairs(json_array_get(stages, i));
            printf("\n");
        }
    }
}

static void print_results(json_t *results)
{
    static const char *const profile_only[] = {
        "load_seconds",  "device_wait_seconds", "compile_seconds", "init_seconds",
        "start_seconds", "finish_seconds",      "plot_seconds",    "device_memory_bytes"};
    const json_t *profile = json_object_get(results, "profile");
    for (size_t i = 0; !profile && i < LG_COUNT(profile_only); i++)
        json_object_del(results, profile_only[i]);
    if (json_is_true(json_object_get(results, "finished")))
        json_object_del(results, "finished");
    print_earlier_stages(json_object_get(results, "stages"));
    cli_print_pairs(results);
    if (profile)
        print_profile(profile);
}

bool cli_print_results(const cli_arguments *arguments, lam_model *model, lam_error *err)
{
    const lam_progress *progress = lam_model_progress(model);
    const cli_path folder = cli_run_folder(arguments);
    json_t *results = cli_read_report(lam_model_metrics(model, err), err);
    if (!results)
        return false;
    json_object_set_new(results, "finished", json_boolean(progress->finished));
    json_object_set_new(results, "folder", json_string(folder.text));
    if (arguments->values[CLI_PROFILE] &&
        json_object_set_new(results, "profile",
                            cli_read_report(lam_model_profile(model, err), err)) != 0) {
        json_decref(results);
        return false;
    }
    char stage[64];
    lg_text text = lg_text_over(stage, sizeof stage);
    lg_text_add(&text, "%s", progress->stage_count > 1 ? "in " : "");
    cli_add_stage(&text, progress);
    if (!progress->finished)
        (void)fprintf(stderr,
                      "note: stopped %safter %" PRIu64 " of %" PRIu64 " %ss and saved in %s; to go "
                      "on, run the same command with --resume\n",
                      stage, progress->done, progress->total, progress->unit, folder.text);
    return cli_show(arguments, results, print_results);
}
