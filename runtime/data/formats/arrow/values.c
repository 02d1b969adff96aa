#include "data/formats/arrow/values.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <time.h>

#include "base/memory.h"
#include "base/number.h"

enum { VALIDITY, VALUES, CHARACTERS }; /* an array's buffers */
enum { MAX_DECIMAL_WORDS = 8, MAX_DECIMAL_SCALE = 76, SECONDS_PER_DAY = 86400 };

typedef struct string_view {
    int32_t length;
    union {
        char characters[12]; /* where they fit */
        struct {
            int32_t prefix, buffer, offset;
        };
    };
} string_view;

/* Types. */

/* "d:PRECISION,SCALE" or "d:PRECISION,SCALE,BITS" */
static bool read_decimal(const char *format, lam_arrow_type *type)
{
    char *rest = strchr(format, ',');
    if (!rest)
        return false;
    const long scale = strtol(rest + 1, &rest, 10);
    const long bits = *rest == ',' ? strtol(rest + 1, NULL, 10) : 128;
    *type = (lam_arrow_type){LAM_ARROW_DECIMAL, .scale = (int)scale, .words = (int)(bits / 32)};
    return scale >= -MAX_DECIMAL_SCALE && scale <= MAX_DECIMAL_SCALE && bits > 0 &&
           bits % 32 == 0 && bits / 32 <= MAX_DECIMAL_WORDS;
}

/* "t", a letter for the kind, one for the unit, and for a timestamp ":" and its zone. */
static bool read_temporal(const char *format, lam_arrow_type *type)
{
    static const char units[] = "smun";
    static const int64_t ticks[] = {1, 1000, 1000000, 1000000000};
    const char *unit = format[1] && format[2] ? strchr(units, format[2]) : NULL;
    if (!unit)
        return false;
    *type = (lam_arrow_type){.element = LAM_ELEMENT_INT64, .ticks = ticks[unit - units]};
    switch (format[1]) {
    case 'D':
        type->kind = LAM_ARROW_DURATION;
        return true;
    case 't':
        type->kind = LAM_ARROW_TIME;
        type->element = type->ticks <= 1000 ? LAM_ELEMENT_INT32 : LAM_ELEMENT_INT64;
        return true;
    case 's':
        type->kind = LAM_ARROW_TIMESTAMP;
        type->is_utc = format[3] && format[4];
        return true;
    default:
        return false;
    }
}

static bool read_format(const char *format, lam_arrow_type *type)
{
    static const struct {
        const char *format;
        lam_arrow_type type;
    } plain[] = {
        {"n", {.kind = LAM_ARROW_NULL}},
        {"b", {.kind = LAM_ARROW_BOOL}},
        {"c", {LAM_ARROW_NUMBER, .element = LAM_ELEMENT_INT8}},
        {"C", {LAM_ARROW_NUMBER, .element = LAM_ELEMENT_UINT8}},
        {"s", {LAM_ARROW_NUMBER, .element = LAM_ELEMENT_INT16}},
        {"S", {LAM_ARROW_NUMBER, .element = LAM_ELEMENT_UINT16}},
        {"i", {LAM_ARROW_NUMBER, .element = LAM_ELEMENT_INT32}},
        {"I", {LAM_ARROW_NUMBER, .element = LAM_ELEMENT_UINT32}},
        {"l", {LAM_ARROW_NUMBER, .element = LAM_ELEMENT_INT64}},
        {"L", {LAM_ARROW_NUMBER, .element = LAM_ELEMENT_UINT64}},
        {"e", {LAM_ARROW_NUMBER, .element = LAM_ELEMENT_FLOAT16}},
        {"f", {LAM_ARROW_NUMBER, .element = LAM_ELEMENT_FLOAT32}},
        {"g", {LAM_ARROW_NUMBER, .element = LAM_ELEMENT_FLOAT64}},
        {"u", {LAM_ARROW_STRING, .element = LAM_ELEMENT_INT32}},
        {"U", {LAM_ARROW_STRING, .element = LAM_ELEMENT_INT64}},
        {"vu", {.kind = LAM_ARROW_STRING_VIEW}},
        {"tdD", {LAM_ARROW_DATE, LAM_ELEMENT_INT32, .ticks = 1}},
        {"tdm", {LAM_ARROW_DATE, LAM_ELEMENT_INT64, .ticks = 1000LL * SECONDS_PER_DAY}},
    };
    for (size_t i = 0; i < LAM_COUNT(plain); i++) {
        if (strcmp(format, plain[i].format) == 0) {
            *type = plain[i].type;
            return true;
        }
    }
    return format[0] == 'd' ? read_decimal(format, type)
                            : format[0] == 't' && read_temporal(format, type);
}

bool lam_arrow_type_read(const struct ArrowSchema *schema, lam_arrow_type *type)
{
    if (!schema->dictionary)
        return read_format(schema->format, type);
    lam_arrow_type code;
    if (!read_format(schema->format, &code) || code.kind != LAM_ARROW_NUMBER ||
        lam_element_kind(code.element) == 'f' || schema->dictionary->dictionary ||
        !read_format(schema->dictionary->format, type))
        return false;
    type->has_dictionary = true;
    type->code = code.element;
    return true;
}

/* Arrays. */

static bool bit_at(const struct ArrowArray *array, int buffer, int64_t index)
{
    const uint64_t bit = (uint64_t)(array->offset + index);
    return ((const uint8_t *)array->buffers[buffer])[bit / 8] >> bit % 8 & 1;
}

static const uint8_t *value_at(const struct ArrowArray *array, size_t size, int64_t index)
{
    return (const uint8_t *)array->buffers[VALUES] + (size_t)(array->offset + index) * size;
}

bool lam_arrow_is_null(const struct ArrowArray *array, int64_t index)
{
    return lam_arrow_has_nulls(array) && !bit_at(array, VALIDITY, index);
}

int64_t lam_arrow_integer(const struct ArrowArray *array, lam_element element, int64_t index)
{
    const size_t size = lam_element_size(element);
    const uint64_t bits = lam_unsigned_read(value_at(array, size, index), size, false);
    const uint64_t sign = lam_element_kind(element) == 'i' ? 1ULL << (8 * size - 1) : 0;
    return (int64_t)((bits ^ sign) - sign);
}

static bool has_buffers(const struct ArrowArray *array, int64_t buffers, int64_t length)
{
    return array && array->offset >= 0 && array->length >= length && array->n_buffers >= buffers &&
           (buffers == 0 || length == 0 || array->buffers[VALUES]);
}

bool lam_arrow_is_valid(const lam_arrow_type *type, const struct ArrowArray *array, int64_t first,
                        int64_t end)
{
    const int buffers = type->kind == LAM_ARROW_NULL     ? 0
                        : type->kind == LAM_ARROW_STRING ? CHARACTERS + 1
                                                         : VALUES + 1;
    if (!type->has_dictionary)
        return has_buffers(array, buffers, end);
    if (!has_buffers(array, VALUES + 1, end) || !array->dictionary ||
        !has_buffers(array->dictionary, buffers, LAM_MAX(array->dictionary->length, 0)))
        return false;
    for (int64_t i = first; i < end; i++) {
        const int64_t code = lam_arrow_integer(array, type->code, i);
        if ((code < 0 || code >= array->dictionary->length) && !lam_arrow_is_null(array, i))
            return false;
    }
    return true;
}

/* Follows a code into its dictionary. False for a null. */
static bool find_value(const lam_arrow_type *type, const struct ArrowArray **array, int64_t *index)
{
    if (type->kind == LAM_ARROW_NULL || lam_arrow_is_null(*array, *index))
        return false;
    if (!type->has_dictionary)
        return true;
    *index = lam_arrow_integer(*array, type->code, *index);
    *array = (*array)->dictionary;
    return !lam_arrow_is_null(*array, *index);
}

/* Numbers. */

typedef struct decimal {
    bool is_negative;
    uint32_t words[MAX_DECIMAL_WORDS]; /* of the magnitude, the lowest first */
} decimal;

static decimal decimal_at(const lam_arrow_type *type, const struct ArrowArray *array, int64_t index)
{
    decimal number = {0};
    const size_t size = (size_t)type->words * sizeof *number.words;
    memcpy(number.words, value_at(array, size, index), size);
    number.is_negative = number.words[type->words - 1] >> 31;
    for (int i = 0, carry = 1; number.is_negative && i < type->words; i++) {
        number.words[i] = ~number.words[i] + (uint32_t)carry;
        carry = carry && number.words[i] == 0;
    }
    return number;
}

static float number_at(const lam_arrow_type *type, const struct ArrowArray *array, int64_t index)
{
    if (lam_arrow_is_text(type) || !find_value(type, &array, &index))
        return NAN;
    if (type->kind == LAM_ARROW_BOOL)
        return bit_at(array, VALUES, index);
    if (type->kind == LAM_ARROW_DURATION)
        return (float)((double)lam_arrow_integer(array, type->element, index) /
                       (double)type->ticks);
    if (type->kind == LAM_ARROW_DECIMAL) {
        const decimal number = decimal_at(type, array, index);
        double magnitude = 0;
        for (int i = type->words; i-- > 0;)
            magnitude = magnitude * 0x1p32 + number.words[i];
        return (float)((number.is_negative ? -magnitude : magnitude) / pow(10, type->scale));
    }
    float value = 0;
    lam_elements_to_floats(type->element, false,
                           (void *)value_at(array, lam_element_size(type->element), index), 1,
                           &value);
    return value;
}

void lam_arrow_numbers(const lam_arrow_type *type, const struct ArrowArray *array, int64_t first,
                       size_t count, float *values)
{
    if (type->kind != LAM_ARROW_NUMBER || type->has_dictionary) {
        for (size_t i = 0; i < count; i++)
            values[i] = number_at(type, array, first + (int64_t)i);
        return;
    }
    lam_elements_to_floats(type->element, false,
                           (void *)value_at(array, lam_element_size(type->element), first), count,
                           values);
    for (size_t i = 0; lam_arrow_has_nulls(array) && i < count; i++)
        values[i] = bit_at(array, VALIDITY, first + (int64_t)i) ? values[i] : NAN;
}

/* Text. */

static void spell_decimal(const lam_arrow_type *type, decimal number, lg_text *text)
{
    char digits[MAX_DECIMAL_WORDS * 10 + 1];
    int count = 0;
    for (bool has_more = true; has_more || count <= type->scale;) {
        uint64_t rest = 0;
        has_more = false;
        for (int i = type->words; i-- > 0; rest %= 10) {
            rest = rest << 32 | number.words[i];
            number.words[i] = (uint32_t)(rest / 10);
            has_more |= number.words[i] > 0;
        }
        digits[count++] = (char)('0' + rest);
    }
    lg_text_add(text, "%s", number.is_negative ? "-" : "");
    while (count-- > 0)
        lg_text_add(text, "%c%s", digits[count], count == type->scale && count > 0 ? "." : "");
    if (type->scale < 0)
        lg_text_add(text, "%0*d", -type->scale, 0);
}

static int64_t divide_down(int64_t value, int64_t divisor, int64_t *rest)
{
    const bool borrows = value % divisor < 0;
    *rest = value % divisor + (borrows ? divisor : 0);
    return value / divisor - borrows;
}

static void spell_moment(const lam_arrow_type *type, int64_t ticks, lg_text *text)
{
    int64_t fraction = 0;
    const int64_t whole = divide_down(ticks, type->ticks, &fraction);
    const time_t seconds = type->kind == LAM_ARROW_DATE ? whole * SECONDS_PER_DAY : whole;
    struct tm time;
    if (!gmtime_r(&seconds, &time))
        return;
    if (type->kind != LAM_ARROW_TIME)
        lg_text_add(text, "%04ld-%02d-%02d", time.tm_year + 1900L, time.tm_mon + 1, time.tm_mday);
    if (type->kind == LAM_ARROW_DATE)
        return;
    lg_text_add(text, "%s%02d:%02d:%02d", type->kind == LAM_ARROW_TIME ? "" : "T", time.tm_hour,
                time.tm_min, time.tm_sec);
    if (fraction > 0)
        lg_text_add(text, ".%0*" PRId64, (int)lround(log10((double)type->ticks)), fraction);
    lg_text_add(text, "%s", type->is_utc ? "Z" : "");
}

static void spell_number(const lam_arrow_type *type, const struct ArrowArray *array, int64_t index,
                         lg_text *text)
{
    const char kind = lam_element_kind(type->element);
    if (kind != 'f') {
        const int64_t value = lam_arrow_integer(array, type->element, index);
        if (type->kind == LAM_ARROW_DURATION)
            lg_text_add(text, "%s", lam_double_format((double)value / (double)type->ticks).text);
        else if (kind == 'u')
            lg_text_add(text, "%" PRIu64, (uint64_t)value);
        else
            lg_text_add(text, "%" PRId64, value);
        return;
    }
    const uint8_t *bytes = value_at(array, lam_element_size(type->element), index);
    lg_text_add(text, "%s", lam_element_spell(type->element, bytes).text);
}

static void find_string(const lam_arrow_type *type, const struct ArrowArray *array, int64_t index,
                        lam_arrow_text *text)
{
    if (type->kind == LAM_ARROW_STRING) {
        const int64_t start = lam_arrow_integer(array, type->element, index);
        const int64_t end = lam_arrow_integer(array, type->element, index + 1);
        text->length = start >= 0 && end > start ? (size_t)(end - start) : 0;
        text->start = text->length > 0 ? (const char *)array->buffers[CHARACTERS] + start : "";
        return;
    }
    const uint8_t *stored = value_at(array, sizeof(string_view), index);
    string_view view;
    memcpy(&view, stored, sizeof view);
    text->length = (size_t)LAM_MAX(view.length, 0);
    if (text->length <= sizeof view.characters)
        text->start = (const char *)stored + offsetof(string_view, characters);
    else if (view.buffer >= 0 && view.buffer < array->n_buffers - CHARACTERS - 1)
        text->start = (const char *)array->buffers[CHARACTERS + view.buffer] + view.offset;
}

void lam_arrow_spell(const lam_arrow_type *type, const struct ArrowArray *array, int64_t index,
                     lam_arrow_text *text)
{
    text->start = NULL;
    if (!find_value(type, &array, &index))
        return;
    if (type->kind == LAM_ARROW_STRING || type->kind == LAM_ARROW_STRING_VIEW) {
        find_string(type, array, index, text);
        return;
    }
    lg_text spelling = lg_text_over(text->spelling, sizeof text->spelling);
    if (type->kind == LAM_ARROW_BOOL)
        lg_text_add(&spelling, "%s", bit_at(array, VALUES, index) ? "true" : "false");
    else if (type->kind == LAM_ARROW_DECIMAL)
        spell_decimal(type, decimal_at(type, array, index), &spelling);
    else if (lam_arrow_is_text(type))
        spell_moment(type, lam_arrow_integer(array, type->element, index), &spelling);
    else
        spell_number(type, array, index, &spelling);
    text->length = strlen(text->spelling);
    text->start = text->length > 0 ? text->spelling : NULL;
}
