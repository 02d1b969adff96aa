/* Numbers distinct strings in the order of their arrival. A zeroed dictionary is empty. */
#ifndef LAM_BASE_DICTIONARY_H
#define LAM_BASE_DICTIONARY_H

#include "base/string_list.h"

#define LAM_NOT_FOUND UINT32_MAX

typedef struct lam_dictionary {
    lam_strings words;
    uint32_t *slots; /* a word's index plus one; 0 is free */
    size_t slot_count;
} lam_dictionary;

uint32_t lam_dictionary_find(const lam_dictionary *dictionary, const char *word);
/* Gives the index of `word`, adding it if it is new. */
bool lam_dictionary_add(lam_dictionary *dictionary, const char *word, uint32_t *index,
                        lam_error *err);
void lam_dictionary_free(lam_dictionary *dictionary);

#endif
