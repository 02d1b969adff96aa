/* What GLSL says of a block and SPIR-V does not keep: its layout, the alignment of its addresses,
 * and its qualifiers as written. The source has compiled, so its words need no grammar. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "compiler/names.h"
#include "import/source.h"

typedef struct scanner {
    shader *module;
    const char *rest;
    char token[LG_MAX_NAME + 1]; /* a word or a sign; empty at the end */
    lg_table blocks;
    int defaults[2]; /* layouts of buffers and of uniforms */
} scanner;

/* The words of a statement so far. */
typedef struct statement {
    int layout, storage; /* -1 if not given */
    uint32_t qualifiers;
    uint64_t alignment;
    bool has_alignment, has_binding;
    shader_block *block; /* that the last word names */
    bool ends_in_storage;
} statement;

static void skip_blanks(scanner *s)
{
    for (s->rest += strspn(s->rest, " \t\r\n"); *s->rest == '#';
         s->rest += strspn(s->rest, " \t\r\n"))
        s->rest += strcspn(s->rest, "\n");
}

static bool advance(scanner *s)
{
    skip_blanks(s);
    const size_t length = lg_word_length(s->rest) ? lg_word_length(s->rest) : *s->rest != '\0';
    lg_text token = lg_text_over(s->token, sizeof s->token);
    lg_text_append(&token, s->rest, length);
    s->rest += length;
    skip_blanks(s);
    return length > 0;
}

static int index_in(const char *const *words, const char *word)
{
    for (int i = 0; words[i]; i++)
        if (strcmp(words[i], word) == 0)
            return i;
    return -1;
}

static uint32_t qualifier_of(const char *word)
{
    const int bit = index_in(lg_qualifier_names, word);
    return bit < 0 ? 0 : 1U << bit;
}

/* Moves past the sign that closes the one just read. */
static void skip_group(scanner *s, char opener, char closer)
{
    for (size_t depth = 1; depth && advance(s);)
        depth = depth + (s->token[0] == opener) - (s->token[0] == closer);
}

/* The number after an `=`, in parentheses or not; 0 for any other expression. */
static uint64_t read_number(const char *text)
{
    char *end = NULL;
    const uint64_t number = strtoull(text + strspn(text, "=( \t\r\n"), &end, 0);
    end += strspn(end, "uU) \t\r\n");
    return *end == ',' || lg_word_length(end) ? number : 0;
}

/* A name in the list counts in any case, and one in an expression does not. */
static void read_layout(scanner *s, statement *said)
{
    char before = '\0';
    for (size_t depth = 0;
         advance(s) && (depth = depth + (s->token[0] == '(') - (s->token[0] == ')'));
         before = s->token[0]) {
        if (depth > 1 || (before != '(' && before != ','))
            continue;
        for (char *letter = s->token; *letter; letter++)
            *letter = (char)tolower((unsigned char)*letter);
        const int layout = index_in(lg_layout_names, s->token);
        if (layout >= 0 && lg_layouts[layout].is_in_glsl)
            said->layout = layout;
        said->has_binding |= strcmp(s->token, "binding") == 0;
        if (strcmp(s->token, "buffer_reference_align") == 0) {
            said->alignment = read_number(s->rest);
            said->has_alignment = true;
        }
    }
}

static void read_members(scanner *s, shader_struct *body)
{
    lg_table members = {0};
    uint32_t qualifiers = 0;
    for (size_t i = 0; i < body->count; i++)
        lg_table_put(&members, &s->module->arena, body->members[i].name, &body->members[i]);
    while (advance(s) && s->token[0] != '}') {
        shader_member *member = lg_table_find(&members, s->token);
        qualifiers = s->token[0] == ';' ? 0 : qualifiers | qualifier_of(s->token);
        if (member && strchr(";,[", *s->rest))
            member->qualifiers = qualifiers;
        else if (s->token[0] == '(' || s->token[0] == '[')
            skip_group(s, s->token[0], s->token[0] == '(' ? ')' : ']');
    }
}

static void read_block(scanner *s, const statement *said)
{
    shader_block *block = said->block;
    const int fallback = block->kind == LG_PUSH_CONSTANT ? LG_STD430 : s->defaults[said->storage];
    block->is_binding_made_up = lg_is_bound(block->kind) && !said->has_binding;
    block->has_layout = true;
    block->layout = (lg_layout)(said->layout < 0 ? fallback : said->layout);
    block->address_alignment = said->has_alignment ? said->alignment : LG_REFERENCE_ALIGNMENT;
    if (lg_is_storage(block->kind)) {
        block->qualifiers = said->qualifiers;
        read_members(s, block->body);
    } else {
        skip_group(s, '{', '}');
    }
}

void source_read_declarations(shader *module)
{
    static const char *const storages[] = {"buffer", "uniform", NULL};
    static const statement nothing = {.layout = -1, .storage = -1};
    scanner s = {module, module->preprocessed ? module->preprocessed : "",
                 .defaults = {LG_STD430, LG_STD140}};
    for (size_t i = 0; i < module->blocks.count; i++)
        lg_table_put(&s.blocks, &module->arena, module->blocks.items[i]->name,
                     module->blocks.items[i]);
    for (statement said = nothing; advance(&s);) {
        const char sign = s.token[0];
        const int storage = index_in(storages, s.token);
        if (sign == '{' && said.block && said.storage >= 0)
            read_block(&s, &said);
        else if (sign == '{')
            skip_group(&s, '{', '}');
        else if (sign == ';' && said.ends_in_storage && said.layout >= 0)
            s.defaults[said.storage] = said.layout;
        else if (strcmp(s.token, "layout") == 0)
            read_layout(&s, &said);
        said.storage = storage < 0 ? said.storage : storage;
        said.ends_in_storage = storage >= 0 || (said.ends_in_storage && s.token[0] == ')');
        said.qualifiers |= qualifier_of(s.token);
        said.block = lg_table_find(&s.blocks, s.token);
        if (sign == '{' || sign == ';')
            said = nothing;
    }
}
