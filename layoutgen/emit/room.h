/* Whether a language's own vector or matrix type can stand at a field's place. */
#ifndef LG_EMIT_ROOM_H
#define LG_EMIT_ROOM_H

#include "compiler/schema.h"

/* The place of one value: a field, or an element if the field is an array. */
typedef struct lg_room {
    uint64_t least, most; /* the sizes that a type may have there */
    uint64_t alignment;   /* that the place has wherever its struct is used */
} lg_room;

/* The alignment that every use of the mirror gives it. */
uint64_t lg_sure_alignment(const lg_mirror *mirror);

lg_room lg_room_of(const lg_mirror *mirror, const lg_slot *slot);

/* Of a matrix's column or row, and of a wrapper's value. */
lg_room lg_room_of_vector(const lg_mirror *mirror, const lg_slot *slot);
lg_room lg_room_in(const lg_wrapper *wrapper);

static inline bool lg_fits(lg_room room, uint64_t size, uint64_t alignment)
{
    return size >= room.least && size <= room.most && room.alignment % alignment == 0;
}

/* What lies in memory: a matrix's columns are its rows if it is row-major, and have their padding
 * as further components. */
lg_basic lg_stored_basic(const lg_slot *slot);

#endif
