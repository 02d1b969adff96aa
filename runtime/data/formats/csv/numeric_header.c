#include "data/formats/csv/numeric_header.h"

#include <math.h>
#include <string.h>

enum { MIN_ROWS = 3, MIN_RUN = 4, LONG_RUN = 8, MANY_ROWS = 20 };

typedef struct number_run {
    size_t count;
    bool rises, falls, has_even_steps;
    bool is_whole, counts_from_zero, are_years;
} number_run;

/* NaN for a cell that is no number. */
static float number_at(const lam_sample *sample, const lam_sample_row *row, size_t column)
{
    const lam_cell_form form = lam_sample_form(sample, row, column);
    const lam_notation notation = {.has_groups = form == LAM_FORM_POINT || form == LAM_FORM_COMMA,
                                   .has_decimal_comma =
                                       form == LAM_FORM_COMMA || form == LAM_FORM_AMBIGUOUS_COMMA};
    float value = NAN;
    if (lam_form_is_number(form))
        lam_cell_read(lam_sample_text(sample, row, column), &notation, &value);
    return value;
}

/* Of the row's numbers in the columns where `top` has one. */
static number_run follow_numbers(const lam_sample *sample, const lam_sample_row *top,
                                 const lam_sample_row *row)
{
    number_run run = {0, true, true, true, true, true, true};
    double last = 0, step = 0;
    for (size_t column = 0; column < row->count; column++) {
        const double value = number_at(sample, row, column);
        if (isnan(value) || !lam_form_is_number(lam_sample_form(sample, top, column)))
            continue;
        step = run.count == 1 ? value - last : step;
        run.rises &= run.count == 0 || value > last;
        run.falls &= run.count == 0 || value < last;
        run.has_even_steps &= run.count == 0 || fabs(value - last - step) < 0.02 * fabs(step);
        run.is_whole &= lam_sample_form(sample, row, column) == LAM_FORM_WHOLE;
        run.counts_from_zero &= run.is_whole && value == (double)run.count;
        run.are_years &= value == floor(value) && value >= 1700 && value <= 2200;
        run.count++;
        last = value;
    }
    return run;
}

/* Whether its number lies further from those below than they do from each other. */
static bool stands_apart(const lam_sample *sample, const lam_sample_row *top, size_t column)
{
    float least = INFINITY, most = -INFINITY;
    for (const lam_sample_row *row = top + 1; row < sample->rows + sample->row_count; row++) {
        const float value = lam_sample_is_usual(sample, row) ? number_at(sample, row, column) : NAN;
        least = fminf(least, value);
        most = fmaxf(most, value);
    }
    const float value = number_at(sample, top, column);
    return least <= most && fmaxf(least - value, value - most) > most - least;
}

/* Whether a cell could name its column: it is a word that no row below has, or the empty corner. */
static bool has_word(const lam_sample *sample, const lam_sample_row *top)
{
    bool has_any = !*lam_sample_text(sample, top, 0);
    for (size_t column = 0; column < top->count; column++) {
        if (lam_sample_form(sample, top, column) != LAM_FORM_TEXT)
            continue;
        for (const lam_sample_row *row = top + 1; row < sample->rows + sample->row_count; row++)
            if (lam_sample_is_usual(sample, row) &&
                strcmp(lam_sample_text(sample, row, column),
                       lam_sample_text(sample, top, column)) == 0)
                return false;
        has_any = true;
    }
    return has_any;
}

/* Tells "site" from "North" and from "s12". */
static int spelling_of(const char *word)
{
    return (*word >= 'a' && *word <= 'z') + 2 * (strpbrk(word, "0123456789") != NULL);
}

/* Whether a word of the row is spelled as none below it is. */
static bool has_odd_word(const lam_sample *sample, const lam_sample_row *top)
{
    bool is_odd = false;
    for (size_t column = 0; !is_odd && column < top->count; column++) {
        const int spelling = spelling_of(lam_sample_text(sample, top, column));
        is_odd = lam_sample_form(sample, top, column) == LAM_FORM_TEXT;
        for (const lam_sample_row *row = top + 1; is_odd && row < sample->rows + sample->row_count;
             row++)
            is_odd = !lam_sample_is_usual(sample, row) ||
                     spelling_of(lam_sample_text(sample, row, column)) != spelling;
    }
    return is_odd;
}

/* How many of the rows below share each trait with the first. */
typedef struct rows_below {
    size_t count, ordered, even, whole, years;
} rows_below;

static rows_below count_below(const lam_sample *sample, const lam_sample_row *top, number_run run)
{
    rows_below below = {0};
    for (const lam_sample_row *row = top + 1; row < sample->rows + sample->row_count; row++) {
        if (!lam_sample_is_usual(sample, row))
            continue;
        const number_run other = follow_numbers(sample, top, row);
        const bool is_full = other.count == run.count;
        const bool is_ordered = is_full && (run.rises ? other.rises : other.falls);
        below.count++;
        below.ordered += is_ordered;
        below.even += is_ordered && other.has_even_steps;
        below.whole += other.count > 0 && other.is_whole;
        below.years += is_full && other.are_years;
    }
    return below;
}

lam_numeric_header lam_numeric_header_judge(const lam_sample *sample, size_t index)
{
    const lam_sample_row *top = &sample->rows[index];
    const number_run run = follow_numbers(sample, top, top);
    if (!(run.rises || run.falls) || run.count < (run.are_years ? 1 : 2))
        return LAM_NUMBERS_ARE_DATA;
    const rows_below below = count_below(sample, top, run);
    const bool is_above_fractions =
        run.is_whole && run.count > 1 && below.count >= MIN_RUN && below.whole == 0;
    if (run.counts_from_zero && (is_above_fractions || !*lam_sample_text(sample, top, 0)))
        return LAM_NUMBERS_ARE_NAMES;
    if (below.count < MIN_ROWS)
        return run.are_years && run.count > 1 && below.count > 0 && below.years == 0
                   ? LAM_NUMBERS_MAY_BE_NAMES
                   : LAM_NUMBERS_ARE_DATA;

    size_t apart = 0;
    for (size_t column = 0; column < top->count; column++)
        apart += stands_apart(sample, top, column);
    const bool is_apart = apart * 5 >= run.count * 4;
    const bool is_even = run.has_even_steps && run.count >= 3 && below.even * 10 < below.count;
    const bool is_dated = run.are_years && below.years * 10 < below.count &&
                          (is_apart || is_even || (run.count > 1 && below.years == 0));
    const bool is_long = run.count >= LONG_RUN && below.ordered == 0;
    if (has_word(sample, top) ? is_dated || is_long || (is_apart && run.count >= 3)
                              : is_apart && run.count >= LONG_RUN)
        return LAM_NUMBERS_ARE_NAMES;
    const bool is_only_order =
        run.count >= MIN_RUN && below.count >= MANY_ROWS && below.ordered == 0;
    return is_apart || is_even || is_dated || is_long || is_above_fractions || is_only_order ||
                   has_odd_word(sample, top)
               ? LAM_NUMBERS_MAY_BE_NAMES
               : LAM_NUMBERS_ARE_DATA;
}
