/* Host structs with the device's offsets, which the outputs share.
 *
 * Every hole becomes a slot, so the host compiler has nothing to add. Some layouts need one
 * trick: a field may start in the tail padding of the struct before it, and that struct then gets a
 * second, tight mirror without the tail. */
#include <inttypes.h>
#include <string.h>

#include "compiler/passes.h"

typedef struct builder {
    lg_schema *schema;
    const lg_file *file;
    lg_mirror *mirror;
    lg_arena scratch;
    lg_table field_names;
    size_t next_padding;
} builder;

static void add_slot(builder *b, lg_slot slot)
{
    b->mirror->slots[b->mirror->slot_count++] = slot;
    b->mirror->size = slot.offset + slot.size;
}

static void pad_to(builder *b, uint64_t offset)
{
    if (offset <= b->mirror->size)
        return;
    const char *name = NULL;
    do
        name = lg_arena_format(&b->schema->arena, "_pad%zu", b->next_padding++);
    while (name && lg_table_find(&b->field_names, name));
    add_slot(b,
             (lg_slot){.name = name, .offset = b->mirror->size, .size = offset - b->mirror->size});
}

static const lg_wrapper *wrapper_for(lg_schema *schema, const lg_member *member)
{
    const lg_basic basic = member->field->basic;
    for (size_t i = 0; i < schema->wrappers.count; i++) {
        const lg_wrapper *known = schema->wrappers.items[i];
        if (known->basic.scalar == basic.scalar && known->basic.rows == basic.rows &&
            known->stride == member->stride)
            return known;
    }
    lg_wrapper *wrapper = lg_arena_alloc(&schema->arena, 1, sizeof *wrapper);
    if (!wrapper)
        return NULL;
    const lg_basic_name name = lg_basic_spell(basic);
    const char *symbol =
        lg_arena_format(&schema->arena, "lg_%s_stride%" PRIu64, name.text, member->stride);
    *wrapper = (lg_wrapper){symbol, basic, member->element_size, member->stride};
    LG_PUSH(schema, schema->wrappers, wrapper);
    return wrapper;
}

static void describe_basic(lg_schema *schema, lg_slot *slot)
{
    const lg_member *member = slot->member;
    const lg_basic basic = member->field->basic;
    if (basic.columns > 1) {
        slot->inner_rank = 2;
        slot->inner_shape[0] = member->row_major ? basic.rows : basic.columns;
        slot->inner_shape[1] = member->matrix_stride / lg_scalar_size(basic.scalar);
        if (!member->field->rank)
            slot->size = slot->inner_shape[0] * member->matrix_stride;
    } else if (member->stride > member->element_size) {
        slot->wrapper = wrapper_for(schema, member);
    } else if (basic.rows > 1) {
        slot->inner_rank = 1;
        slot->inner_shape[0] = basic.rows;
    }
}

static const lg_mirror *mirror_of(lg_schema *schema, const lg_file *file, lg_record *record,
                                  bool is_tight);

static void report_overlap(const builder *b, const lg_member *member)
{
    const lg_mirror *mirror = b->mirror;
    const bool is_scalar = mirror->record->layout == LG_SCALAR_LAYOUT;
    lg_report(b->schema, member->field->key,
              "%s starts '%.60s' at %" PRIu64 ", inside the last %s that C ends at %" PRIu64
              "; move it before '%.60s', or %s",
              is_scalar ? "scalar layout" : "HLSL packing", member->field->name, member->offset,
              is_scalar ? "element of an array" : "row of an array or matrix", mirror->size,
              mirror->slots[mirror->slot_count - 1].name,
              is_scalar ? "pad the array's struct" : "give that vectors of four, such as float4");
}

/* `limit` is where the next field starts, or where a tight mirror ought to end. */
static bool add_member(builder *b, const lg_member *member, uint64_t limit)
{
    const lg_field *field = member->field;
    lg_slot slot = {
        .name = field->name, .offset = member->offset, .size = member->size, .member = member};
    if (field->rank)
        slot.size = field->dimensions[0].length * lg_member_stride(member, 0);
    if (member->record) {
        slot.mirror = mirror_of(b->schema, b->file, member->record, false);
        if (slot.mirror && !field->rank && member->offset + slot.mirror->size > limit)
            slot.mirror = mirror_of(b->schema, b->file, member->record, true);
        if (!slot.mirror || !slot.mirror->symbol)
            return false;
        slot.size = field->rank ? slot.size : slot.mirror->size;
        slot.type_is_hidden = lg_table_find(&b->field_names, slot.mirror->symbol) != NULL;
    } else {
        describe_basic(b->schema, &slot);
    }
    if (member->offset < b->mirror->size)
        report_overlap(b, member);
    pad_to(b, member->offset);
    add_slot(b, slot);
    return true;
}

static bool add_members(builder *b, const lg_record *record, bool is_tight)
{
    const size_t count = record->structure->field_count;
    for (size_t i = 0; i < count; i++) {
        const lg_field *field = record->members[i].field;
        if (!lg_table_put(&b->field_names, &b->scratch, field->name, (void *)field))
            return false;
    }
    for (size_t i = 0; i < count; i++) {
        const uint64_t last_limit = is_tight ? record->size : UINT64_MAX;
        if (!add_member(b, &record->members[i],
                        i + 1 < count ? record->members[i + 1].offset : last_limit))
            return false;
    }
    lg_mirror *mirror = b->mirror;
    const uint64_t host_alignment = lg_widest_scalar(record->structure);
    if (is_tight) {
        mirror->packing = host_alignment;
        while (mirror->size % mirror->packing)
            mirror->packing /= 2;
    } else if (!lg_runtime_member(record)) {
        pad_to(b, lg_round_up(mirror->size, record->block ? host_alignment : record->alignment));
    }
    return true;
}

static bool has_same_slots(const lg_mirror *a, const lg_mirror *b)
{
    bool is_same = a->slot_count == b->slot_count;
    for (size_t i = 0; is_same && i < a->slot_count; i++) {
        const lg_slot *x = &a->slots[i], *y = &b->slots[i];
        is_same = x->offset == y->offset && x->size == y->size && x->mirror == y->mirror &&
                  x->wrapper == y->wrapper && !x->member == !y->member;
    }
    return is_same;
}

/* The type that the struct's own file declares for the same bytes, or NULL. */
static lg_mirror *find_original(const lg_mirror *borrowed)
{
    const lg_record *record = borrowed->record;
    for (int layout = 0; layout < LG_LAYOUT_COUNT; layout++) {
        const lg_record *own = record->structure->records[layout][record->row_major];
        if (own && !own->is_borrowed &&
            lg_layouts[layout].is_in_glsl == lg_layouts[record->layout].is_in_glsl &&
            own->mirrors[0] && own->alignment <= record->alignment &&
            has_same_slots(own->mirrors[0], borrowed))
            return own->mirrors[0];
    }
    return NULL;
}

/* NULL if memory ran out. */
static const lg_mirror *mirror_of(lg_schema *schema, const lg_file *file, lg_record *record,
                                  bool is_tight)
{
    if (record->mirrors[is_tight])
        return record->mirrors[is_tight];
    lg_mirror *mirror = lg_arena_alloc(&schema->arena, 1, sizeof *mirror);
    lg_slot *slots =
        lg_arena_alloc(&schema->arena, 2 * record->structure->field_count + 1, sizeof *slots);
    if (!mirror || !slots)
        return NULL;
    *mirror = (lg_mirror){.symbol = record->symbol, .record = record, .slots = slots};
    if (is_tight)
        mirror->symbol = lg_arena_format(&schema->arena, "%s_tight", record->symbol);
    builder b = {.schema = schema, .file = file, .mirror = mirror};
    const bool ok = add_members(&b, record, is_tight);
    lg_arena_release(&b.scratch);
    schema->arena.failed |= !ok;
    if (!ok)
        return NULL;
    mirror->index = schema->mirrors.count;
    mirror->is_borrowed = record->structure->file != file;
    lg_mirror *original = mirror->is_borrowed && !is_tight ? find_original(mirror) : NULL;
    record->mirrors[is_tight] = original ? original : mirror;
    if (!original)
        LG_PUSH(schema, schema->mirrors, mirror);
    return record->mirrors[is_tight];
}

void lg_mirror_records(lg_schema *schema, const lg_file *file)
{
    for (size_t i = file->first.records; i < schema->records.count; i++)
        mirror_of(schema, file, schema->records.items[i], false);
}
