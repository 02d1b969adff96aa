#include "emit/languages.h"

#include <string.h>

#include "emit/emit.h"

#define ROW(name, description) {#name, description, lg_write_##name},
const lg_language lg_languages[LG_LANGUAGE_COUNT] = {LG_EACH_LANGUAGE(ROW)};

static bool is_understood(const lg_emit_desc *desc)
{
    bool ok = desc->size >= sizeof *desc && desc->language &&
              desc->options < 2 * (uint64_t)LG_NAMED_PADDING;
    for (size_t i = sizeof *desc; ok && i < desc->size; i++)
        ok = !((const unsigned char *)desc)[i];
    return ok;
}

static void write_output(lg_output *output, const lg_emit_desc *desc)
{
    if (!is_understood(desc)) {
        lg_refuse(
            output, NULL,
            "lg_emit_desc lacks its size or language, or has an option that layoutgen " LG_VERSION
            " does not");
        return;
    }
    output->options = desc->options;
    for (size_t i = 0; i < LG_LANGUAGE_COUNT; i++) {
        if (strcmp(lg_languages[i].name, desc->language) == 0) {
            lg_languages[i].write(output);
            return;
        }
    }
    lg_refuse(output, NULL, "unknown language '%.60s'; layoutgen.h lists them", desc->language);
}

char *lg_emit_with(const lg_schema *schema, const lg_emit_desc *desc, char **errors)
{
    lg_output output = {.schema = schema};
    write_output(&output, desc);
    return lg_finish(&output, errors);
}

char *lg_emit(const lg_schema *schema, const char *language)
{
    return lg_emit_with(schema, &(lg_emit_desc){sizeof(lg_emit_desc), language, 0}, NULL);
}
