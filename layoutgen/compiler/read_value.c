#include "compiler/read_value.h"

#include <inttypes.h>
#include <string.h>

#include "compiler/expression.h"
#include "compiler/names.h"
#include "support/suggest.h"

static const char blanks[] = " \t\n";

bool lg_read_mapping(lg_schema *schema, const lg_yaml_node *node, const char *example)
{
    if (node && node->kind != LG_YAML_MAPPING && !lg_yaml_is_empty(node))
        lg_report(schema, node, "expected keys with values; write indented lines such as '%s'",
                  example);
    return node && node->kind == LG_YAML_MAPPING;
}

static void report_unknown(lg_schema *schema, const lg_yaml_node *node, const char *what,
                           const char *const *known)
{
    char remedy[256];
    lg_text text = lg_text_over(remedy, sizeof remedy);
    const char *nearest = lg_nearest(node->text, known);
    if (nearest)
        lg_text_add(&text, "did you mean '%s'?", nearest);
    for (size_t i = 0; !nearest && known[i]; i++)
        lg_text_add(&text, "%s%s", i ? ", " : "use one of: ", known[i]);
    lg_report(schema, node, "unknown %s '%.60s'; %s", what, node->text, remedy);
}

size_t lg_item_count(const lg_yaml_node *node)
{
    if (!node || lg_yaml_is_empty(node))
        return 0;
    return node->kind == LG_YAML_LIST ? node->count : 1;
}

const lg_yaml_node *lg_item(const lg_yaml_node *node, size_t index)
{
    return node->kind == LG_YAML_LIST ? node->entries[index].value : node;
}

bool lg_read_keys(lg_schema *schema, const lg_yaml_node *mapping, const lg_key *known)
{
    enum { MOST_KEYS = 16 };
    bool ok = true;
    for (size_t i = 0; i < mapping->count; i++) {
        const lg_yaml_node *key = mapping->entries[i].key;
        const char *names[MOST_KEYS + 1] = {0};
        size_t at = 0;
        for (; at < MOST_KEYS && known[at].name && strcmp(known[at].name, key->text) != 0; at++)
            names[at] = known[at].name;
        if (!known[at].name) {
            report_unknown(schema, key, "key", names);
            ok = false;
        }
    }
    return ok;
}

int lg_read_choice(lg_schema *schema, const lg_yaml_node *node, const char *what,
                   const char *const *choices, int fallback)
{
    if (!node)
        return fallback;
    for (int i = 0; choices[i]; i++) {
        lg_suggestion suggestion = {.wanted = node->text};
        lg_suggest(&suggestion, choices[i]);
        if (suggestion.best && suggestion.distance == 0)
            return i;
    }
    report_unknown(schema, node, what, choices);
    return fallback;
}

bool lg_read_truth(lg_schema *schema, const lg_yaml_node *node)
{
    static const char *const truths[] = {"false", "true", NULL};
    return lg_read_choice(schema, node, "truth value", truths, 0);
}

uint32_t lg_read_qualifiers(lg_schema *schema, const lg_yaml_node *node)
{
    uint32_t bits = 0;
    for (size_t i = 0; i < lg_item_count(node); i++) {
        const int bit =
            lg_read_choice(schema, lg_item(node, i), "qualifier", lg_qualifier_names, -1);
        bits |= bit < 0 ? 0 : 1U << bit;
    }
    return bits;
}

const char *lg_read_name(lg_schema *schema, const lg_yaml_node *node)
{
    const char *problem = node ? lg_name_problem(node->text) : NULL;
    if (problem)
        lg_report(schema, node, "'%.60s' %s", node->text, problem);
    return node ? node->text : NULL;
}

/* The length of a control character, line separator or change of writing direction at `text`. */
static size_t steering_length(const char *text)
{
    const unsigned char *at = (const unsigned char *)text;
    if ((at[0] < ' ' && at[0] != '\n') || at[0] == 0x7f)
        return 1;
    if (at[0] == 0xc2 && at[1] < 0xa0)
        return 2;
    const bool is_layout = at[0] == 0xe2 && ((at[1] == 0x80 && at[2] >= 0xa8 && at[2] <= 0xae) ||
                                             (at[1] == 0x81 && at[2] >= 0xa6 && at[2] <= 0xa9));
    const bool is_noncharacter = at[0] == 0xef && at[1] == 0xbf && at[2] >= 0xbe;
    return is_layout || is_noncharacter ? 3 : 0;
}

const char *lg_read_doc(lg_schema *schema, const lg_yaml_node *node)
{
    if (node && node->kind != LG_YAML_SCALAR)
        lg_report(schema, node, "a doc is plain text; put quotes around it");
    char *doc = node ? lg_arena_alloc(&schema->arena, strlen(node->text) + 1, 1) : NULL;
    if (!doc)
        return NULL;
    size_t length = 0;
    for (const char *at = node->text; *at;) {
        const size_t skipped = steering_length(at);
        doc[length++] = (char)(skipped ? ' ' : *at);
        at += skipped ? skipped : 1;
    }
    while (length && strchr(blanks, doc[length - 1]))
        doc[--length] = '\0';
    return length ? doc + strspn(doc, blanks) : NULL;
}

static bool evaluate(lg_schema *schema, const lg_yaml_node *node, size_t offset,
                     const char *expression, int64_t *value)
{
    lg_evaluation result;
    const bool ok = lg_evaluate(schema, expression, &result);
    if (result.problem[0])
        lg_report_within(schema, node, offset + result.problem_offset, "%s", result.problem);
    *value = result.value;
    return ok;
}

bool lg_read_integer(lg_schema *schema, const lg_yaml_node *node, const char *what, int64_t least,
                     int64_t most, int64_t *value)
{
    int64_t found = 0;
    if (!node || !evaluate(schema, node, 0, node->text, &found))
        return false;
    if (found < least || found > most) {
        lg_report(schema, node, "%s cannot be %" PRId64 "; use %" PRId64 " to %" PRId64, what,
                  found, least, most);
        return false;
    }
    *value = found;
    return true;
}

bool lg_read_dimension(lg_schema *schema, const lg_yaml_node *node, size_t offset, size_t length,
                       lg_dimension *dimension)
{
    const char *expression = lg_arena_copy(&schema->arena, node->text + offset, length);
    int64_t value = 0;
    *dimension = (lg_dimension){.expression = expression};
    if (!expression || !expression[strspn(expression, blanks)])
        return expression != NULL;
    if (!evaluate(schema, node, offset, expression, &value))
        return false;
    if (value < 1 || (uint64_t)value >= LG_SIZE_LIMIT) {
        lg_report_within(schema, node, offset,
                         "an array cannot have %" PRId64 " elements; use 1 to %" PRIu64, value,
                         LG_SIZE_LIMIT - 1);
        return false;
    }
    dimension->length = (uint64_t)value;
    dimension->constant = lg_table_find(&schema->constants_by_name, expression);
    return true;
}

/* Reads the brackets at `*at` and moves past them. */
static bool read_brackets(lg_schema *schema, lg_field *field, size_t *at)
{
    const lg_yaml_node *node = field->type_node;
    const size_t inside = *at + 1;
    const size_t length = strcspn(node->text + inside, "[]");
    const char *problem = NULL;
    if (node->text[*at] != '[')
        problem = "only brackets may follow a type's name; write a type such as vec4[2]";
    else if (node->text[inside + length] != ']')
        problem = "this '[' is not closed; add ']'";
    else if (memchr(node->text + inside, ',', length))
        problem = "each length needs brackets of its own; write a type such as float[2][3]";
    else if (field->rank && strspn(node->text + inside, blanks) == length)
        problem = "only the first length may be left open; give this one a number";
    else if (field->rank == LG_MAX_RANK)
        problem = "this array has more than 32 dimensions; merge some";
    if (problem) {
        lg_report_within(schema, node, *at, "%s", problem);
        return false;
    }
    lg_dimension *dimensions =
        lg_arena_grow(&schema->arena, field->dimensions, field->rank, sizeof *dimensions);
    if (!dimensions)
        return false;
    field->dimensions = dimensions;
    *at = inside + length + 1;
    if (!lg_read_dimension(schema, node, inside, length, &dimensions[field->rank]))
        return false;
    field->rank++;
    return true;
}

bool lg_read_type(lg_schema *schema, lg_field *field)
{
    const char *text = field->type_node->text;
    size_t at = lg_word_length(text);
    if (at == 0) {
        lg_report(schema, text[0] ? field->type_node : field->key,
                  "'%.60s' needs a type; write one such as vec4 or Neuron[8]", field->name);
        return false;
    }
    field->type_name = lg_arena_copy(&schema->arena, text, at);
    for (at += strspn(text + at, blanks); text[at]; at += strspn(text + at, blanks))
        if (!read_brackets(schema, field, &at))
            return false;
    return field->type_name != NULL;
}
