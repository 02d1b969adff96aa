#include "model/apply/destinations.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#include "base/dictionary.h"
#include "base/file.h"
#include "base/memory.h"
#include "data/formats/pictures/picture.h"
#include "data/formats/reader.h"
#include "data/io/paths.h"
#include "data/io/pipes.h"

bool lam_names_folder(const char *output)
{
    return lam_is_folder(output) || lam_path_ends_with(output, "/");
}

static bool is_input_path(const char *path)
{
    return lam_is_picture_path(path) || lam_path_ends_with(path, ".npy");
}

/* A file that was found below a folder keeps its path from there. */
static const char *name_within(const char *pattern, const char *input)
{
    size_t length = strlen(pattern);
    if (length == 0 || strncmp(pattern, input, length) != 0 ||
        (pattern[length - 1] != '/' && input[length] != '/'))
        return lam_path_name(input);
    return input + length + strspn(input + length, "/");
}

static bool add_output(const lam_apply_job *job, const char *name, lam_strings *outputs,
                       lam_error *err)
{
    const char *dot = strrchr(lam_path_name(name), '.');
    bool is_renamed = job->names_layer || !is_input_path(name);
    int stem = (int)(is_renamed && dot ? (size_t)(dot - name) : strlen(name));
    char *path = lam_format(err, "%s/%.*s%s", job->output, stem, name, is_renamed ? ".npy" : "");
    bool ok = path && lam_strings_add(outputs, path, err);
    free(path);
    return ok;
}

static bool check_distinct(const lam_strings *outputs, lam_error *err)
{
    lam_dictionary seen = {0};
    bool ok = true;
    for (uint32_t i = 0, first = 0; ok && i < outputs->count; i++)
        ok = lam_dictionary_add(&seen, lam_strings_at(outputs, i), &first, err) &&
             (first == i ||
              lam_fail_in(err, LAM_E_INPUT, lam_strings_at(outputs, i),
                          "two inputs would both be written here; rename one, or apply them "
                          "separately"));
    lam_dictionary_free(&seen);
    return ok;
}

static bool create_parent(const char *path, lam_error *err)
{
    char *folder = lam_format(err, "%.*s", (int)(lam_path_name(path) - path), path);
    bool ok = folder && lam_folder_create(folder, err);
    free(folder);
    return ok;
}

typedef struct file_identity {
    char text[2 * LAM_MAX_DIGITS + 2];
} file_identity;

/* The same for all the paths of one file; empty if there is no such file. */
static file_identity identify(const char *path)
{
    file_identity file = {""};
    struct stat status;
    if (stat(path, &status) == 0)
        (void)snprintf(file.text, sizeof file.text, "%ju %ju", (uintmax_t)status.st_dev,
                       (uintmax_t)status.st_ino);
    return file;
}

/* An output may be another's input, as a.csv is where a.tsv lies beside it. */
static bool check_apart(const lam_strings *inputs, const lam_strings *outputs, lam_error *err)
{
    lam_dictionary replaced = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < outputs->count; i++) {
        const file_identity output = identify(lam_strings_at(outputs, i));
        ok = !output.text[0] || lam_dictionary_add(&replaced, output.text, &(uint32_t){0}, err);
    }
    for (size_t i = 0; ok && i < inputs->count; i++) {
        const char *input = lam_strings_at(inputs, i);
        ok = lam_dictionary_find(&replaced, identify(input).text) == LAM_NOT_FOUND ||
             lam_fail_in(err, LAM_E_INPUT, input,
                         "the output would replace this input; write it somewhere else");
    }
    lam_dictionary_free(&replaced);
    return ok;
}

static bool prepare_outputs(const lam_strings *inputs, const lam_strings *outputs, bool is_folder,
                            lam_error *err)
{
    bool ok = check_apart(inputs, outputs, err) && check_distinct(outputs, err);
    for (size_t i = 0; ok && is_folder && i < outputs->count; i++)
        ok = create_parent(lam_strings_at(outputs, i), err);
    return ok;
}

static bool list_files(const lam_apply_job *job, lam_strings *inputs, lam_strings *outputs,
                       lam_error *err)
{
    for (size_t i = 0; i < job->inputs.pattern_count; i++) {
        if (!lam_paths_expand(job->inputs.patterns[i], is_input_path, inputs, err))
            return false;
        while (outputs->count < inputs->count)
            if (!add_output(
                    job,
                    name_within(job->inputs.patterns[i], lam_strings_at(inputs, outputs->count)),
                    outputs, err))
                return false;
    }
    return true;
}

bool lam_destinations_plan(const lam_apply_job *job, lam_strings *inputs, lam_strings *outputs,
                           lam_error *err)
{
    if (!list_files(job, inputs, outputs, err))
        return false;
    bool names_file = is_input_path(job->output) || lam_path_ends_with(job->output, ".csv");
    bool is_folder = lam_names_folder(job->output) ||
                     (!names_file && (inputs->count > 1 || lam_is_folder(job->inputs.patterns[0])));
    if (!is_folder && inputs->count > 1)
        return lam_fail_in(err, LAM_E_INPUT, job->output,
                           "%zu inputs cannot go into one file; name a folder", inputs->count);
    if (!is_folder) {
        lam_strings_clear(outputs);
        if (!lam_strings_add(outputs, job->output, err))
            return false;
    }
    return prepare_outputs(inputs, outputs, is_folder, err);
}

static bool add_table_output(const lam_apply_job *job, const char *input, lam_strings *outputs,
                             lam_error *err)
{
    const char *name = lam_path_name(input);
    for (size_t i = 0; i < job->inputs.pattern_count && name == lam_path_name(input); i++)
        name = name_within(job->inputs.patterns[i], input);
    if (lam_is_piped_path(input) || strcmp(input, LAM_FRAME_PATH) == 0)
        name = strcmp(input, "-") == 0 ? "stdin" : *input == '/' ? lam_path_name(input) : "frame";
    const size_t length = strlen(name) - (lam_path_ends_with(name, ".gz") ? strlen(".gz") : 0);
    const char *dot = memrchr(name, '.', length);
    const int stem = (int)(dot && dot > lam_path_name(name) ? (size_t)(dot - name) : length);
    char *path = lam_format(err, "%s/%.*s%s", job->output, stem, name,
                            lam_path_has_ending(input, lam_fcs_format.endings) ? ".fcs" : ".csv");
    const bool ok = path && lam_strings_add(outputs, path, err);
    free(path);
    return ok;
}

bool lam_destinations_of_tables(const lam_apply_job *job, const lam_strings *inputs,
                                lam_strings *outputs, lam_error *err)
{
    const bool is_folder = lam_names_folder(job->output);
    bool ok = is_folder || lam_strings_add(outputs, job->output, err);
    for (size_t i = 0; ok && is_folder && i < inputs->count; i++)
        ok = add_table_output(job, lam_strings_at(inputs, i), outputs, err);
    return ok && prepare_outputs(inputs, outputs, is_folder, err);
}
