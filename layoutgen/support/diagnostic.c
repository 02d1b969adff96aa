#include "support/diagnostic.h"

#include <inttypes.h>

enum { SHOWN_BYTES = 120, SHOWN_BEFORE_CARET = 80 };

static bool continues_character(char byte)
{
    return ((unsigned char)byte & 0xc0) == 0x80;
}

static void add_excerpt(lg_text *out, lg_place place)
{
    const char *line = place.line_text;
    size_t length = place.line_length;
    while (length && (line[length - 1] == '\n' || line[length - 1] == '\r'))
        length--;
    size_t caret = place.column ? (size_t)place.column - 1 : 0;
    caret = caret < length ? caret : length;
    size_t first = 0;
    if (length > SHOWN_BYTES && caret > SHOWN_BEFORE_CARET)
        first = caret - SHOWN_BEFORE_CARET;
    while (first < caret && continues_character(line[first]))
        first++;
    size_t end = length - first > SHOWN_BYTES ? first + SHOWN_BYTES : length;
    while (end > caret && end < length && continues_character(line[end]))
        end--;

    lg_text_add(out, "\n    %s", first ? "..." : "");
    const size_t start = out->length;
    lg_text_append(out, line + first, end - first);
    lg_text_blank_controls(out, start, false);
    lg_text_add(out, "%s", end < length ? "..." : "");
    if (!place.column)
        return;
    int indent = first ? 3 : 0;
    for (size_t i = first; i < caret; i++)
        indent += !continues_character(line[i]);
    lg_text_add(out, "\n    %*s^", indent, "");
}

void lg_vdiagnose(lg_text *out, lg_place place, const char *severity, const char *format,
                  va_list arguments)
{
    const size_t start = out->length;
    if (place.file) {
        lg_text_add(out, "%s:", place.file);
        if (place.line)
            lg_text_add(out, "%" PRIu64 ":", place.line);
        if (place.line && place.column)
            lg_text_add(out, "%" PRIu64 ":", place.column);
        lg_text_add(out, " ");
    }
    lg_text_add(out, "%s: ", severity);
    lg_text_vadd(out, format, arguments);
    lg_text_blank_controls(out, start, true);
    if (place.line_text && place.line_length)
        add_excerpt(out, place);
}

void lg_diagnose(lg_text *out, lg_place place, const char *severity, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    lg_vdiagnose(out, place, severity, format, arguments);
    va_end(arguments);
}
