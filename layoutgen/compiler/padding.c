#include "compiler/padding.h"

#include <inttypes.h>

enum { ALIGNMENT_COUNT = 6 }; /* 1 to 32 bytes, for a dvec4 */

/* Says why the member is aligned as it is. */
static void write_alignment_rule(lg_text *rule, const lg_record *record, const lg_member *member)
{
    const lg_field *field = member->field;
    const char *kind = field->rank ? "array" : field->structure ? "struct" : "matrix";
    const bool is_aggregate = field->rank || field->structure || lg_is_matrix(field);
    const lg_layout_rules *rules = &lg_layouts[record->layout];
    const bool is_packed = !rules->aligns_vectors || (rules->packs_rows && !is_aggregate);
    const uint64_t alignment =
        is_packed && !is_aggregate ? lg_scalar_size(field->basic.scalar) : member->alignment;
    if (rules->starts_rows && is_aggregate && alignment == LG_ROW_BYTES) {
        lg_text_add(rule, "%s aligns every %s to 16", lg_layout_names[record->layout], kind);
        return;
    }
    if (rules->packs_rows && !is_aggregate && field->basic.rows > 1 &&
        member->offset % LG_ROW_BYTES == 0) {
        lg_text_add(rule, "%s lets no vector cross a multiple of 16",
                    lg_layout_names[record->layout]);
        return;
    }
    lg_text_add(rule, "%s is aligned to %" PRIu64, field->type_name, alignment);
    if (field->structure)
        lg_text_add(rule, ", like its most aligned field");
    else if (is_packed && field->basic.rows > 1)
        lg_text_add(rule, ", like its components");
    else if (lg_is_matrix(field))
        lg_text_add(rule, ", like its %ss", lg_inner_part(member));
    else if (field->basic.rows == 3)
        lg_text_add(rule, ", like a vector of four");
    else
        lg_text_add(rule, ", its own size");
}

lg_hole lg_hole_before(const lg_record *record, size_t index)
{
    const bool is_tail = index == record->structure->field_count;
    const lg_member *member = &record->members[index];
    lg_hole hole = {.offset = index ? member[-1].offset + member[-1].size : 0};
    hole.size = (is_tail ? record->size : member->offset) - hole.offset;
    lg_text rule = lg_text_over(hole.rule, sizeof hole.rule);
    if (!hole.size)
        return hole;
    if (is_tail && lg_layouts[record->layout].starts_rows && record->alignment == LG_ROW_BYTES)
        lg_text_add(&rule, "%s rounds every struct's size up to a multiple of 16",
                    lg_layout_names[record->layout]);
    else if (is_tail)
        lg_text_add(&rule, "a struct's size is a multiple of its alignment, %" PRIu64,
                    record->alignment);
    else if (member->offset > lg_next_offset(record, member, hole.offset))
        lg_text_add(&rule, "the schema sets the offset");
    else
        write_alignment_rule(&rule, record, member);
    return hole;
}

const char *lg_inner_part(const lg_member *member)
{
    if (!lg_is_matrix(member->field))
        return "element";
    return member->row_major ? "row" : "column";
}

lg_hole lg_hole_inside(const lg_record *record, const lg_member *member)
{
    const lg_basic basic = member->field->basic;
    uint64_t stride = member->stride;
    lg_hole hole = {.offset = member->element_size};
    if (lg_is_matrix(member->field)) {
        stride = member->matrix_stride;
        hole.offset =
            lg_scalar_size(basic.scalar) * (member->row_major ? basic.columns : basic.rows);
    }
    hole.size = stride ? stride - hole.offset : 0;
    lg_text rule = lg_text_over(hole.rule, sizeof hole.rule);
    if (lg_layouts[record->layout].starts_rows &&
        (stride == LG_ROW_BYTES || !lg_layouts[record->layout].aligns_vectors))
        lg_text_add(&rule, "%s rounds every stride up to a multiple of 16",
                    lg_layout_names[record->layout]);
    else if (member->record)
        write_alignment_rule(&rule, record, member);
    else
        lg_text_add(&rule, "a vector of three is aligned to %" PRIu64 ", like one of four", stride);
    return hole;
}

/* Members of one alignment either end on a multiple of it or leave room, as a vec3 does. */
static bool is_in_group(const lg_member *member, int group)
{
    const bool leaves_room = member->size % member->alignment != 0;
    return member->alignment == UINT64_C(1) << (ALIGNMENT_COUNT - 1 - group / 2) &&
           leaves_room == (group % 2 == 1);
}

bool lg_find_order(lg_order *order, lg_arena *arena, const lg_record *record)
{
    const lg_member *members = record->members;
    const size_t count = record->structure->field_count;
    const size_t movable = count - (lg_runtime_member(record) != NULL);
    order->size = UINT64_MAX;
    order->members = (const lg_member **)lg_arena_alloc(arena, count, sizeof(lg_member *));
    if (!order->members)
        return false;
    for (size_t i = 0; i < count; i++)
        if (members[i].field->offset_node)
            return true;

    /* Each turn takes the member that needs the least padding; ties go to the most aligned. */
    size_t next[2 * ALIGNMENT_COUNT] = {0};
    uint64_t end = 0;
    for (size_t turn = 0; turn < count; turn++) {
        size_t *best = NULL;
        for (int group = 0; group < 2 * ALIGNMENT_COUNT; group++) {
            size_t *head = &next[group];
            while (*head < movable && !is_in_group(&members[*head], group))
                ++*head;
            if (*head < movable && (!best || lg_next_offset(record, &members[*head], end) <
                                                 lg_next_offset(record, &members[*best], end)))
                best = head;
        }
        const lg_member *chosen = &members[best ? (*best)++ : movable];
        order->members[turn] = chosen;
        end = lg_next_offset(record, chosen, end) + chosen->size;
    }
    order->size = lg_record_size(record, end);
    return true;
}
