#include "model/sweep/grid.h"

#include <string.h>

#include "base/file.h"
#include "base/memory.h"

enum { MAX_SETTINGS = 10000 };

/* Up to the next comma that is outside brackets and quotes. */
static size_t value_length(const char *text, size_t most)
{
    size_t length = 0;
    char quote = 0;
    for (int depth = 0; length < most && (text[length] != ',' || depth > 0 || quote); length++) {
        const char letter = text[length];
        if (quote)
            quote = (char)(letter == quote ? 0 : quote);
        else if (letter == '"' || letter == '\'')
            quote = letter;
        else
            depth += (letter == '[' || letter == '{') - (letter == ']' || letter == '}');
    }
    return length;
}

/* One list stands for its items, since a lone value would vary nothing. */
static bool split_values(const char *text, lam_strings *values, lam_error *err)
{
    const char *end = text + strlen(text);
    if (text[0] == '[' && end[-1] == ']' && text + value_length(text, strlen(text)) == end) {
        text++;
        end--;
    }
    while (text <= end) {
        text += strspn(text, " ");
        const size_t length = value_length(text, (size_t)(end - text));
        if (length > 0 && !lam_strings_add_span(values, text, length, err))
            return false;
        text += length + 1;
    }
    return true;
}

static bool add_variation(lam_settings *settings, const char *text, lam_error *err)
{
    const size_t index = settings->keys.count, length = strcspn(text, "=");
    if (!lam_strings_add_span(&settings->keys, text, length, err) ||
        (text[length] && !split_values(text + length + 1, &settings->values[index], err)))
        return false;
    const char *key = lam_strings_at(&settings->keys, index);
    if (settings->values[index].count == 0)
        return lam_fail(err, LAM_E_INPUT,
                        "'%s' has no values to try; write them as in layers.0.clusters=3,5,8",
                        text);
    if (strcmp(key, "train.seed") == 0)
        return lam_fail(err, LAM_E_INPUT,
                        "a sweep counts the seeds up from the config's; give their number with the "
                        "option `seeds`");
    for (size_t i = 0; i < index; i++)
        if (strcmp(key, lam_strings_at(&settings->keys, i)) == 0)
            return lam_fail(err, LAM_E_INPUT, "'%s' is varied twice; list all its values at once",
                            key);
    settings->count *= settings->values[index].count;
    return settings->count <= MAX_SETTINGS ||
           lam_fail(err, LAM_E_LIMIT, "a sweep has at most %d settings; try fewer values",
                    MAX_SETTINGS);
}

bool lam_settings_read(const char *const *variations, size_t count, lam_settings *settings,
                       lam_error *err)
{
    *settings = (lam_settings){.count = 1};
    if (count > LAM_MAX_VARIED_KEYS)
        return lam_fail(err, LAM_E_LIMIT, "a sweep varies at most %d keys; fix the others",
                        LAM_MAX_VARIED_KEYS);
    for (size_t i = 0; i < count; i++)
        if (!add_variation(settings, variations[i], err))
            return false;
    return true;
}

void lam_settings_release(lam_settings *settings)
{
    lam_strings_free(&settings->keys);
    for (size_t i = 0; i < LAM_MAX_VARIED_KEYS; i++)
        lam_strings_free(&settings->values[i]);
}

const char *lam_setting_value(const lam_settings *settings, size_t setting, size_t key)
{
    for (size_t later = key + 1; later < settings->keys.count; later++)
        setting /= settings->values[later].count;
    return lam_strings_at(&settings->values[key], setting % settings->values[key].count);
}

bool lam_setting_apply(const lam_settings *settings, size_t setting, lam_config *config,
                       lam_error *err)
{
    bool ok = true;
    for (size_t key = 0; ok && key < settings->keys.count; key++) {
        char *assignment = lam_format(err, "%s=%s", lam_strings_at(&settings->keys, key),
                                      lam_setting_value(settings, setting, key));
        ok = assignment && lam_config_set(config, assignment, err);
        free(assignment);
    }
    return ok;
}

/* A model that gives weights brings its own scaling. */
bool lam_setting_changes_data(const lam_settings *settings, size_t setting)
{
    for (size_t key = 0; setting > 0 && key < settings->keys.count; key++) {
        const char *name = lam_strings_at(&settings->keys, key);
        if ((strncmp(name, "data", strlen("data")) == 0 || lam_path_ends_with(name, ".from")) &&
            lam_setting_value(settings, setting, key) !=
                lam_setting_value(settings, setting - 1, key))
            return true;
    }
    return false;
}
