#include "data/io/encoding.h"

#include <string.h>
#include <unistr.h>

#include "base/memory.h"

bool lam_converter_open(const char *encoding, iconv_t *converter)
{
    *converter = iconv_open("UTF-8", encoding);
    return (intptr_t)*converter != -1;
}

bool lam_is_encoding(const char *name)
{
    iconv_t converter;
    return lam_converter_open(name, &converter) && iconv_close(converter) == 0;
}

bool lam_is_utf8(const char *text, size_t length)
{
    unsigned char all_bits = 0;
#pragma omp simd reduction(| : all_bits)
    for (size_t i = 0; i < length; i++)
        all_bits |= (unsigned char)text[i];
    return all_bits < 0x80 || !u8_check((const uint8_t *)text, length);
}

char *lam_text_to_utf8(const char *text, const char *encoding, lam_error *err)
{
    size_t length = strlen(text);
    size_t room = length * LAM_MAX_UTF8_GROWTH;
    char *result = lam_alloc(room + 1, 1, err);
    iconv_t converter;
    if (result && encoding && lam_converter_open(encoding, &converter)) {
        char *from = (char *)text;
        char *to = result;
        size_t left = length;
        iconv(converter, &from, &left, &to, &room);
        iconv_close(converter);
        if (left == 0)
            return result;
    }
    bool is_valid = lam_is_utf8(text, length);
    for (size_t i = 0; result && i <= length; i++)
        result[i] = (char)(is_valid || (unsigned char)text[i] < 0x80 ? text[i] : '?');
    return result;
}
