/* Holds a schema's block against a shader's, field by field. */
#include <inttypes.h>
#include <string.h>

#include "import/shader.h"

typedef shader_comparison comparison;

typedef struct shader_pair {
    const lg_block *block;
    const shader_block *found;
} shader_pair;

void shader_spell_type(lg_text *out, const shader_member *member, bool names_referent)
{
    const lg_basic_name basic = lg_basic_spell(member->basic);
    if (member->referent && names_referent)
        lg_text_add(out, "%s", member->referent->name);
    else
        lg_text_add(out, "%s", member->structure ? member->structure->name : basic.text);
    for (uint32_t i = 0; i < member->rank; i++) {
        if (member->lengths[i])
            lg_text_add(out, "[%" PRIu64 "]", member->lengths[i]);
        else
            lg_text_add(out, "[]");
    }
}

static void start_line(comparison *c, const char *name)
{
    c->differences++;
    lg_text_add(c->out, "%s%s.%s: ", c->line_start, c->path.failed ? "" : c->path.data, name);
}

static void compare_number(comparison *c, const char *name, const char *what, uint64_t expected,
                           uint64_t found)
{
    if (expected == found)
        return;
    start_line(c, name);
    lg_text_add(c->out, "%s %" PRIu64 " in the schema, %" PRIu64 " in the shader\n", what, expected,
                found);
}

static lg_scalar stored_scalar(lg_basic basic)
{
    return basic.scalar == LG_BOOL ? LG_UINT32 : basic.scalar;
}

/* A struct's name is no part of its layout. */
static bool has_same_type(const lg_field *field, const shader_member *found)
{
    bool is_same = field->rank == found->rank && !field->structure == !found->structure;
    for (uint32_t i = 0; is_same && i < field->rank; i++)
        is_same = field->dimensions[i].length == found->lengths[i];
    const lg_basic a = field->basic;
    const lg_basic b = found->basic;
    return is_same && (field->structure || (stored_scalar(a) == stored_scalar(b) &&
                                            a.columns == b.columns && a.rows == b.rows));
}

/* Other ways to declare the same bytes, by hand or as layoutgen does. */

/* Whether the name ends in `stem` and a number. */
static bool is_numbered(const char *name, const char *stem)
{
    size_t length = strlen(name);
    const size_t whole = length;
    while (length && name[length - 1] >= '0' && name[length - 1] <= '9')
        length--;
    return length < whole && length >= strlen(stem) &&
           strncmp(name + length - strlen(stem), stem, strlen(stem)) == 0;
}

static uint64_t size_of_numbers(const shader_member *found)
{
    if (found->rank)
        return found->lengths[0] * found->outer_stride;
    return lg_scalar_size(found->basic.scalar) * found->basic.rows;
}

/* Looks through a struct that only pads an array's element, and sees a matrix by its bytes. */
static shader_member see_as(const comparison *c, const lg_record *record, const lg_member *member,
                            shader_member found)
{
    const lg_field *field = member->field;
    const shader_struct *wrapper = field->structure || !field->rank ? NULL : found.structure;
    bool is_wrapper =
        wrapper && wrapper->count && !wrapper->members->offset && !wrapper->members->rank;
    for (size_t i = 1; is_wrapper && i < wrapper->count; i++)
        is_wrapper = is_numbered(wrapper->members[i].name, "_pad");
    if (is_wrapper && !wrapper->members->matrix_stride) {
        found.basic = wrapper->members->basic;
        found.structure = wrapper->members->structure;
    }
    if (!lg_is_matrix(field) || !found.matrix_stride ||
        (!c->module->is_hlsl && lg_layouts[record->layout].is_in_glsl))
        return found;
    /* HLSL's matrices multiply from either side, so only their vectors in memory count. */
    const uint32_t vectors = member->row_major ? field->basic.rows : field->basic.columns;
    const uint32_t length = member->row_major ? field->basic.columns : field->basic.rows;
    const uint32_t found_length = found.row_major ? found.basic.columns : found.basic.rows;
    if (vectors == (found.row_major ? found.basic.rows : found.basic.columns) &&
        (found_length == length ||
         found_length * lg_scalar_size(found.basic.scalar) == member->matrix_stride)) {
        found.basic = (lg_basic){found.basic.scalar, field->basic.columns, field->basic.rows};
        found.row_major = member->row_major;
    }
    return found;
}

/* Whether `found` is a plain array of words, or of rows of them, with just the member's bytes. */
static bool is_in_words(const comparison *c, const lg_member *member, const shader_member *found)
{
    const lg_field *field = member->field;
    const uint64_t scalar_size = lg_scalar_size(field->basic.scalar);
    const uint64_t unit = 4 * found->basic.rows;
    const lg_scalar word = scalar_size == 4 ? stored_scalar(field->basic) : LG_UINT32;
    const bool is_words =
        !found->structure && found->basic.scalar == word && found->basic.columns == 1 &&
        (found->basic.rows == 1 || found->basic.rows == 4) &&
        (found->rank ? found->rank == 1 && found->outer_stride == unit : scalar_size == 1);
    const bool is_one_word = !field->rank && field->basic.rows == 1 && scalar_size == 4;
    const uint64_t skipped = member->offset - found->offset;
    if (!c->module->is_hlsl || field->structure || !is_words || is_one_word ||
        skipped >= (scalar_size < 4 ? 4 : 1))
        return false;
    if (lg_is_runtime_array(field)) /* only if no structured buffer has its stride */
        return !size_of_numbers(found) && found->basic.rows == 1 &&
               (scalar_size == 1 || member->stride % 3 == 0);
    const uint64_t size =
        field->rank ? field->dimensions[0].length * lg_member_stride(member, 0) : member->size;
    return lg_round_up(skipped + size, unit) == size_of_numbers(found);
}

/* Whether `found` is one of the words that stand for the member, or for it and its neighbours. */
static bool is_word_of(const comparison *c, const lg_member *member, const shader_member *found)
{
    const char *name = member->field->name;
    const size_t length = strlen(name);
    const bool is_named_so =
        strncmp(found->name, "bytes_", 6) == 0 ||
        (strncmp(found->name, name, length) == 0 && is_numbered(found->name + length, "_"));
    return c->module->is_hlsl && is_named_so && !found->structure && !member->record &&
           found->offset < member->offset + (member->size ? member->size : 1) &&
           (member->offset < found->offset + size_of_numbers(found) || !size_of_numbers(found));
}

/* Slang points to a struct of nothing but an open array as to a uint. */
static bool is_erased(const comparison *c, const lg_block *block, const shader_block *found)
{
    const shader_member *items = found->body->members;
    return c->module->is_slang && lg_is_runtime_array(block->body.fields) &&
           shader_is_bare_array(found) && items->basic.scalar == LG_UINT32 &&
           items->basic.rows == 1;
}

/* Each pair is compared once, where it is first met. */
static bool is_new_pair(comparison *c, const void *own, const void *found)
{
    const char *key = lg_arena_format(&c->arena, "%p %p", own, found);
    return key && !lg_table_find(&c->pairs, key) && lg_table_put(&c->pairs, &c->arena, key, c);
}

static void add_pending(comparison *c, const lg_block *block, const shader_block *found)
{
    shader_pair *pair =
        is_new_pair(c, block, found) ? lg_arena_alloc(&c->arena, 1, sizeof *pair) : NULL;
    if (pair) {
        *pair = (shader_pair){block, found};
        lg_table_put(&c->reached, &c->arena, found->name, (void *)block);
        LG_PUSH(c, c->pending, pair);
    }
}

static void compare_struct(comparison *c, const lg_record *record, const shader_struct *found);

static void compare_member(comparison *c, const lg_member *member, const shader_member *found)
{
    const lg_field *field = member->field;
    const char *name = field->name;
    compare_number(c, name, "offset", member->offset, found->offset);
    if (!has_same_type(field, found)) {
        start_line(c, name);
        lg_spell_type(c->out, field);
        lg_text_add(c->out, " in the schema, ");
        shader_spell_type(c->out, found, true);
        lg_text_add(c->out, " in the shader\n");
    } else if (field->rank) {
        compare_number(c, name, "array stride", lg_member_stride(member, 0), found->outer_stride);
    }
    if (member->matrix_stride && found->matrix_stride && member->row_major != found->row_major) {
        start_line(c, name);
        lg_text_add(c->out, "%s-major in the schema, %s-major in the shader\n",
                    member->row_major ? "row" : "column", found->row_major ? "row" : "column");
    } else if (member->matrix_stride && found->matrix_stride) {
        compare_number(c, name, "matrix stride", member->matrix_stride, found->matrix_stride);
    }
    if (c->follows_pointers && field->referent && found->referent &&
        !is_erased(c, field->referent, found->referent))
        add_pending(c, field->referent, found->referent);
    if (member->record && found->structure) {
        const size_t path_length = c->path.length;
        lg_text_add(&c->path, ".%s", name);
        compare_struct(c, member->record, found->structure);
        lg_text_cut(&c->path, path_length);
    }
}

/* Takes the words that stand for the member off `unmatched`. `next` moves along the shader's
 * members, which are in order too. */
static bool match_words(comparison *c, const lg_member *member, const shader_struct *found,
                        size_t *next, lg_table *unmatched)
{
    bool is_there = false;
    while (*next + 1 < found->count && found->members[*next + 1].offset <= member->offset)
        ++*next;
    for (size_t i = *next; i < found->count && is_word_of(c, member, &found->members[i]); i++) {
        lg_table_put(unmatched, &c->arena, found->members[i].name, NULL);
        is_there = true;
    }
    return is_there;
}

static void compare_struct(comparison *c, const lg_record *record, const shader_struct *found)
{
    const size_t count = record->structure->field_count;
    lg_table unmatched = {0};
    size_t next = 0;
    if (!is_new_pair(c, record, found))
        return;
    for (size_t i = 0; i < found->count; i++) {
        shader_member *member = &found->members[i];
        const bool by_position = member->is_nameless && i < count;
        lg_table_put(&unmatched, &c->arena,
                     by_position ? record->members[i].field->name : member->name, member);
    }
    for (const lg_member *member = record->members; member < record->members + count; member++) {
        const char *name = member->field->name;
        const char *key = lg_table_find(&unmatched, name) || !c->module->is_hlsl
                              ? name
                              : lg_arena_format(&c->arena, "%s_", name);
        const shader_member *match = key ? lg_table_find(&unmatched, key) : NULL;
        /* Slang leaves the open array of a pointer's struct out of its type. */
        const bool is_left_out = c->module->is_slang && lg_is_runtime_array(member->field) &&
                                 record->block->kind == LG_REFERENCE;
        if (match) {
            const shader_member seen = see_as(c, record, member, *match);
            if (has_same_type(member->field, &seen) || !is_in_words(c, member, match))
                compare_member(c, member, &seen);
            lg_table_put(&unmatched, &c->arena, key, NULL);
        } else if (!match_words(c, member, found, &next, &unmatched) && !is_left_out &&
                   !is_numbered(name, "_pad")) {
            start_line(c, name);
            lg_text_add(c->out, "at offset %" PRIu64 " in the schema, not in the shader\n",
                        member->offset);
        }
    }
    for (const shader_member *member = found->members; member < found->members + found->count;
         member++) {
        if (lg_table_find(&unmatched, member->name) == member &&
            !is_numbered(member->name, "_pad")) {
            start_line(c, member->name);
            lg_text_add(c->out, "not in the schema, at offset %" PRIu64 " in the shader\n",
                        member->offset);
        }
    }
}

/* A structured buffer or a pointer may stand for a block of one element. */
static const shader_struct *body_for(const lg_block *block, const shader_block *found)
{
    const shader_member *items = found->body->members;
    if (!shader_is_bare_array(found) || !items->structure || items->rank > 1)
        return found->body;
    const bool is_array_too = block->body.field_count == 1 && lg_runtime_member(block->record);
    return is_array_too && items->structure->count ? found->body : items->structure;
}

void shader_compare(shader_comparison *c, const lg_block *block, const shader_block *found)
{
    size_t next = c->pending.count;
    for (add_pending(c, block, found); next < c->pending.count; next++) {
        const shader_pair pair = *c->pending.items[next];
        lg_text_cut(&c->path, 0);
        lg_text_add(&c->path, "%s", pair.block->body.name);
        compare_struct(c, pair.block->record, body_for(pair.block, pair.found));
    }
    c->out->failed |= c->path.failed || c->arena.failed;
}

void shader_comparison_release(shader_comparison *c)
{
    lg_text_release(&c->path);
    lg_arena_release(&c->arena);
}
