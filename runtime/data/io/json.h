/* Small additions to jansson. A function that makes a value gives NULL when memory runs out. */
#ifndef LAM_DATA_IO_JSON_H
#define LAM_DATA_IO_JSON_H

#include <jansson.h>

#include "base/string_list.h"

/* Takes over `item`. On any failure the array is released and becomes NULL, which sticks. */
void lam_json_append(json_t **array, json_t *item);

/* Like json_dumps(), which can lose part of a key in silence when memory runs out. */
char *lam_json_dump(const json_t *json, size_t flags);

/* Like json_loadb(), which can overrun its buffer when memory runs out. Only that is a failure:
 * text that is not JSON leaves *json NULL. */
bool lam_json_parse(const char *text, size_t size, size_t flags, json_t **json, lam_error *err);

/* For text that may not be UTF-8, such as a path. */
json_t *lam_json_text(const char *text);

json_t *lam_json_from_strings(const lam_strings *strings);
/* False unless `json` is an array of strings; `err` is set only if memory ran out. */
bool lam_json_to_strings(const json_t *json, lam_strings *strings, lam_error *err);

/* The index of a string in `choices`, which ends in NULL; or -1. */
int lam_json_choice(const json_t *json, const char *const *choices);

#endif
