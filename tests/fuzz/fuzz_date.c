/* A cell, and after a line end a format for it. Whatever is read must be written and read back. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "data/formats/date.h"

static void check(lam_date date)
{
    const lam_date_order shown = date.needs_order ? lam_date_shown_order(date) : LAM_ORDER_OPEN;
    date = lam_date_in_order(date, shown);
    const double in_week = lam_date_in_week(date), in_year = lam_date_in_year(date);
    lam_date again;
    if (!(in_week >= 0 && in_week < 7.001 && in_year >= 0 && in_year < 1.001) ||
        !lam_date_read(lam_date_format(date, true).text, NULL, &again) || again.needs_order ||
        !(fabs(lam_date_moment(again) - lam_date_moment(date)) < 1e-3))
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = strndup((const char *)data, size), *format = text ? strchr(text, '\n') : NULL;
    if (format)
        *format++ = '\0';
    lam_date date;
    if (text && lam_date_read(text, format, &date))
        check(date);
    free(text);
    return 0;
}
