#include "emit/accessor.h"

#include <inttypes.h>
#include <string.h>

static lg_scalar widen(lg_scalar scalar)
{
    if (lg_scalar_size(scalar) >= LG_WORD_BYTES)
        return scalar;
    if (scalar == LG_FLOAT16)
        return LG_FLOAT32;
    return scalar == LG_INT8 || scalar == LG_INT16 ? LG_INT32 : LG_UINT32;
}

const char *lg_index_sum(lg_output *output, const lg_accessor *a, uint64_t unit)
{
    const lg_member *member = a->slot->member;
    const char *sum = "";
    for (uint32_t i = 0; i < member->field->rank; i++) {
        const uint64_t step = lg_member_stride(member, i) / unit;
        sum = lg_format(output, "%s%s%s%s", sum, i ? " + " : "",
                        step == 1 ? "" : lg_format(output, "%" PRIu64 " * ", step), a->indices[i]);
    }
    return sum;
}

lg_accessor lg_accessor_for(lg_output *output, const lg_lowered *owner, const lg_piece *piece,
                            const lg_slot *slot, const char *holder, const char *variable)
{
    const lg_field *field = slot->member->field;
    lg_accessor a = {.owner = owner,
                     .piece = piece,
                     .slot = slot,
                     .holder = holder,
                     .place = variable ? variable : lg_format(output, "%s%s", holder, piece->name),
                     .type = field->basic,
                     .value = lg_local_name(output, "value")};
    for (uint32_t i = 0; i < field->rank; i++)
        a.indices[i] = lg_index_name(output, i);
    if (piece->form != LG_IN_WORDS)
        return a;
    a.type.scalar = widen(a.type.scalar);
    if (field->rank) {
        a.counts_bytes = slot->member->stride % LG_WORD_BYTES != 0;
        a.at = lg_local_name(output, a.counts_bytes ? "first_byte" : "first_word");
        a.start = lg_index_sum(output, &a, a.counts_bytes ? 1 : LG_WORD_BYTES);
        if (strcmp(a.start, a.indices[0]) == 0) {
            a.at = a.start;
            a.start = NULL;
        }
        a.copies_words = piece->is_split;
        a.place = a.copies_words ? lg_local_name(output, "words") : a.place;
    }
    return a;
}

const char *lg_stored_matrix(lg_output *output, const lg_accessor *a)
{
    const char *matrix = a->place;
    for (uint32_t i = 0; i < a->slot->member->field->rank; i++)
        matrix = lg_format(output, "%s[%s]", matrix, a->indices[i]);
    return matrix;
}

uint64_t lg_component_offset(const lg_member *member, uint32_t column, uint32_t row)
{
    const uint64_t size = lg_scalar_size(member->field->basic.scalar);
    return member->row_major ? row * member->matrix_stride + column * size
                             : column * member->matrix_stride + row * size;
}

static const char *plus(lg_output *output, const char *variable, uint64_t constant)
{
    return constant ? lg_format(output, "%s + %" PRIu64, variable, constant) : variable;
}

static const char *grouped(lg_output *output, const char *variable, uint64_t constant)
{
    return constant ? lg_format(output, "(%s)", plus(output, variable, constant)) : variable;
}

/* The word that holds `byte`, which counts from the piece's start for the first element. */
static const char *word_at(lg_output *output, const lg_accessor *a, uint64_t byte)
{
    const uint64_t word = byte / LG_WORD_BYTES;
    const bool is_in_rows = a->piece->basic.rows > 1;
    if (!a->at && a->piece->is_split)
        return lg_format(output, "%s%s", a->holder, lg_word_name(output, a->owner, a->piece, word));
    if (!a->at && is_in_rows)
        return lg_format(output, "%s[%" PRIu64 "][%" PRIu64 "]", a->place, word / 4, word % 4);
    if (!a->at)
        return lg_format(output, "%s[%" PRIu64 "]", a->place, word);
    const char *index = a->counts_bytes ? lg_format(output, "%s / 4", grouped(output, a->at, byte))
                                        : (is_in_rows ? grouped : plus)(output, a->at, word);
    if (is_in_rows)
        return lg_format(output, "%s[%s / 4][%s %% 4]", a->place, index, index);
    return lg_format(output, "%s[%s]", a->place, index);
}

lg_bits lg_find_bits(lg_output *output, const lg_accessor *a, uint32_t column, uint32_t row)
{
    const lg_member *member = a->slot->member;
    const uint64_t byte =
        member->offset - a->piece->offset + lg_component_offset(member, column, row);
    lg_bits bits = {.word = word_at(output, a, byte)};
    if (lg_scalar_size(member->field->basic.scalar) > LG_WORD_BYTES)
        bits.next_word = word_at(output, a, byte + LG_WORD_BYTES);
    if (a->counts_bytes)
        bits.shift = lg_format(output, "(%s %% 4 * 8)", grouped(output, a->at, byte));
    else if (byte % LG_WORD_BYTES)
        bits.shift = lg_format(output, "%" PRIu64, byte % LG_WORD_BYTES * 8);
    return bits;
}

const char *lg_value_component(lg_output *output, const lg_accessor *a, uint32_t column,
                               uint32_t row, bool rows_first)
{
    if (a->type.columns > 1)
        return lg_format(output, "%s[%u][%u]", a->value, (unsigned)(rows_first ? row : column),
                         (unsigned)(rows_first ? column : row));
    return a->type.rows > 1 ? lg_format(output, "%s[%u]", a->value, (unsigned)row) : a->value;
}
