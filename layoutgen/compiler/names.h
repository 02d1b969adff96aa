/* Which words may be names. */
#ifndef LG_COMPILER_NAMES_H
#define LG_COMPILER_NAMES_H

#include "support/words.h"

/* How many ASCII letters, digits and underscores start `text`. */
size_t lg_word_length(const char *text);

bool lg_is_identifier(const char *name);

/* Whether `name` is one of `stems` with a length or two, as are float3 and half4x4. */
bool lg_is_vector_name(const char *name, const char *stems);

/* Why no output could use `name`, in words that follow "'NAME' ", or NULL if they all can. */
const char *lg_name_problem(const char *name);

#endif
