#include "data/formats/date.h"

#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/number.h"

enum { MAX_YEAR = 9999, MAX_SPELLING_SIZE = 256, MAX_FIELD_DIGITS = 8 };

const char *const lam_month_names[] = {"January",  "February", "March",  "April",     "May",
                                       "June",     "July",     "August", "September", "October",
                                       "November", "December", NULL};
const char *const lam_weekday_names[] = {"Monday", "Tuesday",  "Wednesday", "Thursday",
                                         "Friday", "Saturday", "Sunday",    NULL};

/* The calendar. timegm() takes a lock, and longer than reading the cell does. */

/* Since 1970. Counted from March, a year has its leap day last. A month may be 13. */
static int day_number(int year, int month, int day)
{
    enum { DAYS_BEFORE_1970 = 719468 };
    year -= month < 3;
    const int in_year = (153 * (month < 3 ? month + 9 : month - 3) + 2) / 5 + day - 1;
    return year * 365 + year / 4 - year / 100 + year / 400 + in_year - DAYS_BEFORE_1970;
}

static int weekday_of(int day)
{
    return (day % 7 + 10) % 7; /* 1970 began on a Thursday */
}

static bool exists(int year, int month, int day)
{
    return year >= 1 && year <= MAX_YEAR && month >= 1 && month <= 12 && day >= 1 &&
           day_number(year, month, day) < day_number(year, month + 1, 1);
}

lam_date_order lam_date_shown_order(lam_date date)
{
    return !exists(date.year, date.day, date.month)   ? LAM_DAY_FIRST
           : !exists(date.year, date.month, date.day) ? LAM_MONTH_FIRST
                                                      : LAM_ORDER_OPEN;
}

lam_date lam_date_in_order(lam_date date, lam_date_order order)
{
    lam_date ordered = date;
    ordered.needs_order = false;
    if (date.needs_order && order == LAM_MONTH_FIRST) {
        ordered.month = date.day;
        ordered.day = date.month;
    }
    return ordered;
}

double lam_date_moment(lam_date date)
{
    return (double)day_number(date.year, date.month, date.day) * LAM_DAY_SECONDS + date.seconds -
           60.0 * date.zone;
}

static bool is_in_calendar(double moment)
{
    return moment >= (double)day_number(1, 1, 1) * LAM_DAY_SECONDS &&
           moment <= (double)day_number(MAX_YEAR + 1, 1, 1) * LAM_DAY_SECONDS - 1;
}

lam_date lam_date_at(double moment)
{
    if (!is_in_calendar(moment))
        return moment > 0 ? (lam_date){.year = MAX_YEAR, .month = 12, .day = 31}
                          : (lam_date){.year = 1, .month = 1, .day = 1};
    const double milliseconds = round(moment * 1000);
    const time_t midnight = (time_t)floor(milliseconds / 1000 / LAM_DAY_SECONDS) * LAM_DAY_SECONDS;
    struct tm parts = {0};
    gmtime_r(&midnight, &parts);
    return (lam_date){.seconds = (milliseconds - 1000 * (double)midnight) / 1000,
                      .year = (int16_t)(parts.tm_year + 1900),
                      .month = (uint8_t)(parts.tm_mon + 1),
                      .day = (uint8_t)parts.tm_mday};
}

double lam_date_in_week(lam_date date)
{
    return weekday_of(day_number(date.year, date.month, date.day)) + date.seconds / LAM_DAY_SECONDS;
}

double lam_date_in_year(lam_date date)
{
    const int start = day_number(date.year, 1, 1);
    return (day_number(date.year, date.month, date.day) - start + date.seconds / LAM_DAY_SECONDS) /
           (day_number(date.year + 1, 1, 1) - start);
}

lam_date_text lam_date_format(lam_date date, bool with_time)
{
    lam_date_text iso;
    char *at = iso.text, *const end = iso.text + sizeof iso.text;
    at += snprintf(at, (size_t)(end - at), "%04d-%02d-%02d", date.year, date.month, date.day);
    if (!with_time)
        return iso;
    const long long microseconds = llround(fmin(date.seconds, LAM_DAY_SECONDS - 1e-6) * 1e6);
    const int second = (int)(microseconds / 1000000), fraction = (int)(microseconds % 1000000);
    at += snprintf(at, (size_t)(end - at), " %02d:%02d:%02d", second / 3600, second / 60 % 60,
                   second % 60);
    if (fraction > 0) {
        at += snprintf(at, (size_t)(end - at), ".%06d", fraction);
        while (at[-1] == '0')
            *--at = '\0';
    }
    if (date.has_zone) {
        const int minutes = date.zone < 0 ? -date.zone : date.zone;
        (void)snprintf(at, (size_t)(end - at), "%c%02d:%02d", date.zone < 0 ? '-' : '+',
                       minutes / 60, minutes % 60);
    }
    return iso;
}

/* Reading. Each take_ function moves past what it finds, and stays if it finds nothing. */

typedef struct date_field {
    int value, digits; /* a month's name has no digits */
    char mark;         /* that stands before it, or 0 */
} date_field;

static bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static bool take_mark(const char **text, const char *marks)
{
    const bool is_there = **text != '\0' && strchr(marks, **text);
    *text += is_there;
    return is_there;
}

static void take_spaces(const char **text)
{
    static const char narrow_space[] = "\u202f"; /* which Java and browsers put before AM */
    *text += strspn(*text, " ");
    if (strncmp(*text, narrow_space, strlen(narrow_space)) == 0)
        *text += strlen(narrow_space);
}

static date_field take_digits(const char **text, int most)
{
    date_field field = {0};
    for (; field.digits < most && is_digit(**text); field.digits++)
        field.value = field.value * 10 + *(*text)++ - '0';
    return field;
}

/* The number from 1 of a name in any letter case, which may be cut down to three letters; or 0. */
static int take_name(const char **text, const char *const *names)
{
    size_t length = 0;
    while (((*text)[length] | ' ') >= 'a' && ((*text)[length] | ' ') <= 'z')
        length++;
    for (int i = 0; length > 0 && names[i]; i++) {
        size_t same = 0;
        while (same < length && ((*text)[same] | ' ') == (names[i][same] | ' '))
            same++;
        if (same == length && (length >= 3 || names[i][length] == '\0')) {
            *text += length;
            return i + 1;
        }
    }
    return 0;
}

static double take_fraction(const char **text)
{
    static const double powers[MAX_FIELD_DIGITS + 1] = {1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8};
    const date_field field = take_digits(text, MAX_FIELD_DIGITS);
    *text += strspn(*text, "0123456789");
    return field.value / powers[field.digits];
}

static bool read_zone(const char *text, lam_date *date)
{
    take_spaces(&text);
    date->has_zone = take_name(&text, (const char *const[]){"Z", "UTC", "GMT", NULL}) > 0;
    const int sign = *text == '-' ? -1 : 1;
    if (!take_mark(&text, "+-"))
        return *text == '\0';
    const date_field hours = take_digits(&text, 2);
    const bool has_colon = take_mark(&text, ":");
    const date_field minutes = take_digits(&text, 2);
    date->has_zone = true;
    date->zone = (int16_t)(sign * (hours.value * 60 + minutes.value));
    take_spaces(&text);
    take_name(&text, (const char *const[]){"UTC", NULL});
    return *text == '\0' && hours.digits == 2 && hours.value < 24 && minutes.value < 60 &&
           (minutes.digits == 2 || (minutes.digits == 0 && !has_colon));
}

/* Only after ISO's T may the colons, or the minutes, be left out. */
static bool read_time(const char *text, bool follows_t, lam_date *date)
{
    date_field hours = take_digits(&text, 2);
    const bool has_colons = *text == ':';
    if (hours.digits == 0 || (!has_colons && !(follows_t && hours.digits == 2)))
        return false;
    int unit = 3600;
    for (; unit > 1 && (has_colons ? take_mark(&text, ":") : is_digit(*text)); unit /= 60) {
        const date_field part = take_digits(&text, 2);
        if (part.digits != 2 || part.value > (unit == 60 ? 60 : 59)) /* 60 is a leap second */
            return false;
        date->seconds += part.value * unit / 60.0;
    }
    if (text[0] != '\0' && is_digit(text[1]) && take_mark(&text, ".,"))
        date->seconds += take_fraction(&text) * unit;
    take_spaces(&text);
    const int half = take_name(&text, (const char *const[]){"AM", "PM", NULL});
    if (half > 0 && hours.value > 12)
        return false;
    if (half > 0)
        hours.value = hours.value % 12 + 12 * (half - 1);
    date->seconds += hours.value * 3600;
    return date->seconds <= LAM_DAY_SECONDS && read_zone(text, date);
}

static bool take_field(const char **text, date_field *field)
{
    const char *at = *text;
    const char mark = take_mark(&at, "-/., ") ? at[-1] : '\0';
    take_spaces(&at);
    *field = take_digits(&at, MAX_FIELD_DIGITS);
    if (field->digits > 0)
        take_name(&at, (const char *const[]){"st", "nd", "rd", "th", NULL});
    else if ((field->value = take_name(&at, lam_month_names)) == 0)
        return false;
    field->mark = mark;
    *text = at;
    return true;
}

static bool set_day(lam_date *date, int year, int month, int day)
{
    if (!exists(year, month, day) && !(date->needs_order && exists(year, day, month)))
        return false;
    date->year = (int16_t)year;
    date->month = (uint8_t)month;
    date->day = (uint8_t)day;
    return true;
}

/* It fails unless the day `within` days later lies in the year. */
static bool set_day_number(lam_date *date, int day, int within, int year)
{
    *date = lam_date_at((double)day * LAM_DAY_SECONDS);
    return year >= 1 && day + within >= day_number(year, 1, 1) &&
           day + within < day_number(year + 1, 1, 1);
}

/* 2024-W05-3. Week 1 has the 4th of January, and a week belongs to the year of its Thursday. */
static bool take_week(const char **text, int year, lam_date *date)
{
    const date_field week = take_digits(text, 2);
    const bool has_day = take_mark(text, "-") || is_digit(**text);
    const int day = has_day ? take_digits(text, 1).value : 1, fourth = day_number(year, 1, 4);
    const int monday = fourth - weekday_of(fourth) + 7 * (week.value - 1);
    return week.digits == 2 && day >= 1 && day <= 7 &&
           set_day_number(date, monday + day - 1, 4 - day, year);
}

static bool take_day_from_year(const char **text, int year, lam_date *date)
{
    const char *week = *text + (**text == '-');
    date_field month, day = {.value = 1};
    if (take_mark(&week, "W")) {
        *text = week;
        return take_week(text, year, date);
    }
    if (!take_field(text, &month))
        return false;
    if (month.digits == 3)
        return month.mark == '-' && set_day_number(date, day_number(year, 1, month.value), 0, year);
    const bool is_month = **text == '\0' && month.digits != 1 && month.mark == '-';
    return (is_month || (take_field(text, &day) && day.mark == month.mark && day.digits > 0)) &&
           month.digits <= 2 && day.digits <= 2 && (month.digits == 0 || month.mark != ' ') &&
           set_day(date, year, month.value, day.value);
}

static bool take_day(const char **text, lam_date *date)
{
    date_field first, second, year;
    if (take_name(text, lam_weekday_names) > 0) {
        take_mark(text, ",");
        take_spaces(text);
    }
    if (!take_field(text, &first) || first.mark != '\0')
        return false;
    if (first.digits == MAX_FIELD_DIGITS)
        return set_day(date, first.value / 10000, first.value / 100 % 100, first.value % 100);
    if (first.digits == 4)
        return take_day_from_year(text, first.value, date);
    if (first.digits > 2 || !take_field(text, &second))
        return false;
    if (first.digits == 0 && second.digits == 4)
        return set_day(date, second.value, first.value, 1);
    if (second.digits > 2 || !take_field(text, &year) || (year.digits != 2 && year.digits != 4))
        return false;
    if (year.digits == 2)
        year.value += year.value < 69 ? 2000 : 1900; /* as POSIX has it */
    if (first.digits == 0)
        return second.digits > 0 && set_day(date, year.value, first.value, second.value);
    date->needs_order = second.digits > 0;
    const bool is_version = year.mark == '.' && first.digits + second.digits + year.digits < 6;
    return (second.digits == 0 ||
            (second.mark == year.mark && strchr("-/.", year.mark) && !is_version)) &&
           set_day(date, year.value, second.value, first.value);
}

static bool read_usual(const char *text, lam_date *date)
{
    *date = (lam_date){.year = 1970, .month = 1, .day = 1};
    if (text[strspn(text, "0123456789")] == ':')
        return read_time(text, false, date);
    if (!take_day(&text, date))
        return false;
    if (*text == '\0')
        return true;
    if (take_mark(&text, "Tt"))
        return read_time(text, true, date);
    if (!take_mark(&text, ", "))
        return false;
    take_spaces(&text);
    return read_time(text, false, date);
}

/* Excel counts a 29th of February 1900, so its day numbers are right only from March of that year.
 */
static bool read_count(const char *text, bool is_excel, lam_date *date)
{
    char *end = NULL;
    const double count = lam_number_parse(text, &end);
    const double moment = is_excel ? (count + day_number(1899, 12, 30)) * LAM_DAY_SECONDS : count;
    *date = lam_date_at(moment);
    return end > text && *end == '\0' && is_in_calendar(moment);
}

static const char *read_parts(const char *text, const char *format, struct tm *parts)
{
    const locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    *parts = (struct tm){.tm_year = 70, .tm_mday = 1};
    text = strptime_l(text, format, parts, plain);
    freelocale(plain);
    return text;
}

/* strptime() lacks %f, the fraction of a second. So that is cut out of the text and the format. */
static const char *read_with_fraction(const char *text, const char *format, struct tm *parts,
                                      double *fraction)
{
    char short_text[MAX_SPELLING_SIZE], short_format[MAX_SPELLING_SIZE];
    const char *cut = strstr(format, "%f");
    if (strlen(text) >= sizeof short_text || strlen(format) >= sizeof short_format)
        return NULL;
    char *format_end = mempcpy(short_format, format, (size_t)(cut - format));
    *format_end = '\0';
    const char *digits = read_parts(text, short_format, parts), *rest = digits;
    if (!digits)
        return NULL;
    *fraction = take_fraction(&rest);
    stpcpy(mempcpy(short_text, text, (size_t)(digits - text)), rest);
    stpcpy(format_end, cut + strlen("%f"));
    const char *end = read_parts(short_text, short_format, parts);
    return end && *end == '\0' ? "" : NULL;
}

static bool read_by_format(const char *text, const char *format, lam_date *date)
{
    if (strcmp(format, "excel") == 0 || strcmp(format, "unix") == 0 || strcmp(format, "%s") == 0)
        return read_count(text, format[0] == 'e', date);
    struct tm parts;
    double fraction = 0;
    const char *rest = strstr(format, "%f") ? read_with_fraction(text, format, &parts, &fraction)
                                            : read_parts(text, format, &parts);
    if (!rest || *rest != '\0' || parts.tm_year >= MAX_YEAR ||
        labs(parts.tm_gmtoff) >= LAM_DAY_SECONDS)
        return false;
    *date =
        (lam_date){.seconds = (parts.tm_hour * 60 + parts.tm_min) * 60 + parts.tm_sec + fraction,
                   .zone = (int16_t)(parts.tm_gmtoff / 60),
                   .has_zone = parts.tm_gmtoff != 0 || strstr(format, "%z") != NULL};
    return date->seconds <= LAM_DAY_SECONDS &&
           set_day(date, parts.tm_year + 1900, parts.tm_mon + 1, parts.tm_mday);
}

bool lam_date_read(const char *text, const char *format, lam_date *date)
{
    return (format && read_by_format(text, format, date)) ||
           (read_usual(text, date) && !(format && date->needs_order));
}
