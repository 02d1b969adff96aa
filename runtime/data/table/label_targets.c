#include "data/table/label_targets.h"

#include <math.h>

#include "base/memory.h"
#include "base/number.h"

/* NaN for a label that is no finite number. */
static float amount_of(const char *label)
{
    char *end = NULL;
    const float amount = (float)lam_number_parse(label, &end);
    return end != label && !*end && isfinite(amount) ? amount : NAN;
}

bool lam_labels_are_amounts(const lam_table *table)
{
    bool has_fraction = false;
    for (size_t i = 0; i < table->labels.names.count; i++) {
        const float amount = amount_of(lam_strings_at(&table->labels.names, i));
        if (isnan(amount))
            return false;
        has_fraction |= amount != floorf(amount);
    }
    return has_fraction;
}

bool lam_labels_become_targets(lam_table *table, lam_error *err)
{
    lam_categories *labels = &table->labels;
    for (size_t i = 0; i < labels->names.count; i++)
        if (isnan(amount_of(lam_strings_at(&labels->names, i))))
            return lam_fail_in(err, LAM_E_INPUT, lam_table_path(table),
                               "the label '%.60s' is no finite number, as the model's targets "
                               "are; correct or empty it",
                               lam_strings_at(&labels->names, i));
    float *targets = table->owned_targets = lam_alloc(table->rows, sizeof *targets, err);
    if (!targets)
        return false;
    for (uint64_t row = 0; row < table->rows; row++)
        targets[row] = labels->of_row[row] == LAM_NO_CATEGORY
                           ? NAN
                           : amount_of(lam_strings_at(&labels->names, labels->of_row[row]));
    table->targets = (lam_rows){targets, table->rows, 1};
    free(labels->of_row);
    lam_strings_free(&labels->names);
    *labels = (lam_categories){0};
    free(table->label_name);
    table->label_name = NULL;
    return true;
}
