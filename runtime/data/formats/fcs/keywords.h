/* The TEXT segments of an FCS file: keywords and their values. */
#ifndef LAM_DATA_FORMATS_FCS_KEYWORDS_H
#define LAM_DATA_FORMATS_FCS_KEYWORDS_H

#include "base/dictionary.h"
#include "data/io/input.h"

typedef struct lam_keywords {
    lam_dictionary keys; /* in upper case */
    lam_strings values;  /* without the blanks around them */
    char delimiter;
} lam_keywords;

/* Adds the segment from byte `first` to byte `last`. A keyword keeps its first value. */
bool lam_keywords_read(lam_keywords *keywords, lam_input *input, uint64_t first, uint64_t last,
                       lam_error *err);
void lam_keywords_free(lam_keywords *keywords);

/* Each gives "" for a keyword that is absent. */
const char *lam_keyword(const lam_keywords *keywords, const char *key);
/* $Pn and the ending, where n counts from 1 and `column` from 0. */
const char *lam_keyword_of_column(const lam_keywords *keywords, uint32_t column,
                                  const char *ending);
/* 0 for one that is absent. */
uint64_t lam_keyword_count(const lam_keywords *keywords, const char *key);

#endif
