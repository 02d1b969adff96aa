#include "data/io/lines.h"

#include <string.h>

#include "base/memory.h"

enum { CHUNK_SIZE = 1 << 16, CTRL_Z = 0x1a };

bool lam_lines_open(lam_lines *lines, lam_input *input, const char *encoding, lam_error *err)
{
    *lines = (lam_lines){.input = input};
    if (encoding && !lam_converter_open(encoding, &lines->converter))
        return lam_fail_in(err, LAM_E_INPUT, input->path,
                           "the encoding '%s' is unknown here; `iconv -l` lists the known ones",
                           encoding);
    lines->encoding = encoding;
    if (!lam_reserve(&lines->buffer, &lines->capacity, 1, 1, err))
        return false;
    return lam_lines_seek(lines, 1, err);
}

void lam_lines_close(lam_lines *lines)
{
    if (lines->encoding)
        iconv_close(lines->converter);
    free(lines->buffer);
    *lines = (lam_lines){0};
}

static bool fail_encoding(const lam_lines *lines, uint64_t line, lam_error *err)
{
    lam_place place = {.file = lines->input->path, .line = line};
    return lam_fail_at(err, LAM_E_INPUT, place,
                       "this is not %s text; save the file as UTF-8, or name its encoding in "
                       "data.encoding, such as windows-1252 or UTF-16",
                       lines->encoding ? lines->encoding : "UTF-8");
}

/* A character that the chunk cuts in two is read again with the next. */
static bool convert_chunk(lam_lines *lines, size_t size, lam_error *err)
{
    char *to = lines->buffer + lines->end;
    size_t room = (size_t)CHUNK_SIZE * LAM_MAX_UTF8_GROWTH;
    char *from = to + room;
    size_t left = size;
    iconv(lines->converter, &from, &left, &to, &room);
    lines->end = (size_t)(to - lines->buffer);
    lines->input->position -= left;
    return left < size || size == 0 || fail_encoding(lines, lines->number + 1, err);
}

static bool refill(lam_lines *lines, lam_error *err)
{
    lines->end -= lines->start;
    memmove(lines->buffer, lines->buffer + lines->start, lines->start > 0 ? lines->end : 0);
    lines->start = 0;
    if (lines->end > LAM_MAX_LINE_SIZE) {
        lam_place place = {.file = lines->input->path, .line = lines->number + 1};
        return lam_fail_at(err, LAM_E_LIMIT, place,
                           "the line is longer than the limit of %d MiB; save such data as .npy",
                           LAM_MAX_LINE_SIZE >> 20);
    }
    size_t landing = lines->end + (lines->encoding ? CHUNK_SIZE * LAM_MAX_UTF8_GROWTH : 0);
    size_t got = 0;
    if (!lam_reserve(&lines->buffer, &lines->capacity, landing + CHUNK_SIZE + 1, 1, err) ||
        !lam_input_read_some(lines->input, lines->buffer + landing, CHUNK_SIZE, &got, err))
        return false;
    lines->is_drained = got == 0;
    if (!lines->encoding)
        lines->end += got;
    else if (!convert_chunk(lines, got, err))
        return false;
    lines->buffer[lines->end] = '\0';
    return true;
}

bool lam_lines_fill(lam_lines *lines, size_t size, lam_error *err)
{
    while (lines->end - lines->start < size && !lines->is_drained)
        if (!refill(lines, err))
            return false;
    return true;
}

static bool cut_line(lam_lines *lines, lam_error *err)
{
    size_t length = 0;
    for (;;) {
        length += strcspn(lines->buffer + lines->start + length, "\r\n");
        size_t stop = lines->start + length;
        bool may_go_on =
            stop == lines->end || (stop + 1 == lines->end && lines->buffer[stop] == '\r');
        if (!may_go_on || lines->is_drained)
            break;
        if (!refill(lines, err))
            return false;
    }
    char *text = lines->buffer + lines->start;
    lines->text = NULL;
    lines->length = 0;
    if (lines->start == lines->end)
        return true;
    bool is_last = lines->start + length == lines->end;
    if (!is_last && text[length] == '\0')
        return fail_encoding(lines, lines->number + 1, err);

    lines->start += length + !is_last + (text[length] == '\r' && text[length + 1] == '\n');
    while (length > 0 && text[length - 1] == CTRL_Z)
        length--;
    text[length] = '\0';
    size_t mark_size = strlen(LAM_BYTE_ORDER_MARK);
    size_t skipped = strncmp(text, LAM_BYTE_ORDER_MARK, mark_size) == 0 ? mark_size : 0;
    while (text[skipped] == CTRL_Z)
        skipped++;
    if (lines->hidden_starts &&
        strchr(lines->hidden_starts, text[skipped + (text[skipped] == '"')]))
        skipped = length;
    lines->text = text + skipped;
    lines->length = length - skipped;
    lines->number++;
    return true;
}

static bool check_encoding(const lam_lines *lines, lam_error *err)
{
    return lam_is_utf8(lines->text, lines->length) || fail_encoding(lines, lines->number, err);
}

bool lam_lines_next(lam_lines *lines, lam_error *err)
{
    return cut_line(lines, err) && check_encoding(lines, err);
}

bool lam_lines_next_filled(lam_lines *lines, char comment, lam_error *err)
{
    return lam_lines_next_unchecked(lines, comment, err) && check_encoding(lines, err);
}

bool lam_lines_next_unchecked(lam_lines *lines, char comment, lam_error *err)
{
    for (;;) {
        if (!cut_line(lines, err))
            return false;
        if (!lines->text)
            return true;
        char first = lines->text[strspn(lines->text, " \t")];
        if (first != '\0' && first != comment)
            return true;
    }
}

bool lam_lines_seek(lam_lines *lines, uint64_t number, lam_error *err)
{
    if (lines->encoding) {
        /* A converter that is only reset may remember that it has seen a byte order mark. */
        iconv_t fresh;
        if (!lam_converter_open(lines->encoding, &fresh))
            return lam_fail_memory(err);
        iconv_close(lines->converter);
        lines->converter = fresh;
    }
    lines->input->position = 0;
    lines->number = lines->start = lines->end = 0;
    lines->buffer[0] = '\0';
    lines->is_drained = false;
    while (lines->number + 1 < number) {
        if (!cut_line(lines, err))
            return false;
        if (!lines->text)
            break;
    }
    return true;
}

lam_place lam_lines_place(const lam_lines *lines, const char *at)
{
    return (lam_place){.file = lines->input->path,
                       .line = lines->number,
                       .column = at ? (uint64_t)(at - lines->text) + 1 : 1,
                       .line_text = lines->text,
                       .line_length = lines->length};
}
