#include "emit/lowering.h"

#include <inttypes.h>

enum { MOST_SPLIT_WORDS = 64 }; /* the largest push constants */

typedef struct lowerer {
    lg_output *output;
    const lg_shading_rules *rules;
    lg_lowered result;
    bool in_rows;
    const lg_field *culprit; /* the first that cannot be declared */
    const char *problem;
} lowerer;

const lg_lowered *lg_lowered_of(const lg_output *output, const lg_mirror *mirror)
{
    return (const lg_lowered *)output->state + mirror->index;
}

static void fail(lowerer *l, const lg_slot *slot, const char *problem)
{
    if (!l->culprit) {
        l->culprit = slot->member->field;
        l->problem = problem;
    }
}

/* What the language stores for the type, with no rows if it has nothing. Two words stand for a
 * 64-bit integer. */
static lg_basic storable(const lg_shading_rules *rules, lg_basic basic)
{
    if (rules->scalars >> basic.scalar & 1U)
        return basic;
    const bool is_pair = basic.rows == 1 && lg_scalar_size(basic.scalar) == 8;
    return (lg_basic){LG_UINT32, 1, is_pair ? 2 : 0};
}

static uint64_t vector_alignment(lg_basic basic)
{
    return lg_scalar_size(basic.scalar) * (basic.rows == 3 ? 4 : basic.rows);
}

bool lg_needs_wrapper(const lg_shading_rules *rules, const lg_wrapper *wrapper)
{
    const lg_basic stored = storable(rules, wrapper->basic);
    return stored.rows && !(rules->pads_vec3 && wrapper->stride == vector_alignment(stored));
}

static lg_form choose_matrix_form(const lowerer *l, lg_piece *piece, lg_room room)
{
    const lg_member *member = piece->first->member;
    const uint32_t own =
        member->row_major ? member->field->basic.columns : member->field->basic.rows;
    const bool is_off_rows = member->matrix_stride % LG_ROW_BYTES || room.alignment % LG_ROW_BYTES;
    /* WGSL allows two rows in a uniform, but wgpu 29 crashes on them. */
    const bool misfits_rows = l->rules->is_hlsl ? is_off_rows : piece->basic.rows == 2;
    if (piece->basic.rows > 4 || (l->in_rows && misfits_rows))
        return LG_IN_WORDS;
    if (l->rules->pads_vec3 && own == 3)
        piece->basic.rows = own;
    return piece->basic.rows == own && (l->rules->is_hlsl || !member->row_major) ? LG_NATIVE
                                                                                 : LG_RESHAPED;
}

static lg_form choose_form(const lowerer *l, lg_piece *piece)
{
    const lg_mirror *mirror = l->result.mirror;
    const lg_slot *slot = piece->first;
    const lg_field *field = slot->member->field;
    const lg_room room = lg_room_of(mirror, slot);
    const lg_basic stored = storable(l->rules, piece->basic);
    const bool is_natural =
        l->rules->has_scalar_layout && !l->in_rows && mirror->record->layout == LG_SCALAR_LAYOUT;
    const bool is_repeated = field->rank || lg_is_matrix(field);
    const bool has_tight_threes = stored.rows == 3 && is_repeated && !slot->wrapper;
    if (!stored.rows || (has_tight_threes && !is_natural) ||
        (l->in_rows && field->rank && room.alignment % LG_ROW_BYTES))
        return LG_IN_WORDS;
    piece->alignment = is_natural ? lg_scalar_size(stored.scalar) : vector_alignment(stored);
    if (room.alignment % piece->alignment)
        return LG_IN_WORDS;
    if (lg_is_matrix(field))
        return choose_matrix_form(l, piece, room);
    return slot->wrapper && lg_needs_wrapper(l->rules, slot->wrapper) ? LG_WRAPPED : LG_NATIVE;
}

static void place_struct(lowerer *l, lg_piece *piece)
{
    const lg_mirror *mirror = l->result.mirror;
    const lg_block *block = mirror->record->block;
    const lg_slot *slot = piece->first;
    const lg_lowered *inner = lg_lowered_of(l->output, slot->mirror);
    const uint64_t alignment = lg_room_of(mirror, slot).alignment;
    /* Compilers disagree on where a field follows a struct that ends within a row. */
    const bool may_end_anywhere =
        block && (block->kind == LG_PUSH_CONSTANT ||
                  slot->member == &mirror->record->members[block->body.field_count - 1]);
    piece->alignment = inner->alignment;
    if (block && block->kind == LG_REFERENCE && block->address_alignment < inner->alignment)
        fail(l, slot,
             lg_format(l->output,
                       "is more aligned than the addresses of its block; give that 'align: %" PRIu64
                       "'",
                       inner->alignment));
    else if (alignment % inner->alignment)
        fail(l, slot, "is not aligned as its fields need; give the block 'layout: std140'");
    else if (l->in_rows && (alignment % LG_ROW_BYTES || !inner->suits_rows ||
                            (slot->size % LG_ROW_BYTES && !may_end_anywhere)))
        fail(l, slot,
             "is a struct that does not keep to rows of 16 bytes; give the block 'layout: std140'");
}

/* Widens the piece to whole words, and takes in the earlier pieces that share one. */
static void gather_words(lowerer *l, lg_piece *piece)
{
    lg_lowered *result = &l->result;
    const uint64_t end = lg_round_up(piece->offset + piece->size, LG_WORD_BYTES);
    piece->offset -= piece->offset % LG_WORD_BYTES;
    for (; result->count; result->count--) {
        const lg_piece *before = &result->pieces[result->count - 1];
        if (before->offset + before->size <= piece->offset)
            break;
        piece->first = before->first;
        piece->offset = before->offset - before->offset % LG_WORD_BYTES;
        if (before->form != LG_IN_WORDS && before->first->mirror)
            fail(l, before->first,
                 "is a struct that ends within a word; pad it to a multiple of 4 bytes");
    }
    if (piece->last->mirror)
        fail(l, piece->last,
             "is a struct that starts within a word; move it to a multiple of 4 bytes");
    piece->form = LG_IN_WORDS;
    piece->size = end - piece->offset;
    piece->alignment = LG_WORD_BYTES;
}

/* Chooses between an array of words, an array of rows and a field for each word. `limit` is where
 * the piece must end. */
static void shape_words(lowerer *l, lg_piece *piece, uint64_t limit)
{
    const lg_field *field = piece->first->member->field;
    const bool is_alone = piece->first == piece->last;
    const bool keeps_scalar = is_alone && lg_scalar_size(field->basic.scalar) == LG_WORD_BYTES;
    const uint64_t whole_rows = lg_round_up(piece->size, LG_ROW_BYTES);
    piece->basic = (lg_basic){keeps_scalar ? field->basic.scalar : LG_UINT32, 1, 1};
    bool has_arrays = false;
    for (const lg_slot *slot = piece->first; slot <= piece->last; slot++)
        has_arrays |= slot->member && slot->member->field->rank;
    piece->is_split = l->in_rows || (piece->size == LG_WORD_BYTES && !has_arrays);
    if (l->in_rows && (has_arrays || piece->size > LG_ROW_BYTES) &&
        piece->offset % LG_ROW_BYTES == 0 &&
        lg_sure_alignment(l->result.mirror) % LG_ROW_BYTES == 0 &&
        piece->offset + whole_rows <= limit) {
        piece->is_split = false;
        piece->basic.rows = LG_ROW_BYTES / LG_WORD_BYTES;
        piece->size = whole_rows;
        piece->alignment = LG_ROW_BYTES;
    }
    if (piece->offset + piece->size > limit)
        fail(l, piece->last,
             "ends a struct that does not fill its last word; pad that to a multiple of 4 bytes");
    else if (piece->is_split && (piece->is_open || piece->size > MOST_SPLIT_WORDS * LG_WORD_BYTES))
        fail(l, piece->first,
             "is long and does not keep to rows of 16 bytes; give the block 'layout: std140'");
}

static void add_member(lowerer *l, const lg_slot *slot)
{
    lg_lowered *result = &l->result;
    const lg_piece *before = result->count ? &result->pieces[result->count - 1] : NULL;
    lg_piece piece = {.first = slot,
                      .last = slot,
                      .offset = slot->offset,
                      .size = slot->size,
                      .is_open = lg_is_runtime_array(slot->member->field)};
    if (slot->mirror) {
        place_struct(l, &piece);
    } else {
        piece.basic = lg_stored_basic(slot);
        piece.form = choose_form(l, &piece);
    }
    if (piece.form == LG_IN_WORDS || (before && before->offset + before->size > slot->offset))
        gather_words(l, &piece);
    result->pieces[result->count++] = piece;
}

static const char *name_piece(const lowerer *l, const lg_piece *piece)
{
    const lg_struct *owner = l->result.mirror->record->structure;
    if (piece->first == piece->last)
        return lg_field_name(l->output, owner, piece->first->name);
    return lg_new_field_name(l->output, owner,
                             lg_format(l->output, "bytes_%" PRIu64, piece->offset));
}

static lowerer lower(lg_output *output, const lg_shading_rules *rules, const lg_mirror *mirror,
                     bool in_rows)
{
    const lg_block *block = mirror->record->block;
    lg_piece *pieces = lg_arena_alloc(&output->arena, mirror->slot_count, sizeof *pieces);
    lowerer l = {output,  rules, {.mirror = mirror, .pieces = pieces, .alignment = 1},
                 in_rows, NULL,  NULL};
    for (size_t i = 0; pieces && i < mirror->slot_count; i++)
        if (mirror->slots[i].member)
            add_member(&l, &mirror->slots[i]);
    /* A shader may not reach past the range of its push constants. */
    const uint64_t end =
        !block ? mirror->size
               : lg_round_up(mirror->size,
                             block->kind == LG_PUSH_CONSTANT ? LG_WORD_BYTES : LG_ROW_BYTES);
    for (size_t i = 0; i < l.result.count; i++) {
        if (pieces[i].form == LG_IN_WORDS)
            shape_words(&l, &pieces[i], i + 1 < l.result.count ? pieces[i + 1].offset : end);
        pieces[i].name = name_piece(&l, &pieces[i]);
        if (pieces[i].alignment > l.result.alignment)
            l.result.alignment = pieces[i].alignment;
        if (!block && mirror->size % pieces[i].alignment)
            fail(&l, pieces[i].last,
                 "is in a struct that does not fill its last word; pad that to a multiple of 4 "
                 "bytes");
    }
    return l;
}

static bool is_declared_alike(const lg_lowered *a, const lg_lowered *b)
{
    bool is_same = a->count == b->count;
    for (size_t i = 0; is_same && i < a->count; i++) {
        const lg_piece *x = &a->pieces[i], *y = &b->pieces[i];
        is_same =
            x->form == y->form && x->basic.rows == y->basic.rows && x->is_split == y->is_split;
    }
    return is_same;
}

static bool is_in_rows(const lg_shading_rules *rules, const lg_record *record)
{
    const lg_block *block = record->block;
    if (!block)
        return lg_layouts[record->layout].starts_rows;
    return block->kind == LG_UNIFORM || (block->kind == LG_PUSH_CONSTANT && rules->is_hlsl);
}

/* HLSL's structs are shared between files, so their users must not change them. WGSL's can take the
 * form that a uniform needs. */
static void mark_rows(lg_lowered *all, const lg_schema *schema, const lg_shading_rules *rules)
{
    for (size_t i = schema->mirrors.count; i-- > 0;) {
        const lg_mirror *mirror = schema->mirrors.items[i];
        all[i].suits_rows |= is_in_rows(rules, mirror->record);
        for (size_t j = 0; all[i].suits_rows && !rules->is_hlsl && j < mirror->slot_count; j++)
            if (mirror->slots[j].mirror)
                all[mirror->slots[j].mirror->index].suits_rows = true;
    }
}

bool lg_lower(lg_output *output, const lg_shading_rules *rules)
{
    const lg_schema *schema = output->schema;
    lg_lowered *all = lg_arena_alloc(&output->arena, schema->mirrors.count, sizeof *all);
    output->state = all;
    if (all)
        mark_rows(all, schema, rules);
    for (size_t i = 0; all && i < schema->mirrors.count && !output->arena.failed; i++) {
        const lg_mirror *mirror = schema->mirrors.items[i];
        const lowerer own = lower(output, rules, mirror, all[i].suits_rows);
        const lowerer rows =
            own.in_rows || mirror->record->block ? own : lower(output, rules, mirror, true);
        all[i] = own.result;
        all[i].suits_rows =
            own.culprit || (!rows.culprit && is_declared_alike(&own.result, &rows.result));
        if (own.culprit) {
            all[i].alignment = 1; /* so that its users are not refused as well */
            lg_refuse(output, own.culprit->key, "%s cannot declare '%s', which %s", rules->language,
                      own.culprit->name, own.problem);
        }
    }
    return !output->arena.failed && !output->error_count;
}

const char *lg_word_name(lg_output *output, const lg_lowered *owner, const lg_piece *piece,
                         uint64_t word)
{
    if (piece->size == LG_WORD_BYTES)
        return piece->name;
    return lg_new_field_name(output, owner->mirror->record->structure,
                             lg_format(output, "%s_%" PRIu64, piece->name, word));
}

void lg_write_piece_note(lg_text *out, const lg_piece *piece)
{
    lg_text_add(out, "%6" PRIu64 "  ", piece->offset);
    for (const lg_slot *slot = piece->first; slot <= piece->last; slot++) {
        if (!slot->member)
            continue;
        lg_write_device_type(out, slot->member);
        if (piece->first != piece->last)
            lg_text_add(out, " %s%s", slot->name, slot < piece->last ? ", " : "");
    }
}
