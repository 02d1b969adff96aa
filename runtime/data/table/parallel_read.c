#include "data/table/parallel_read.h"

#include <omp.h>
#include <string.h>

#include "base/memory.h"

enum { PART_SIZE = 64 << 10, PARTS_PER_THREAD = 8, MAX_PARTS = 128 };

typedef struct table_part {
    size_t start, end; /* in the reader's buffer */
    char *text;
    size_t text_capacity;

    bool is_plain;
    uint64_t lines, lines_before;
    size_t rows, row_capacity, line_capacity;
    uint32_t *row_lines; /* counted from its start */
    float *values;       /* the features of its rows */
    lam_strings cells;   /* for each row, those in the text columns */
} table_part;

typedef struct part_group {
    size_t count;
    table_part parts[MAX_PARTS];
} part_group;

struct lam_parallel_read {
    const lam_parallel_read_desc *desc;
    part_group groups[2];         /* one is handed over while the next is read */
    uint64_t resume_after, pause; /* bytes of the input; a pause grows while no part is plain */
};

lam_parallel_read *lam_parallel_read_create(const lam_parallel_read_desc *desc, lam_error *err)
{
    lam_parallel_read *parts = lam_alloc(1, sizeof *parts, err);
    if (parts)
        parts->desc = desc;
    return parts;
}

void lam_parallel_read_destroy(lam_parallel_read **parts)
{
    for (size_t i = 0; *parts && i < 2 * MAX_PARTS; i++) {
        table_part *part = &(*parts)->groups[i % 2].parts[i / 2];
        free(part->values);
        free(part->row_lines);
        free(part->text);
        lam_strings_free(&part->cells);
    }
    free(*parts);
    *parts = NULL;
}

static bool keep_row(const lam_parallel_read *parts, lam_reader *copy, table_part *part,
                     lam_error *err)
{
    const uint32_t features = parts->desc->features;
    for (size_t i = 0; i < parts->desc->text_column_count; i++)
        if (!lam_strings_add(&part->cells, copy->splitter.cells[parts->desc->text_columns[i]], err))
            return false;
    if (!lam_reserve(&part->row_lines, &part->line_capacity, part->rows + 1, sizeof(uint32_t), err))
        return false;
    part->row_lines[part->rows] = (uint32_t)copy->lines.number;
    return lam_reserve(&part->values, &part->row_capacity, part->rows + 1, features * sizeof(float),
                       err) &&
           lam_reader_numbers(copy, parts->desc->selection->features, features,
                              part->values + part->rows++ * features, err);
}

/* A format notes in its state whatever it meets besides rows. */
static bool read_plain_rows(const lam_parallel_read *parts, table_part *part, void *state,
                            lam_error *err)
{
    const lam_reader *reader = parts->desc->reader;
    const size_t size = part->end - part->start;
    if (!lam_reserve(&part->text, &part->text_capacity, size + 1, 1, err))
        return false;
    *(char *)mempcpy(part->text, reader->lines.buffer + part->start, size) = '\0';

    lam_reader copy = *reader;
    copy.desc.listener = NULL;
    copy.state = memcpy(state, reader->state, reader->format->state_size);
    copy.splitter = (lam_splitter){.delimiter = reader->splitter.delimiter};
    copy.lines =
        (lam_lines){.input = reader->input, .buffer = part->text, .end = size, .is_drained = true};
    bool ok = true;
    while (ok && (ok = reader->format->next(&copy, err)) && !copy.is_finished)
        ok = keep_row(parts, &copy, part, err);
    lam_splitter_free(&copy.splitter);
    part->lines = copy.lines.number;
    return ok && memcmp(state, reader->state, reader->format->state_size) == 0;
}

static void read_part(const lam_parallel_read *parts, table_part *shared)
{
    /* Neighbours in the array would fight over cache lines. */
    table_part part = *shared;
    lam_error ignored;
    part.rows = 0;
    lam_strings_clear(&part.cells);
    void *state = lam_alloc(1, parts->desc->reader->format->state_size, &ignored);
    part.is_plain = state && read_plain_rows(parts, &part, state, &ignored);
    free(state);
    *shared = part;
}

static bool hand_over(const lam_parallel_read *parts, const part_group *group, lam_error *err)
{
    const lam_parallel_read_desc *desc = parts->desc;
    char **cells = desc->reader->splitter.cells;
    for (const table_part *part = group->parts; part < group->parts + group->count; part++)
        for (size_t row = 0, cell = 0; row < part->rows; row++) {
            for (size_t i = 0; i < desc->text_column_count; i++)
                cells[desc->text_columns[i]] = part->cells.text + part->cells.starts[cell++];
            if (!desc->take(desc, part->lines_before + part->row_lines[row],
                            part->values + row * desc->features, err))
                return false;
        }
    return true;
}

/* Cuts as many whole parts as the buffer holds, up to `wanted`. */
static void cut(part_group *group, const lam_lines *lines, size_t wanted)
{
    group->count = 0;
    for (size_t start = lines->start; group->count < wanted && start + PART_SIZE <= lines->end;) {
        const char *last = memrchr(lines->buffer + start, '\n', PART_SIZE);
        if (!last)
            return;
        table_part *part = &group->parts[group->count++];
        part->start = start;
        part->end = start = (size_t)(last + 1 - lines->buffer);
    }
}

/* Moves the reader past the plain parts at the front, and drops the others. */
static void keep_plain_parts(part_group *group, lam_reader *reader)
{
    size_t plain = 0;
    for (; plain < group->count && group->parts[plain].is_plain; plain++) {
        reader->lines.start = group->parts[plain].end;
        group->parts[plain].lines_before = reader->lines.number;
        reader->lines.number += group->parts[plain].lines;
        reader->rows_read += group->parts[plain].rows;
    }
    group->count = plain;
}

static bool read_group(const lam_parallel_read *parts, part_group *group, const part_group *last,
                       lam_error *err)
{
    bool ok = true;
#pragma omp parallel if (group->count > 0)
    {
#pragma omp master
        ok = hand_over(parts, last, err);
#pragma omp for schedule(dynamic)
        for (size_t i = 0; i < group->count; i++)
            read_part(parts, &group->parts[i]);
    }
    keep_plain_parts(group, parts->desc->reader);
    return ok;
}

bool lam_parallel_read_run(lam_parallel_read *parts, lam_error *err)
{
    lam_lines *lines = &parts->desc->reader->lines;
    if (lines->input->position <= parts->resume_after || omp_get_max_threads() == 1)
        return true;
    const size_t wanted = LAM_MIN(omp_get_max_threads() * PARTS_PER_THREAD, MAX_PARTS);
    parts->groups[1].count = 0;
    for (size_t turn = 0;; turn++) {
        part_group *group = &parts->groups[turn % 2];
        if (!lam_lines_fill(lines, wanted * PART_SIZE, err))
            return false;
        cut(group, lines, wanted);
        if (!read_group(parts, group, &parts->groups[(turn + 1) % 2], err))
            return false;
        if (group->count < wanted) {
            parts->pause = turn + group->count > 0 ? 0 : 2 * parts->pause + wanted * PART_SIZE;
            parts->resume_after = lines->input->position + parts->pause;
            return hand_over(parts, group, err);
        }
    }
}
