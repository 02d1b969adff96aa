/* Dates and times of day, in the spellings that tables have. */
#ifndef LAM_DATA_FORMATS_DATE_H
#define LAM_DATA_FORMATS_DATE_H

#include <stdbool.h>
#include <stdint.h>

enum { LAM_DAY_SECONDS = 86400 };

/* Which comes first in a spelling such as 01/02/2024. */
typedef enum lam_date_order { LAM_ORDER_OPEN, LAM_DAY_FIRST, LAM_MONTH_FIRST } lam_date_order;

/* As the clock on the wall showed it. A time of day alone is one of 1970-01-01. */
typedef struct lam_date {
    double seconds; /* since midnight */
    int16_t year;   /* 1 to 9999; 0 stands for no date */
    int16_t zone;   /* minutes ahead of UTC */
    uint8_t month, day;
    bool has_zone;
    bool needs_order; /* `day` and `month` are just the first number and the second */
} lam_date;

/* Reads ISO 8601, and spellings such as 31.12.2024, 12/31/24 3:05 PM and 31 Dec 2024. A `format` is
 * tried first: one of strptime(), "excel" or "unix". With it, no date needs an order. */
bool lam_date_read(const char *text, const char *format, lam_date *date);

/* The one order in which a date that needs one exists; LAM_ORDER_OPEN if it does in both. */
lam_date_order lam_date_shown_order(lam_date date);
lam_date lam_date_in_order(lam_date date, lam_date_order order);

/* Seconds since 1970 began in UTC. A date without a zone counts as UTC. */
double lam_date_moment(lam_date date);
/* To the millisecond, and no further than the years 1 and 9999. */
lam_date lam_date_at(double moment);

/* Days, with their fraction, since Monday began. */
double lam_date_in_week(lam_date date);
/* The share of its year that has passed. */
double lam_date_in_year(lam_date date);

typedef struct lam_date_text {
    char text[40];
} lam_date_text;

/* ISO 8601. */
lam_date_text lam_date_format(lam_date date, bool with_time);

extern const char *const lam_month_names[], *const lam_weekday_names[]; /* each ends in NULL */

#endif
