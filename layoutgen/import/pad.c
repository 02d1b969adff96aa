/* A schema places only a block's fields by offsets. Where a compiler has spread out a struct in a
 * way that no layout does, as HLSL can ask it to, padding fields do the same under scalar layout.
 */
#include "import/shader.h"

enum { WORD_BYTES = 4, MOST_PADDING_FIELDS = 256 };

static uint64_t count_elements(const shader_member *member, uint32_t first_axis)
{
    uint64_t count = 1;
    for (uint32_t i = first_axis; i < member->rank; i++)
        count *= member->lengths[i];
    return count;
}

/* Once an inner struct is padded, it ends with its last member. */
static uint64_t end_of(const shader_member *member)
{
    const lg_basic basic = member->basic;
    const shader_struct *inner = member->structure;
    if (member->rank)
        return member->offset + member->lengths[0] * member->outer_stride;
    if (inner)
        return member->offset + (inner->count ? end_of(&inner->members[inner->count - 1]) : 0);
    if (member->matrix_stride)
        return member->offset +
               member->matrix_stride * (member->row_major ? basic.rows : basic.columns);
    return member->offset + lg_scalar_size(basic.scalar) * basic.rows;
}

static void pad_struct(shader *module, shader_struct *owner, uint64_t size)
{
    shader_member *members =
        lg_arena_alloc(&module->arena, owner->count + MOST_PADDING_FIELDS, sizeof *members);
    size_t count = 0;
    uint64_t end = 0;
    for (size_t i = 0; members && i <= owner->count; i++) {
        const uint64_t next = i < owner->count ? owner->members[i].offset : size;
        for (end = lg_round_up(end, WORD_BYTES);
             end + WORD_BYTES <= next && count - i < MOST_PADDING_FIELDS; end += WORD_BYTES) {
            const char *name = lg_arena_format(&module->arena, "_pad%zu", count - i);
            members[count++] = (shader_member){
                .name = name ? name : "", .basic = {LG_UINT32, 1, 1}, .offset = end};
        }
        if (i < owner->count) {
            members[count++] = owner->members[i];
            end = end_of(&owner->members[i]);
        }
    }
    const char *name = lg_arena_format(&module->arena, "%s_padded", owner->name);
    if (!name || count <= owner->count)
        return;
    owner->name = owner->has_copies ? name : owner->name;
    owner->members = members;
    owner->count = count;
}

void shader_pad_structs_in(shader *module, const shader_struct *owner)
{
    for (const shader_member *member = owner->members; member < owner->members + owner->count;
         member++) {
        shader_struct *inner = member->structure;
        if (!inner || inner->is_padded)
            continue;
        const uint64_t inner_elements = count_elements(member, 1);
        inner->is_padded = true;
        shader_pad_structs_in(module, inner);
        pad_struct(module, inner, inner_elements ? member->outer_stride / inner_elements : 0);
    }
}
