#include "data/io/json.h"

#include <errno.h>
#include <limits.h>
#include <string.h>

#include "base/memory.h"
#include "data/io/encoding.h"

void lam_json_append(json_t **array, json_t *item)
{
    if (json_array_append_new(*array, item) != 0) {
        json_decref(*array);
        *array = NULL;
    }
}

static int append(const char *bytes, size_t size, void *text)
{
    lg_text_append(text, bytes, size);
    return 0;
}

char *lam_json_dump(const json_t *json, size_t flags)
{
    lg_text text = {0};
    if (!json || json_dump_callback(json, append, &text, flags) != 0)
        text.failed = true;
    return lg_text_take(&text);
}

/* One byte at a time, so that the parser stops as soon as an allocation has failed. */
static size_t feed(void *buffer, size_t room, void *user)
{
    const char **rest = user;
    (void)room;
    if (errno == ENOMEM || **rest == '\0')
        return 0;
    *(char *)buffer = *(*rest)++;
    return 1;
}

/* jansson 2.14 drops a byte when its buffer for tokens cannot grow, and then reads past the end if
 * that was a token's last. So the text follows a string that is longer than any of its tokens. That
 * one's length is odd, and the buffer grows only at powers of two. */
bool lam_json_parse(const char *text, size_t size, size_t flags, json_t **json, lam_error *err)
{
    *json = NULL;
    if (size > INT_MAX / 4 || memchr(text, '\0', size))
        return true;
    char *padded = lam_format(err, "[\"%*s\",%.*s]", (int)size | 1, "", (int)size, text);
    if (!padded)
        return false;
    const char *rest = padded;
    errno = 0;
    json_t *pair = json_load_callback(feed, (void *)&rest, flags, NULL);
    const bool ok = pair || errno != ENOMEM || lam_fail_memory(err);
    if (json_array_size(pair) == 2)
        *json = json_incref(json_array_get(pair, 1));
    json_decref(pair);
    free(padded);
    return ok;
}

json_t *lam_json_text(const char *text)
{
    lam_error ignored;
    char *valid = lam_text_to_utf8(text, NULL, &ignored);
    json_t *json = json_string(valid);
    free(valid);
    return json;
}

json_t *lam_json_from_strings(const lam_strings *strings)
{
    json_t *array = json_array();
    for (size_t i = 0; i < strings->count; i++)
        lam_json_append(&array, json_string(lam_strings_at(strings, i)));
    return array;
}

bool lam_json_to_strings(const json_t *json, lam_strings *strings, lam_error *err)
{
    for (size_t i = 0; i < json_array_size(json); i++) {
        const char *text = json_string_value(json_array_get(json, i));
        if (!text || !lam_strings_add(strings, text, err))
            return false;
    }
    return json_is_array(json);
}

int lam_json_choice(const json_t *json, const char *const *choices)
{
    const char *text = json_string_value(json);
    for (int i = 0; text && choices[i]; i++)
        if (strcmp(text, choices[i]) == 0)
            return i;
    return -1;
}
