#include "data/formats/fcs/keywords.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_TEXT_SIZE = 16 << 20 };

/* Cuts the word at `*at` out in place. A doubled delimiter stands for itself, unless it is a
 * writer's way with an empty value: that is so after a standard key, and before one. */
static char *take_word(char **at, const char *end, char delimiter, bool is_key)
{
    char *word = *at;
    char *from = *at;
    char *to = *at;
    for (; from < end; from++) {
        if (*from == delimiter) {
            bool is_doubled = from + 1 < end && from[1] == delimiter;
            if (!is_doubled || from == word || (is_key && (*word == '$' || from[2] == '$')))
                break;
            from++;
        }
        *to++ = (char)(is_key && *from >= 'a' && *from <= 'z' ? *from - 'a' + 'A' : *from);
    }
    *at = from < end ? from + 1 : from;
    while (to > word && to[-1] == ' ')
        to--;
    *to = '\0';
    return word + strspn(word, " ");
}

/* The primary segment starts with the delimiter. A supplemental one need not. */
static bool add_keywords(lam_keywords *keywords, char *text, size_t size, lam_error *err)
{
    const char *end = text + size;
    if (!keywords->delimiter)
        keywords->delimiter = text[0];
    for (char *at = text + (text[0] == keywords->delimiter); at < end;) {
        const char *key = take_word(&at, end, keywords->delimiter, true);
        const char *value = take_word(&at, end, keywords->delimiter, false);
        uint32_t index = 0;
        if (lam_dictionary_find(&keywords->keys, key) == LAM_NOT_FOUND &&
            (!lam_strings_add(&keywords->values, value, err) ||
             !lam_dictionary_add(&keywords->keys, key, &index, err)))
            return false;
    }
    return true;
}

bool lam_keywords_read(lam_keywords *keywords, lam_input *input, uint64_t first, uint64_t last,
                       lam_error *err)
{
    if (last <= first || last - first >= MAX_TEXT_SIZE)
        return lam_fail_in(err, LAM_E_INPUT, input->path,
                           "the FCS header is damaged: its TEXT segment is empty or past the limit "
                           "of %d MiB; export the file again",
                           MAX_TEXT_SIZE >> 20);
    size_t size = last - first + 1;
    size_t got = 0;
    char *text = NULL;
    input->position = first;
    bool ok = lam_input_expect(input, size, 1, err) &&
              lam_input_read_block(input, size, &text, &got, err) &&
              (got == size || lam_input_fail_truncated(input, err)) &&
              add_keywords(keywords, text, size, err);
    free(text);
    return ok;
}

void lam_keywords_free(lam_keywords *keywords)
{
    lam_dictionary_free(&keywords->keys);
    lam_strings_free(&keywords->values);
}

const char *lam_keyword(const lam_keywords *keywords, const char *key)
{
    uint32_t index = lam_dictionary_find(&keywords->keys, key);
    return index == LAM_NOT_FOUND ? "" : lam_strings_at(&keywords->values, index);
}

const char *lam_keyword_of_column(const lam_keywords *keywords, uint32_t column, const char *ending)
{
    char key[sizeof "$P4294967295DATATYPE"];
    (void)snprintf(key, sizeof key, "$P%u%s", column + 1, ending);
    return lam_keyword(keywords, key);
}

uint64_t lam_keyword_count(const lam_keywords *keywords, const char *key)
{
    return strtoull(lam_keyword(keywords, key), NULL, 10);
}
