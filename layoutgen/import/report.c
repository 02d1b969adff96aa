/* Messages about a shader. SPIR-V has no lines for declarations, so they are found by their names
 * in the preprocessor's output, which is free of comments and inactive code. */
#include <stdlib.h>
#include <string.h>

#include "compiler/names.h"
#include "import/shader.h"
#include "support/shader_log.h"

enum { MOST_LOCATED = 100 }; /* each takes a pass over the source */

/* The first `word` from `text` on that is followed by one of `marks`, or NULL. */
static const char *find_word(const char *text, const char *word, const char *marks)
{
    for (size_t length = 0; *text; text += length ? length : 1) {
        length = lg_word_length(text);
        if (length == strlen(word) && strncmp(text, word, length) == 0 &&
            strspn(text + length + strspn(text + length, " \t\r\n"), marks))
            return text;
    }
    return NULL;
}

/* Follows the #line directives as far as `end`. */
static void count_lines(const char *text, const char *end, lg_shader_error *where)
{
    static const char directive[] = "#line ";
    where->line = 1;
    for (const char *next; (next = memchr(text, '\n', (size_t)(end - text))); text = next + 1) {
        char *rest = NULL;
        if (strncmp(text, directive, strlen(directive)) == 0)
            where->line = strtoull(text + strlen(directive), &rest, 10);
        else
            where->line++;
        if (rest && strncmp(rest, " \"", 2) == 0) {
            where->file = rest + 2;
            where->file_length = (int)strcspn(where->file, "\"\n");
        }
    }
}

/* The place's line lies in `content`. */
static lg_place locate(shader *module, shader_name name, lg_text *content)
{
    const lg_place whole = {.file = module->path};
    const char *text = module->preprocessed;
    if (!text || !name.owner || module->located_count++ >= MOST_LOCATED)
        return whole;
    const char *owner = find_word(text, name.owner, "{");
    if (!owner)
        return whole;
    const char *member = name.member ? find_word(owner + 1, name.member, ";,[") : NULL;
    lg_shader_error where = {
        .file = module->path,
        .file_length = (int)strlen(module->path),
        .problem = lg_arena_format(&module->arena, "'%s'", member ? name.member : name.owner)};
    count_lines(text, member ? member : owner, &where);
    const char *path = lg_arena_copy(&module->arena, where.file, (size_t)where.file_length);
    if (!path || !where.problem)
        return whole;
    const bool is_read = lg_text_load(content, path, LG_YAML_MAX_BYTES);
    return lg_shader_error_place(&where, path, is_read ? shader_without_bom(content->data) : NULL);
}

bool shader_report_at(shader *module, shader_name name, const char *severity, const char *format,
                      ...)
{
    lg_text content = {0};
    va_list arguments;
    va_start(arguments, format);
    lg_vdiagnose(&module->messages, locate(module, name, &content), severity, format, arguments);
    va_end(arguments);
    lg_text_add(&module->messages, "\n");
    lg_text_release(&content);
    return false;
}
