/* Reads a config from each line of standard input, and prints what Lamina asks of it: a line of
 * JSON for each question that is new. The linker puts these functions before those of config.h.
 * tests/config/config_schema.py makes the JSON Schema from the answers. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "config/node.h"
#include "model/run.h"
#include "support/table.h"

static lg_arena arena;
static lg_table seen;
static size_t line_number;

/* With `is_general`, an item of a list has no index, but a layer has its type. */
static void write_path(lg_text *out, const lam_node *node, bool is_general)
{
    const lam_node *parent = node->parent;
    if (!parent)
        return;
    write_path(out, parent, is_general);
    const bool is_layer = parent->key && strcmp(parent->key, "layers") == 0;
    size_t index = 0;
    while (index < parent->count && parent->items[index] != node)
        index++;
    if (node->key)
        lg_text_quote(out, node->key);
    else if (is_general && is_layer && lam_key_peek(node, "type"))
        lg_text_quote(out, lam_key_peek(node, "type"));
    else
        lg_text_add(out, "%zu", is_general ? 0 : index);
    lg_text_add(out, ", ");
}

/* `key` is NULL for a question about the node itself. */
static void note(const lam_node *node, const char *key, const char *format, ...) LG_PRINTF(3, 4);

static void note(const lam_node *node, const char *key, const char *format, ...)
{
    lg_text lines[2] = {{0}};
    for (int is_general = 0; node && is_general < 2; is_general++) {
        lg_text *out = &lines[is_general];
        va_list arguments;
        va_start(arguments, format);
        write_path(out, node, is_general);
        if (key)
            lg_text_quote(out, key);
        lg_text_add(out, "%s{", key ? ", " : "");
        lg_text_vadd(out, format, arguments);
        va_end(arguments);
    }
    if (node && !lg_table_find(&seen, lines[1].data)) {
        lg_table_put(&seen, &arena, lg_arena_copy(&arena, lines[1].data, lines[1].length), &seen);
        printf("[%zu, %s}]\n", line_number, lines[0].data);
    }
    lg_text_release(&lines[0]);
    lg_text_release(&lines[1]);
}

static void note_range(const lam_node *node, const char *key, const char *kind, double least,
                       double most)
{
    note(node, key, "\"kind\": \"%s\", \"least\": %.17g, \"most\": %.17g", kind,
         fmax(least, -1e308), fmin(most, 1e308));
}

static void note_choices(const lam_node *node, const char *key, const char *kind,
                         const char *const *choices)
{
    lg_text list = {0};
    for (size_t i = 0; choices[i]; i++) {
        lg_text_add(&list, "%s", i ? ", " : "");
        lg_text_quote(&list, choices[i]);
    }
    note(node, key, "\"kind\": \"%s\", \"choices\": [%s]", kind, list.data ? list.data : "");
    lg_text_release(&list);
}

#define ARGUMENTS(...) __VA_ARGS__
#define WRAP(result, name, parameters, call, question)                                             \
    __typeof__(name) __real_##name, __wrap_##name;                                                 \
    result __wrap_##name parameters                                                                \
    {                                                                                              \
        question;                                                                                  \
        ARGUMENTS call;                                                                            \
    }

WRAP(lam_node *, lam_key_find, (lam_node * map, const char *key),
     (return __real_lam_key_find(map, key)), note(map, key, "\"kind\": \"any\""))
WRAP(lam_node *, lam_key_require, (lam_node * map, const char *key, const char *example),
     (return __real_lam_key_require(map, key, example)), note(map, key, "\"kind\": \"any\""))
WRAP(lam_node *, lam_key_section, (lam_node * map, const char *key),
     (return __real_lam_key_section(map, key)), note(map, key, "\"kind\": \"section\""))
WRAP(bool, lam_key_bool, (lam_node * map, const char *key, bool fallback),
     (return __real_lam_key_bool(map, key, fallback)), note(map, key, "\"kind\": \"bool\""))
WRAP(const char *, lam_key_text, (lam_node * map, const char *key, const char *fallback),
     (return __real_lam_key_text(map, key, fallback)), note(map, key, "\"kind\": \"text\""))
WRAP(int, lam_key_choice,
     (lam_node * map, const char *key, const char *const *choices, int fallback),
     (return __real_lam_key_choice(map, key, choices, fallback)),
     note_choices(map, key, "choice", choices))
WRAP(int64_t, lam_key_int,
     (lam_node * map, const char *key, int64_t fallback, int64_t least, int64_t most),
     (return __real_lam_key_int(map, key, fallback, least, most)),
     note_range(map, key, "integer", least, most))
WRAP(double, lam_key_number,
     (lam_node * map, const char *key, double fallback, double least, double most),
     (return __real_lam_key_number(map, key, fallback, least, most)),
     note_range(map, key, "number", least, most))
WRAP(void, lam_key_int_pair,
     (lam_node * map, const char *key, int64_t pair[2], int64_t least, int64_t most),
     (__real_lam_key_int_pair(map, key, pair, least, most)),
     note_range(map, key, "pair", least, most))
WRAP(void, lam_key_number_pair,
     (lam_node * map, const char *key, double pair[2], double least, double most),
     (__real_lam_key_number_pair(map, key, pair, least, most)),
     note_range(map, key, "pair", least, most))
WRAP(int64_t, lam_node_int, (lam_node * node, int64_t least, int64_t most),
     (return __real_lam_node_int(node, least, most)), note_range(node, NULL, "value", least, most))
WRAP(double, lam_node_number, (lam_node * node, double least, double most),
     (return __real_lam_node_number(node, least, most)),
     note_range(node, NULL, "value", least, most))
WRAP(int, lam_node_choice, (lam_node * node, const char *const *choices),
     (return __real_lam_node_choice(node, choices)), note_choices(node, NULL, "value", choices))
WRAP(bool, lam_node_file, (lam_node * node, const char **text, lam_error *err),
     (return __real_lam_node_file(node, text, err)), note(node, NULL, "\"kind\": \"text\""))
WRAP(const char *, lam_node_key_at, (lam_node * map, size_t index),
     (return __real_lam_node_key_at(map, index)),
     note(map, NULL, "\"kind\": \"value\", \"is_open\": true"))

int main(void)
{
    char *line = NULL;
    for (size_t size = 0; getline(&line, &size, stdin) > 0; line_number++) {
        lam_error err;
        lam_model *model = NULL;
        if (lam_model_new(&(lam_options){.size = sizeof(lam_options)}, &model, &err) &&
            lam_config_parse(line, &model->config, &err))
            (void)lam_model_configure(model, &err); /* most are wrong on purpose */
        lam_model_destroy(&model);
    }
    free(line);
    lg_arena_release(&arena);
    return 0;
}
