#include "support/text.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum { FIRST_CAPACITY = 256, READ_BYTES = 16 * 1024 };

lg_text lg_text_over(char *buffer, size_t size)
{
    buffer[0] = '\0';
    return (lg_text){.data = buffer, .capacity = size, .is_fixed = true};
}

/* Makes room for `wanted` more bytes and a NUL. Returns how many of them fit. */
static size_t reserve(lg_text *text, size_t wanted)
{
    if (text->capacity - text->length > wanted)
        return wanted;
    if (!text->is_fixed && !text->failed) {
        const size_t capacity = text->length + wanted + text->capacity + FIRST_CAPACITY;
        char *data = realloc(text->data, capacity);
        if (data) {
            text->data = data;
            text->capacity = capacity;
            return wanted;
        }
    }
    text->failed = true;
    return text->data ? text->capacity - text->length - 1 : 0;
}

void lg_text_append(lg_text *text, const char *bytes, size_t length)
{
    const size_t fitting = reserve(text, length);
    if (!text->data)
        return;
    if (fitting)
        memcpy(text->data + text->length, bytes, fitting);
    text->length += fitting;
    text->data[text->length] = '\0';
}

void lg_text_vadd(lg_text *text, const char *format, va_list arguments)
{
    va_list again;
    va_copy(again, arguments);
    const size_t room = text->capacity - text->length;
    const int wanted = vsnprintf(room ? text->data + text->length : NULL, room, format, arguments);
    if (wanted < 0) {
        text->failed = true;
    } else {
        const size_t fitting = reserve(text, (size_t)wanted);
        if (text->data && (size_t)wanted >= room)
            (void)vsnprintf(text->data + text->length, fitting + 1, format, again);
        text->length += fitting;
    }
    va_end(again);
}

void lg_text_add(lg_text *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    lg_text_vadd(text, format, arguments);
    va_end(arguments);
}

/* The bytes that the next character takes, if it is a control character, a separator of lines, a
 * byte order mark or no character at all; else 0. YAML refuses or folds these. */
static size_t control_at(const char *text, unsigned *code)
{
    const unsigned char *bytes = (const unsigned char *)text;
    *code = bytes[0];
    if (bytes[0] < ' ' || bytes[0] == 0x7f)
        return 1;
    if (bytes[0] == 0xc2 && bytes[1] >= 0x80 && bytes[1] <= 0x9f) {
        *code = bytes[1];
        return 2;
    }
    if ((bytes[0] & 0xf0) != 0xe0 || (bytes[1] & 0xc0) != 0x80 || (bytes[2] & 0xc0) != 0x80)
        return 0;
    *code = (bytes[0] & 0x0fU) << 12 | (bytes[1] & 0x3fU) << 6 | (bytes[2] & 0x3fU);
    return *code == 0x2028 || *code == 0x2029 || *code == 0xfeff || *code >= 0xfffe ? 3 : 0;
}

void lg_text_quote(lg_text *text, const char *string)
{
    lg_text_append(text, "\"", 1);
    for (const char *at = string; *at;) {
        unsigned code = 0;
        const size_t control = control_at(at, &code);
        if (*at == '"' || *at == '\\')
            lg_text_add(text, "\\%c", *at);
        else if (*at == '\n')
            lg_text_append(text, "\\n", 2);
        else if (control)
            lg_text_add(text, "\\u%04x", code);
        else
            lg_text_append(text, at, 1);
        at += control ? control : 1;
    }
    lg_text_append(text, "\"", 1);
}

void lg_text_blank_controls(lg_text *text, size_t from, bool keeps_newlines)
{
    for (size_t i = from; i < text->length; i++) {
        unsigned code = 0;
        const size_t control = control_at(text->data + i, &code);
        if (!(keeps_newlines && code == '\n'))
            memset(text->data + i, ' ', control);
    }
}

bool lg_text_load(lg_text *text, const char *path, size_t limit)
{
    FILE *file = fopen(path, "rb");
    if (!file)
        return false;
    char bytes[READ_BYTES];
    size_t count = 0;
    do {
        count = fread(bytes, 1, sizeof bytes, file);
        lg_text_append(text, bytes, count);
    } while (count == sizeof bytes && text->length <= limit && !text->failed);
    const bool ok = !text->failed && !ferror(file);
    const int reason = text->failed ? ENOMEM : errno;
    (void)fclose(file);
    errno = reason;
    return ok;
}

void lg_text_cut(lg_text *text, size_t length)
{
    if (length < text->length) {
        text->length = length;
        text->data[length] = '\0';
    }
}

char *lg_text_take(lg_text *text)
{
    lg_text_append(text, "", 0);
    char *string = NULL;
    if (!text->failed) {
        string = text->data;
        text->data = NULL;
    }
    lg_text_release(text);
    return string;
}

void lg_text_release(lg_text *text)
{
    if (!text->is_fixed)
        free(text->data);
    *text = (lg_text){0};
}
