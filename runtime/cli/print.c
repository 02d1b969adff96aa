#include "cli/print.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistr.h>
#include <uniwidth.h>

#include "cli/console.h"

enum { MAX_COLUMNS = 8 };

/* For jansson, once only the printing is left. After a failed allocation it would overrun its
 * parser's buffer, or leave out part of the output. */
static void *allocate_or_exit(size_t size)
{
    lam_error err;
    void *memory = malloc(size);
    if (!memory && !cli_out_of_memory(&err))
        _Exit(cli_fail(&err));
    return memory;
}

json_t *cli_read_report(char *text, lam_error *err)
{
    json_set_alloc_funcs(allocate_or_exit, free);
    json_t *report = text ? json_loads(text, 0, NULL) : NULL;
    if (text && !report)
        cli_out_of_memory(err);
    lam_free(text);
    return report;
}

bool cli_show(const cli_arguments *arguments, json_t *report, cli_printer *print)
{
    if (!report)
        return false;
    json_set_alloc_funcs(allocate_or_exit, free);
    if (arguments->values[CLI_JSON]) {
        json_dumpf(report, stdout, JSON_INDENT(2) | JSON_REAL_PRECISION(9));
        putchar('\n');
    } else if (print) {
        print(report);
    }
    json_decref(report);
    return true;
}

static void add_number(lg_text *out, double value)
{
    lg_text_add(out, fabs(value) >= 1e4 && fabs(value) < 1e10 ? "%.0f" : "%.5g", value);
}

static void add_value(lg_text *out, const json_t *value)
{
    if (json_is_string(value))
        lg_text_add(out, "%s", json_string_value(value));
    else if (json_is_integer(value))
        lg_text_add(out, "%" JSON_INTEGER_FORMAT, json_integer_value(value));
    else if (json_is_real(value))
        add_number(out, json_real_value(value));
    else if (json_is_boolean(value))
        lg_text_add(out, json_is_true(value) ? "yes" : "no");
    else if (json_array_size(value) == 0)
        lg_text_add(out, "-");
    for (size_t i = 0; i < json_array_size(value) && !out->failed; i++) {
        const json_t *item = json_array_get(value, i);
        if (i > 0)
            lg_text_add(out, json_is_integer(item) ? " x " : ", ");
        add_value(out, item);
    }
}

cli_cell cli_format(const json_t *value)
{
    static const char more[] = "...";
    cli_cell cell;
    lg_text out = lg_text_over(cell.text, sizeof cell.text);
    add_value(&out, value);
    lg_text_blank_controls(&out, 0, false);
    if (out.failed) {
        const uint8_t *text = (const uint8_t *)cell.text;
        const size_t room = sizeof cell.text - sizeof more;
        const uint8_t *cut_character = u8_check(text, room);
        memcpy(cell.text + (cut_character ? (size_t)(cut_character - text) : room), more,
               sizeof more);
    }
    return cell;
}

/* In a terminal's columns. */
static int width_of(const char *text)
{
    return u8_strwidth((const uint8_t *)text, "UTF-8");
}

void cli_print_pairs(json_t *object)
{
    int widest = 0;
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at))
        if (width_of(json_object_iter_key(at)) > widest)
            widest = width_of(json_object_iter_key(at));
    for (void *at = json_object_iter(object); at; at = json_object_iter_next(object, at)) {
        const json_t *value = json_object_iter_value(at);
        if (!json_is_object(value) && !json_is_object(json_array_get(value, 0)))
            printf("%-*s  %s\n", widest, json_object_iter_key(at), cli_format(value).text);
    }
}

static void print_cell(const char *text, int width, bool is_number, bool is_last)
{
    const int padding = width - width_of(text);
    printf("%*s%s", is_number ? padding : 0, "", text);
    if (is_last)
        putchar('\n');
    else
        printf("%*s", is_number ? 2 : padding + 2, "");
}

void cli_print_table(const json_t *rows, const cli_column *columns)
{
    int widths[MAX_COLUMNS] = {0};
    bool is_number[MAX_COLUMNS] = {0};
    size_t count = 0;
    for (; count < MAX_COLUMNS && columns[count].key; count++) {
        widths[count] = width_of(columns[count].heading);
        for (size_t row = 0; row < json_array_size(rows); row++) {
            const json_t *value = json_object_get(json_array_get(rows, row), columns[count].key);
            const int width = width_of(cli_format(value).text);
            widths[count] = width > widths[count] ? width : widths[count];
            is_number[count] |= json_is_number(value);
        }
    }
    for (size_t i = 0; i < count; i++)
        print_cell(columns[i].heading, widths[i], is_number[i], i + 1 == count);
    for (size_t row = 0; row < json_array_size(rows); row++)
        for (size_t i = 0; i < count; i++)
            print_cell(cli_format(json_object_get(json_array_get(rows, row), columns[i].key)).text,
                       widths[i], is_number[i], i + 1 == count);
}
