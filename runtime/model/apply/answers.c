#include "model/apply/answers.h"

#include "base/memory.h"

typedef struct owned_column {
    lam_answer column;
    char *name;
    void *values;
    lam_strings texts;
    const char **text_pointers;
} owned_column;

typedef struct owned_answers {
    lam_answers answers;
    owned_column **columns;
    size_t capacity;
} owned_answers;

lam_answers *lam_answers_create(uint64_t rows, lam_error *err)
{
    owned_answers *owned = lam_alloc(1, sizeof *owned, err);
    if (!owned)
        return NULL;
    owned->answers.rows = rows;
    return &owned->answers;
}

void lam_answers_destroy(lam_answers **answers)
{
    owned_answers *owned = (owned_answers *)*answers;
    if (!owned)
        return;
    for (size_t i = 0; i < owned->answers.count; i++) {
        owned_column *column = owned->columns[i];
        free(column->name);
        free(column->values);
        lam_strings_free(&column->texts);
        free((void *)column->text_pointers);
        free(column);
    }
    free((void *)owned->columns);
    free(owned);
    *answers = NULL;
}

static owned_column *add_column(lam_answers *answers, const char *name, size_t value_size,
                                lam_error *err)
{
    owned_answers *owned = (owned_answers *)answers;
    if (!lam_reserve((void *)&owned->columns, &owned->capacity, answers->count + 1,
                     sizeof(owned_column *), err))
        return NULL;
    answers->columns = (const lam_answer *const *)owned->columns;
    owned_column *added = lam_alloc(1, sizeof *added, err);
    if (!added)
        return NULL;
    owned->columns[answers->count++] = added;
    added->column.name = added->name = lam_format(err, "%s", name);
    added->values = lam_alloc(answers->rows, value_size, err);
    return added->name && added->values ? added : NULL;
}

float *lam_answers_add_numbers(lam_answers *answers, const char *name, lam_error *err)
{
    owned_column *added = add_column(answers, name, sizeof(float), err);
    if (!added)
        return NULL;
    added->column.numbers = added->values;
    return added->values;
}

static bool copy_texts(owned_column *added, const lam_strings *texts, lam_error *err)
{
    added->text_pointers = (const char **)lam_alloc(texts->count, sizeof(char *), err);
    if (!added->text_pointers || !lam_strings_add_all(&added->texts, texts, err))
        return false;
    for (size_t i = 0; i < texts->count; i++)
        added->text_pointers[i] = lam_strings_at(&added->texts, i);
    added->column.texts = added->text_pointers;
    added->column.text_count = texts->count;
    return true;
}

int32_t *lam_answers_add_codes(lam_answers *answers, const char *name, const lam_strings *texts,
                               lam_error *err)
{
    owned_column *added = add_column(answers, name, sizeof(int32_t), err);
    if (!added || (texts && !copy_texts(added, texts, err)))
        return NULL;
    added->column.codes = added->values;
    return added->values;
}

void lam_answers_write_row(const lam_answers *answers, uint64_t row, lam_csv_writer *csv)
{
    for (size_t i = 0; i < answers->count; i++) {
        const lam_answer *column = answers->columns[i];
        if (column->numbers)
            lam_csv_float(csv, column->numbers[row]);
        else if (column->codes[row] < 0)
            lam_csv_empty(csv);
        else if (column->texts)
            lam_csv_text(csv, column->texts[column->codes[row]]);
        else
            lam_csv_integer(csv, column->codes[row]);
    }
}

static void write_numbered_row(lam_csv_writer *csv, uint64_t row, const void *answers)
{
    lam_csv_integer(csv, (int64_t)row);
    lam_answers_write_row(answers, row, csv);
}

bool lam_answers_write_csv(const lam_answers *answers, const char *path, lam_error *err)
{
    const lam_csv_rows_desc rows = {answers->rows, (uint32_t)answers->count + 1, write_numbered_row,
                                    answers};
    lam_csv_writer csv;
    if (!lam_csv_open(&csv, path, err))
        return false;
    lam_csv_text(&csv, "index");
    for (size_t i = 0; i < answers->count; i++)
        lam_csv_text(&csv, answers->columns[i]->name);
    lam_csv_end_row(&csv);
    const bool ok = lam_csv_rows(&csv, &rows, err) && lam_csv_commit(&csv, err);
    lam_csv_discard(&csv);
    return ok;
}
