#include "model/apply/join.h"

#include <string.h>

#include "base/file.h"
#include "base/memory.h"
#include "data/formats/fcs/writer.h"
#include "data/formats/foreign.h"
#include "model/apply/answers.h"
#include "model/apply/destinations.h"
#include "model/apply/own_columns.h"

typedef struct joining {
    const lam_apply_job *job;
    const lam_table *table;
    const lam_answers *answers;
    lam_read_options options;
    lam_extent extent;
} joining;

/* Some files in a row, and where they go. */
typedef struct join_part {
    size_t first, end;
    const char *output;
} join_part;

static bool is_fcs_path(const char *path)
{
    return lam_path_ends_with(path, ".fcs");
}

bool lam_join_is_wanted(const lam_apply_job *job)
{
    return job->join || is_fcs_path(job->output) || lam_names_folder(job->output);
}

bool lam_join_check(const lam_apply_job *job, lam_error *err)
{
    if (job->join && !job->model->recipe)
        return lam_fail(
            err, LAM_E_INPUT,
            "this model reads no table, so there are no columns to join; drop the option `join`");
    return !job->join || lam_names_folder(job->output) ||
           (!lam_path_ends_with(job->output, ".npy") && !lam_foreign_output_ending(job->output)) ||
           lam_fail_in(err, LAM_E_INPUT, job->output,
                       "the input's columns cannot go into this kind of file; end its name in "
                       ".csv, or drop the option `join`");
}

static uint64_t first_row_of(const joining *join, size_t file)
{
    return file > 0 ? join->table->file_ends[file - 1] : 0;
}

/* The first reading has said all there is to say, so this one has no listener. */
static bool open_file(joining *join, size_t file, lam_reader **reader, lam_error *err)
{
    const lam_reader_desc desc = {
        .options = &join->options, .extent = &join->extent, .frame = join->job->inputs.frame};
    return lam_reader_open(lam_strings_at(&join->table->files, file), &desc, reader, err);
}

static bool check_rows(const joining *join, size_t file, uint64_t rows, lam_error *err)
{
    return rows == join->table->file_ends[file] - first_row_of(join, file) ||
           lam_fail_in(err, LAM_E_INPUT, lam_strings_at(&join->table->files, file),
                       "the file changed while it was read; try again once it is complete");
}

/* Lists the answers that the part's output does not show already. free() the list. */
static const lam_answer **list_answers(const joining *join, join_part part, bool has_own,
                                       size_t *count, lam_error *err)
{
    const lam_answer **listed =
        (const lam_answer **)lam_alloc(join->answers->count, sizeof(lam_answer *), err);
    *count = 0;
    for (size_t i = 0; listed && i < join->answers->count; i++) {
        const char *name = join->answers->columns[i]->name;
        const bool is_shown =
            (strcmp(name, "file") == 0 && join->table->files.count > 1 &&
             part.end - part.first == 1) ||
            (strcmp(name, "name") == 0 && join->table->row_names.count > 0 && has_own);
        if (!is_shown)
            listed[(*count)++] = join->answers->columns[i];
    }
    return listed;
}

static bool write_fcs(joining *join, join_part part, lam_error *err)
{
    if (part.end - part.first > 1)
        return lam_fail_in(
            err, LAM_E_INPUT, part.output,
            "%zu inputs cannot go into one FCS file; name a folder, with a / at its end",
            part.end - part.first);
    lam_fcs_addition added = {.first_row = first_row_of(join, part.first)};
    const lam_answer **listed = list_answers(join, part, true, &added.count, err);
    added.channels = listed;
    lam_reader *events = NULL;
    const bool ok =
        listed && open_file(join, part.first, &events, err) &&
        (events->format == &lam_fcs_format ||
         lam_fail_in(err, LAM_E_INPUT, part.output,
                     "an FCS file can be made only of one, and %s is none; end the name in .csv",
                     events->path)) &&
        check_rows(join, part.first, events->columns.rows, err) &&
        lam_fcs_write(events, &added, part.output, err);
    lam_reader_close(&events);
    free((void *)listed);
    return ok;
}

static bool find_own_columns(joining *join, join_part part, lam_own_columns *own, lam_error *err)
{
    bool ok = true;
    for (size_t file = part.first; ok && join->job->join && file < part.end; file++) {
        lam_reader *reader = NULL;
        ok = open_file(join, file, &reader, err) && lam_own_columns_meet(own, reader, err) &&
             (!join->job->impute ||
              lam_own_columns_match(own, join->job->model->recipe, &reader->columns, err));
        lam_reader_close(&reader);
    }
    return ok;
}

static bool write_rows(joining *join, join_part part, size_t file, lam_own_columns *own,
                       const lam_answers *answers, lam_csv_writer *csv, lam_error *err)
{
    lam_reader *reader = NULL;
    bool ok = !join->job->join ||
              (open_file(join, file, &reader, err) && lam_own_columns_meet(own, reader, err));
    for (uint64_t row = first_row_of(join, file); ok && row < join->table->file_ends[file]; row++) {
        lam_csv_integer(csv, (int64_t)(row - first_row_of(join, part.first)));
        if (reader && (!(ok = lam_reader_next(reader, err)) || reader->is_finished))
            break;
        if (reader)
            lam_own_columns_write(own, reader, row, csv);
        lam_answers_write_row(answers, row, csv);
        lam_csv_end_row(csv);
    }
    ok = ok && (!reader || ((reader->is_finished || lam_reader_next(reader, err)) &&
                            check_rows(join, file, reader->rows_read, err)));
    lam_reader_close(&reader);
    return ok;
}

static bool write_csv(joining *join, join_part part, lam_error *err)
{
    lam_own_columns own = {0};
    lam_csv_writer csv = {0};
    lam_answers answers = {.rows = join->answers->rows};
    const lam_answer **listed = list_answers(join, part, join->job->join, &answers.count, err);
    answers.columns = listed;
    bool ok = listed && find_own_columns(join, part, &own, err) &&
              (!join->job->impute || lam_own_columns_take_imputed(&own, join->job->model->recipe,
                                                                  listed, &answers.count, err)) &&
              lam_csv_open(&csv, part.output, err);
    if (ok) {
        lam_csv_text(&csv, "index");
        ok = lam_own_columns_write_headings(&own, &answers, &csv, err);
        for (size_t i = 0; i < answers.count; i++)
            lam_csv_text(&csv, listed[i]->name);
        lam_csv_end_row(&csv);
    }
    for (size_t file = part.first; ok && file < part.end; file++)
        ok = write_rows(join, part, file, &own, &answers, &csv, err);
    ok = ok && lam_csv_commit(&csv, err);
    lam_csv_discard(&csv);
    lam_own_columns_free(&own);
    free((void *)listed);
    return ok;
}

/* Values are written as stored. Only an FCS file needs to know which are on a log scale. */
static bool write_part(joining *join, join_part part, lam_error *err)
{
    join->options.linearize = is_fcs_path(part.output);
    return (is_fcs_path(part.output) ? write_fcs : write_csv)(join, part, err);
}

bool lam_join_write(const lam_apply_job *job, const lam_table *table, const lam_answers *answers,
                    lam_error *err)
{
    joining join = {.job = job, .table = table, .answers = answers};
    lam_read_options_from_json(job->model->recipe->options, &join.options);
    join.options.compensate = false;
    join.options.spillover = join.options.spillover_path = NULL;
    lam_strings outputs = {0};
    bool ok = lam_destinations_of_tables(job, &table->files, &outputs, err);
    const size_t files_each = outputs.count == 1 ? table->files.count : 1;
    for (size_t i = 0; ok && i < outputs.count; i++)
        ok = write_part(&join, (join_part){i, i + files_each, lam_strings_at(&outputs, i)}, err);
    lam_strings_free(&outputs);
    return ok;
}
