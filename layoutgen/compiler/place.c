/* Gives every field its offset, by the rules in layouts.c. */
#include <inttypes.h>

#include "compiler/passes.h"

/* The alignment of an array, a matrix or a struct. */
static uint64_t aggregate_alignment(lg_layout layout, uint64_t alignment)
{
    return lg_layouts[layout].starts_rows && alignment < LG_ROW_BYTES ? LG_ROW_BYTES : alignment;
}

uint64_t lg_next_offset(const lg_record *record, const lg_member *member, uint64_t end)
{
    const lg_field *field = member->field;
    if (!lg_layouts[record->layout].packs_rows || field->rank || field->structure ||
        lg_is_matrix(field))
        return lg_round_up(end, member->alignment);
    const uint64_t offset = lg_round_up(end, lg_scalar_size(field->basic.scalar));
    const bool crosses = offset % LG_ROW_BYTES + member->size > LG_ROW_BYTES;
    return crosses ? lg_round_up(offset, LG_ROW_BYTES) : offset;
}

/* A matrix is an array of its columns, or of its rows if it is row-major. */
static void measure_basic(lg_member *member, lg_layout layout)
{
    const lg_basic basic = member->field->basic;
    const uint64_t scalar_size = lg_scalar_size(basic.scalar);
    const uint64_t components = member->row_major ? basic.columns : basic.rows;
    const uint64_t aligned_components = components == 3 ? 4 : components;
    member->alignment = scalar_size * (lg_layouts[layout].aligns_vectors ? aligned_components : 1);
    member->element_size = scalar_size * components;
    if (basic.columns > 1) {
        member->alignment = aggregate_alignment(layout, member->alignment);
        member->matrix_stride = lg_round_up(member->element_size, member->alignment);
        const uint64_t vectors = member->row_major ? basic.rows : basic.columns;
        const uint64_t last =
            lg_layouts[layout].pads_ends ? member->matrix_stride : member->element_size;
        member->element_size = member->matrix_stride * (vectors - 1) + last;
    }
}

/* False if the array, or one element of a runtime array, reaches the size limit. */
static bool measure_array(lg_member *member, lg_layout layout)
{
    const lg_field *field = member->field;
    const bool is_runtime = lg_is_runtime_array(field);
    member->alignment = aggregate_alignment(layout, member->alignment);
    member->stride = lg_round_up(member->element_size, member->alignment);
    member->size = member->stride;
    for (uint32_t i = is_runtime; i < field->rank && member->size < LG_SIZE_LIMIT; i++)
        member->size *= field->dimensions[i].length;
    if (member->size >= LG_SIZE_LIMIT)
        return false;
    if (is_runtime)
        member->size = 0;
    else if (!lg_layouts[layout].pads_ends)
        member->size -= member->stride - member->element_size;
    return true;
}

static bool check_explicit_offset(lg_schema *schema, const lg_record *record,
                                  const lg_member *member)
{
    const uint64_t end = record->size;
    const lg_field *field = member->field;
    const uint64_t next = lg_next_offset(record, member, field->offset > end ? field->offset : end);
    if (field->offset < end)
        lg_report(schema, field->offset_node,
                  "the field before '%.60s' ends at %" PRIu64 "; use %" PRIu64
                  " or more, and list fields in the order of their offsets",
                  field->name, end, next);
    else if (field->offset != next && lg_layouts[record->layout].packs_rows)
        lg_report(schema, field->offset_node, "%s does not let '%.60s' start here; use %" PRIu64,
                  lg_layout_names[record->layout], field->name, next);
    else if (field->offset != next)
        lg_report(schema, field->offset_node,
                  "'%.60s' must start at a multiple of %" PRIu64 "; use %" PRIu64, field->name,
                  member->alignment, next);
    return field->offset == next;
}

static lg_record *place_struct(lg_schema *schema, lg_struct *structure, lg_layout layout,
                               bool row_major);

/* Puts the member after those that `record` already has. */
static bool place_member(lg_schema *schema, lg_record *record, lg_member *member)
{
    const lg_field *field = member->field;
    const bool wants_rows = record->row_major || field->row_major;
    if (field->structure) {
        member->record = place_struct(schema, field->structure, record->layout, wants_rows);
        if (!member->record)
            return false;
        member->row_major = member->record->row_major;
        member->alignment = member->record->alignment;
        member->element_size = member->record->size;
    } else {
        member->row_major = wants_rows && lg_is_matrix(field);
        measure_basic(member, record->layout);
    }
    member->size = member->element_size;
    const bool fits = !field->rank || measure_array(member, record->layout);
    if (field->offset_node && !check_explicit_offset(schema, record, member))
        return false;
    member->offset =
        field->offset_node ? field->offset : lg_next_offset(record, member, record->size);
    record->size = member->offset + member->size;
    if (member->alignment > record->alignment)
        record->alignment = member->alignment;
    if (fits && record->size < LG_SIZE_LIMIT)
        return true;
    lg_report(schema, field->type_node,
              "with '%.60s', '%.60s' takes 2 GiB or more; shrink it, split the block, or end it in "
              "a runtime array",
              field->name, record->structure->name);
    return false;
}

static uint64_t payload_of(const lg_member *member)
{
    const lg_field *field = member->field;
    uint64_t bytes = lg_scalar_size(field->basic.scalar) * field->basic.columns * field->basic.rows;
    if (member->record)
        bytes = member->record->size - member->record->padding;
    for (uint32_t i = 0; i < field->rank; i++)
        bytes *= field->dimensions[i].length;
    return bytes;
}

/* NULL if the struct is broken, which it may become here. */
static lg_record *place(lg_schema *schema, lg_struct *structure, lg_record start)
{
    if (structure->is_broken)
        return NULL;
    lg_record *record = lg_arena_alloc(&schema->arena, 1, sizeof *record);
    start.members = lg_arena_alloc(&schema->arena, structure->field_count, sizeof *start.members);
    if (!record || !start.members)
        return NULL;
    *record = start;
    record->structure = structure;
    record->alignment = aggregate_alignment(record->layout, 1);
    for (size_t i = 0; i < structure->field_count; i++) {
        record->members[i].field = &structure->fields[i];
        if (!place_member(schema, record, &record->members[i])) {
            structure->is_broken = true;
            return NULL;
        }
    }
    record->size = lg_record_size(record, record->size);
    record->padding = record->size;
    for (size_t i = 0; i < structure->field_count; i++)
        record->padding -= payload_of(&record->members[i]);
    LG_PUSH(schema, schema->records, record);
    return record;
}

static lg_record *place_struct(lg_schema *schema, lg_struct *structure, lg_layout layout,
                               bool row_major)
{
    row_major = structure->order == LG_ROW_MAJOR || (row_major && structure->order);
    lg_record **record = &structure->records[layout][row_major];
    if (!*record)
        *record = place(schema, structure, (lg_record){.layout = layout, .row_major = row_major});
    return *record;
}

static int count_layouts(const lg_struct *structure)
{
    int count = 0;
    for (int layout = 0; layout < LG_LAYOUT_COUNT; layout++)
        count += structure->records[layout][0] || structure->records[layout][1];
    return count;
}

/* Names the records from `first` on. Those before keep the names that they have. The name
 * of a borrowed record says all about it, so that every file that borrows it agrees. */
static void name_records(lg_schema *schema, const lg_file *file, size_t first)
{
    for (size_t i = first; i < schema->records.count; i++)
        schema->records.items[i]->is_borrowed = schema->records.items[i]->structure->file != file;
    for (size_t i = first; i < schema->records.count; i++) {
        lg_record *record = schema->records.items[i];
        const lg_struct *structure = record->structure;
        const bool by_layout = record->is_borrowed || count_layouts(structure) > 1;
        const char *order = "";
        const lg_record *other = structure->records[record->layout][!record->row_major];
        if (record->is_borrowed && record->row_major)
            order = structure->order == LG_ROW_MAJOR ? "" : "_row_major";
        else if (record->is_borrowed)
            order = other && !other->is_borrowed ? "_column_major" : "";
        else if (other)
            order = record->row_major             ? "_row_major"
                    : first > file->first.records ? "_column_major"
                                                  : "";
        record->symbol =
            lg_arena_format(&schema->arena, "%s%s%s%s", structure->symbol, by_layout ? "_" : "",
                            by_layout ? lg_layout_names[record->layout] : "", order);
    }
}

void lg_place_records(lg_schema *schema, const lg_file *file)
{
    for (size_t i = file->first.blocks; i < schema->blocks.count; i++) {
        lg_block *block = schema->blocks.items[i];
        block->record =
            place(schema, &block->body, (lg_record){.block = block, .layout = block->layout});
    }
    name_records(schema, file, file->first.records);

    /* A struct that no block uses gets std430, and must not rename the types that blocks do use. */
    const size_t used = schema->records.count;
    for (size_t i = schema->structs.count; i-- > file->first.structs;)
        if (count_layouts(schema->structs.items[i]) == 0)
            place_struct(schema, schema->structs.items[i], LG_STD430, false);
    name_records(schema, file, used);
}
