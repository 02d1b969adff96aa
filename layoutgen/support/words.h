/* Looking for a word in a list, or at the start of a text. */
#ifndef LG_SUPPORT_WORDS_H
#define LG_SUPPORT_WORDS_H

#include <stdbool.h>
#include <string.h>

/* `words` has a space before and after each word. */
static inline bool lg_is_among(const char *word, const char *words)
{
    const size_t length = strlen(word);
    for (const char *at = words; length && (at = strstr(at + 1, word)) != NULL;)
        if (at[-1] == ' ' && at[length] == ' ')
            return !strchr(word, ' ');
    return false;
}

/* What follows `prefix` in `text`, or NULL if that starts otherwise. */
static inline const char *lg_after(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

#endif
