#include "data/table/headings.h"

#include <stdio.h>
#include <string.h>

#include "support/words.h"

enum { WORD_SIZE = 32 };

static const char key_words[] =
    " id idx index key no nr num number # row rowid serial seq unnamed ";
static const char identifier_words[] = " id rowid serial unnamed ";
static const char count_words[] = " of per ";
static const char date_words[] = " datum fecha day time timestamp datetime ";
static const char false_date_words[] =
    " update updates mandate mandates mandated sedate sedated caudate exudate accommodates ";
static const char year_words[] = " year yr jahr ";
static const char clock_words[] = " time timestamp clock elapsed hdr ";
static const char clock_part_words[] = " lsw msw ";
static const char clock_side_words[] =
    " stamp unix epoch utc s sec secs seconds ms us ns min ticks t ce se v ";
static const char event_words[] = " event # no nr num number count id index ";
static const char output_names[] =
    " index unit row col distance cluster predicted confidence novelty file name ";

static bool is_upper(char c)
{
    return c >= 'A' && c <= 'Z';
}

static bool is_lower(char c)
{
    return (c >= 'a' && c <= 'z') || (unsigned char)c > 127;
}

/* Copies the next word in lower case. Marks, digits and the humps of camelCase part words. */
static bool take_word(const char **name, char word[WORD_SIZE])
{
    const char *at = *name;
    while (*at != '\0' && *at != '#' && !is_upper(*at) && !is_lower(*at))
        at++;
    const char *start = at;
    if (*at == '#')
        at++;
    while (*start != '#' && is_upper(*at))
        at++;
    while (*start != '#' && is_lower(*at))
        at++;
    size_t length = 0;
    for (; start < at && length + 1 < WORD_SIZE; start++)
        word[length++] = is_upper(*start) ? (char)(*start - 'A' + 'a') : *start;
    word[length] = '\0';
    *name = at;
    return length > 0;
}

/* "last update" is a date, but "update", "candidate" and "sales to date" are none. */
static bool is_date_word(const char *word, const char *before, size_t words_before)
{
    if (words_before > 1 && strcmp(before, "to") == 0)
        return false;
    return strstr(word, "date") && !strstr(word, "idate") &&
           (!lg_is_among(word, false_date_words) || strcmp(before, "last") == 0);
}

lam_heading lam_heading_of(const lam_columns *columns, uint32_t column)
{
    lam_heading heading = {0};
    if (!lam_columns_is_named(columns))
        return heading;
    const char *name = lam_strings_at(&columns->names.words, column);
    bool is_all_clock = true, is_all_event = true, has_event = false, is_count = false;
    size_t words = 0;
    for (char word[WORD_SIZE], before[WORD_SIZE] = ""; take_word(&name, word); words++) {
        const bool is_part = lg_is_among(word, clock_part_words);
        const bool is_clock = lg_is_among(word, clock_words);
        /* "Sample number" is a key, but "num_cells" and "body mass index" are measurements. */
        heading.names_key = strcmp(word, "id") == 0 ||
                            (lg_is_among(word, key_words) && (words < 2 || word[0] != 'i'));
        is_count |= lg_is_among(word, count_words);
        heading.names_identifier = lg_is_among(word, identifier_words);
        heading.names_year |= lg_is_among(word, year_words);
        heading.names_date |= is_date_word(word, before, words) ||
                              (words == 0 && *name == '\0' && lg_is_among(word, date_words));
        heading.names_clock |= is_clock;
        heading.names_clock_part |= is_part;
        is_all_clock &= is_clock || is_part || lg_is_among(word, clock_side_words);
        is_all_event &= lg_is_among(word, event_words);
        has_event |= strcmp(word, "event") == 0;
        memcpy(before, word, strlen(word) + 1);
    }
    heading.names_key &= !is_count;
    heading.names_clock = (heading.names_clock && is_all_clock) || (has_event && is_all_event);
    return heading;
}

static bool has_answers(const lam_columns *columns, const char *ending)
{
    for (const char *const *name = (const char *const[]){"unit", "row", "col", "distance", NULL};
         *name; name++) {
        char whole[2 * WORD_SIZE];
        (void)snprintf(whole, sizeof whole, "%s%s", *name, ending);
        if (lam_dictionary_find(&columns->names, whole) == LAM_NOT_FOUND)
            return false;
    }
    return true;
}

bool lam_headings_are_output(const lam_columns *columns)
{
    return has_answers(columns, "");
}

bool lam_heading_is_output(const lam_columns *columns, uint32_t column, bool numbers_copies)
{
    if (!lam_columns_is_named(columns))
        return false;
    const char *name = lam_strings_at(&columns->names.words, column);
    const char *ending = name + strcspn(name, "_");
    char stem[WORD_SIZE];
    (void)snprintf(stem, sizeof stem, "%.*s", (int)(ending - name), name);
    const bool is_numbered = *ending && ending[1] && !ending[1 + strspn(ending + 1, "0123456789")];
    return lg_is_among(stem, output_names) &&
           ((numbers_copies && is_numbered) || has_answers(columns, ending));
}
