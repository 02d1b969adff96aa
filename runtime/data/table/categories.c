#include "data/table/categories.h"

#include <math.h>
#include <string.h>

#include "base/memory.h"
#include "base/number.h"

static const char *without_zero_fraction(const char *name, char whole[LAM_MAX_DIGITS + 1])
{
    size_t length = strspn(name, "-0123456789");
    const char *fraction = name + length;
    if (length == 0 || length > LAM_MAX_DIGITS || strncmp(fraction, ".0", 2) != 0 ||
        fraction[1 + strspn(fraction + 1, "0")] != '\0')
        return name;
    whole[length] = '\0';
    return memcpy(whole, name, length);
}

bool lam_category_of(lam_category_builder *builder, const char *name, uint32_t *category,
                     lam_error *err)
{
    char whole[LAM_MAX_DIGITS + 1];
    *category = LAM_NO_CATEGORY;
    return !name ||
           lam_dictionary_add(&builder->names, without_zero_fraction(name, whole), category, err);
}

uint32_t lam_category_find(const lam_category_builder *builder, const char *name)
{
    char whole[LAM_MAX_DIGITS + 1];
    return lam_dictionary_find(&builder->names, without_zero_fraction(name, whole));
}

bool lam_category_add_row(lam_category_builder *builder, uint32_t category, lam_error *err)
{
    if (!lam_reserve(&builder->of_row, &builder->capacity, builder->rows + 1, sizeof category, err))
        return false;
    builder->of_row[builder->rows++] = category;
    return true;
}

typedef struct sort_key {
    const char *name;
    double number; /* infinity for text, which comes last */
    uint32_t index;
} sort_key;

static int compare_keys(const void *left, const void *right)
{
    const sort_key *a = left;
    const sort_key *b = right;
    if (a->number != b->number)
        return a->number < b->number ? -1 : 1;
    return strverscmp(a->name, b->name);
}

static sort_key key_of(const lam_strings *names, uint32_t index)
{
    const char *name = lam_strings_at(names, index);
    char *end = NULL;
    double number = lam_number_parse(name, &end);
    return (sort_key){name, *end == '\0' && !isnan(number) ? number : INFINITY, index};
}

bool lam_categories_finish(lam_category_builder *builder, size_t fixed, lam_categories *categories,
                           lam_error *err)
{
    const lam_strings *names = &builder->names.words;
    sort_key *keys = lam_alloc(names->count, sizeof *keys, err);
    uint32_t *new_index = lam_alloc(names->count, sizeof *new_index, err);
    bool ok = keys && new_index &&
              lam_reserve(&builder->of_row, &builder->capacity, 1, sizeof *builder->of_row, err);
    for (uint32_t i = 0; ok && i < names->count; i++)
        keys[i] = key_of(names, i);
    if (ok && fixed < names->count)
        qsort(keys + fixed, names->count - fixed, sizeof *keys, compare_keys);
    for (uint32_t i = 0; ok && i < names->count; i++) {
        new_index[keys[i].index] = i;
        ok = lam_strings_add(&categories->names, keys[i].name, err);
    }
    if (ok) {
        for (size_t row = 0; row < builder->rows; row++)
            if (builder->of_row[row] != LAM_NO_CATEGORY)
                builder->of_row[row] = new_index[builder->of_row[row]];
        categories->of_row = builder->of_row;
        builder->of_row = NULL;
    }
    free(keys);
    free(new_index);
    return ok;
}

bool lam_categories_sort(lam_category_builder *builder, lam_error *err)
{
    lam_categories sorted = {0};
    bool ok = lam_categories_finish(builder, 0, &sorted, err);
    if (ok) {
        builder->of_row = sorted.of_row;
        lam_dictionary_free(&builder->names);
    }
    for (size_t i = 0; ok && i < sorted.names.count; i++)
        ok = lam_dictionary_add(&builder->names, lam_strings_at(&sorted.names, i), &(uint32_t){0},
                                err);
    lam_strings_free(&sorted.names);
    return ok;
}

void lam_category_builder_free(lam_category_builder *builder)
{
    lam_dictionary_free(&builder->names);
    free(builder->of_row);
    *builder = (lam_category_builder){0};
}
