#include "base/dictionary.h"

#include <string.h>
#include <zlib.h>

#include "base/memory.h"

/* The slot that holds the word, or the free one where it belongs. */
static uint32_t *slot_of(const lam_dictionary *dictionary, const char *word)
{
    size_t mask = dictionary->slot_count - 1;
    size_t at = crc32_z(0, (const Bytef *)word, strlen(word)) & mask;
    while (dictionary->slots[at] != 0 &&
           strcmp(lam_strings_at(&dictionary->words, dictionary->slots[at] - 1), word) != 0)
        at = (at + 1) & mask;
    return &dictionary->slots[at];
}

static bool grow(lam_dictionary *dictionary, lam_error *err)
{
    size_t slot_count = LAM_MAX(16, dictionary->slot_count * 2);
    uint32_t *slots = lam_alloc(slot_count, sizeof *slots, err);
    if (!slots)
        return false;
    free(dictionary->slots);
    dictionary->slots = slots;
    dictionary->slot_count = slot_count;
    for (uint32_t i = 0; i < dictionary->words.count; i++)
        *slot_of(dictionary, lam_strings_at(&dictionary->words, i)) = i + 1;
    return true;
}

uint32_t lam_dictionary_find(const lam_dictionary *dictionary, const char *word)
{
    uint32_t slot = dictionary->slots ? *slot_of(dictionary, word) : 0;
    return slot == 0 ? LAM_NOT_FOUND : slot - 1;
}

bool lam_dictionary_add(lam_dictionary *dictionary, const char *word, uint32_t *index,
                        lam_error *err)
{
    if (dictionary->words.count * 2 >= dictionary->slot_count && !grow(dictionary, err))
        return false;
    uint32_t *slot = slot_of(dictionary, word);
    if (*slot == 0) {
        if (!lam_strings_add(&dictionary->words, word, err))
            return false;
        *slot = (uint32_t)dictionary->words.count;
    }
    *index = *slot - 1;
    return true;
}

void lam_dictionary_free(lam_dictionary *dictionary)
{
    lam_strings_free(&dictionary->words);
    free(dictionary->slots);
    *dictionary = (lam_dictionary){0};
}
