#include "data/table/given.h"

#include <inttypes.h>
#include <math.h>

#include "base/dictionary.h"
#include "base/memory.h"
#include "data/table/row_weights.h"

enum { MAX_CLASSES = 1 << 20 };

static bool take_shape(lam_recipe *recipe, const lam_options *given, lam_error *err)
{
    const uint64_t pixels = (uint64_t)given->height * given->width;
    if (given->height == 0 && given->width == 0)
        return true;
    if (pixels == 0 || recipe->features % pixels != 0)
        return lam_fail(err, LAM_E_INPUT,
                        "rows of %u features are no pictures of %u x %u; make the features "
                        "`height` times `width` times the channels",
                        recipe->features, given->height, given->width);
    recipe->shape = (lam_shape){given->height, given->width, (uint32_t)(recipe->features / pixels)};
    return true;
}

bool lam_recipe_take_given(lam_recipe *recipe, const lam_options *given, lam_error *err)
{
    if (given->feature_names) {
        lam_strings_clear(&recipe->feature_names);
        recipe->is_named = true;
    }
    for (uint32_t i = 0; given->feature_names && i < recipe->features; i++)
        if (!lam_strings_add(&recipe->feature_names, given->feature_names[i], err))
            return false;
    return take_shape(recipe, given, err);
}

/* Sets *classes to one more than the highest label. */
static bool copy_labels(lam_table *table, const int32_t *labels, size_t limit, double *classes,
                        lam_error *err)
{
    uint32_t *of_row = table->labels.of_row = lam_alloc(table->rows, sizeof *of_row, err);
    for (uint64_t row = 0; of_row && row < table->rows; row++) {
        if (labels[row] < -1 || labels[row] >= (int64_t)limit)
            return lam_fail(err, LAM_E_INPUT,
                            "labels[%" PRIu64 "] is %" PRId32 "; give each row a class from 0 to "
                            "%zu, or -1 for none",
                            row, labels[row], LAM_MAX(limit, 1) - 1);
        of_row[row] = labels[row] < 0 ? LAM_NO_CATEGORY : (uint32_t)labels[row];
        *classes = fmax(*classes, labels[row] + 1);
    }
    return of_row != NULL;
}

static bool name_classes(lam_strings *names, const char *const *given, lam_error *err)
{
    lam_dictionary seen = {0};
    bool ok = true;
    for (uint32_t i = 0, index = 0; ok && given[i]; i++)
        ok = lam_dictionary_add(&seen, given[i], &index, err) &&
             (index == i ||
              lam_fail(err, LAM_E_INPUT,
                       "two classes are named '%.80s'; give each a name of its own", given[i]));
    ok = ok && lam_strings_add_all(names, &seen.words, err);
    lam_dictionary_free(&seen);
    return ok;
}

static bool take_labels(lam_table *table, lam_recipe *recipe, const lam_options *given,
                        const lam_share *share, lam_error *err)
{
    lam_strings *names = &table->labels.names;
    double classes = 0;
    bool ok = (!given->label_names || name_classes(names, given->label_names, err)) &&
              copy_labels(table, given->labels, given->label_names ? names->count : MAX_CLASSES,
                          &classes, err);
    if (!lam_share_agree(share, ok, err))
        return false;
    lam_share_combine(share, &classes, 1, LAM_REDUCE_MAX);
    while (ok && (double)names->count < classes)
        ok = lam_strings_add_number(names, names->count, err);
    return ok && (table->label_name = lam_format(err, "label")) &&
           (recipe->label_name = lam_format(err, "label")) &&
           lam_strings_add_all(&recipe->label_names, names, err);
}

static bool take_targets(lam_table *table, const lam_rows *targets, lam_error *err)
{
    if (!targets->values || targets->features == 0 || targets->count != table->rows)
        return lam_fail(err, LAM_E_INPUT,
                        "there are %" PRIu64 " rows, but targets for %" PRIu64
                        "; give one for each",
                        table->rows, targets->values && targets->features ? targets->count : 0);
    for (uint64_t i = 0; i < targets->count * targets->features; i++)
        if (!isfinite(targets->values[i]))
            return lam_fail(err, LAM_E_INPUT,
                            "the target at index %" PRIu64 " holds NaN or infinity; leave its row "
                            "out",
                            i / targets->features);
    table->targets = *targets;
    return true;
}

static bool take_row_names(lam_table *table, const char *const *names, lam_error *err)
{
    bool ok = true;
    for (uint64_t row = 0; ok && row < table->rows; row++)
        ok = lam_strings_add(&table->row_names, names[row], err);
    return ok;
}

bool lam_table_take_given(lam_table *table, lam_recipe *recipe, const lam_options *given,
                          const lam_share *share, lam_error *err)
{
    recipe->target_count = given->targets ? given->targets->features : 0;
    return (!given->labels || take_labels(table, recipe, given, share, err)) &&
           (!given->row_weights || lam_table_take_weights(table, given->row_weights, share, err)) &&
           (!given->row_names || take_row_names(table, given->row_names, err)) &&
           (!given->targets || take_targets(table, given->targets, err));
}
