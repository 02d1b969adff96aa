#include "emit/room.h"

enum { BUFFER_ALIGNMENT = 32 }; /* as much as any type asks for */

static uint64_t common_alignment(uint64_t alignment, uint64_t bytes)
{
    while (bytes % alignment)
        alignment /= 2;
    return alignment;
}

uint64_t lg_sure_alignment(const lg_mirror *mirror)
{
    const lg_block *block = mirror->record->block;
    if (block)
        return block->kind == LG_REFERENCE ? block->address_alignment : BUFFER_ALIGNMENT;
    return mirror->packing ? mirror->packing : mirror->record->alignment;
}

/* Where the next member starts, or the mirror ends. */
static uint64_t slot_limit(const lg_mirror *mirror, const lg_slot *slot)
{
    const lg_slot *end = mirror->slots + mirror->slot_count;
    const lg_slot *last = slot + 1 < end && !slot[1].member ? slot + 1 : slot;
    return last->offset + last->size;
}

lg_room lg_room_of(const lg_mirror *mirror, const lg_slot *slot)
{
    const lg_member *member = slot->member;
    const uint64_t alignment = common_alignment(lg_sure_alignment(mirror), slot->offset);
    if (member->field->rank)
        return (lg_room){member->stride, member->stride,
                         common_alignment(alignment, member->stride)};
    const uint64_t most =
        member->matrix_stride ? slot->size : slot_limit(mirror, slot) - slot->offset;
    return (lg_room){slot->size, most, alignment};
}

lg_room lg_room_of_vector(const lg_mirror *mirror, const lg_slot *slot)
{
    const uint64_t stride = slot->member->matrix_stride;
    return (lg_room){stride, stride, common_alignment(lg_room_of(mirror, slot).alignment, stride)};
}

lg_room lg_room_in(const lg_wrapper *wrapper)
{
    return (lg_room){wrapper->size, wrapper->size, common_alignment(LG_ROW_BYTES, wrapper->stride)};
}

lg_basic lg_stored_basic(const lg_slot *slot)
{
    const lg_basic basic = slot->member->field->basic;
    if (basic.columns == 1)
        return basic;
    return (lg_basic){basic.scalar, (uint32_t)slot->inner_shape[0], (uint32_t)slot->inner_shape[1]};
}
