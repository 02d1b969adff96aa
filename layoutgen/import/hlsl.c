/* Takes back what HLSL and Slang compilers do to types on their way to SPIR-V. */
#include <string.h>

#include "import/shader.h"
#include "support/words.h"

static void transpose(shader_member *matrix)
{
    matrix->basic = (lg_basic){matrix->basic.scalar, matrix->basic.rows, matrix->basic.columns};
    matrix->row_major = !matrix->row_major;
}

static bool is_named(const shader_struct *structure, const char *start)
{
    return structure && structure->count == 1 && lg_after(structure->name, start);
}

/* Slang puts a struct around an array, and stores some matrices as an array in a struct. */
static void unwrap(shader_member *member)
{
    const shader_struct *wrapper = member->structure;
    const bool is_matrix = is_named(wrapper, "_MatrixStorage_") && wrapper->members->rank == 1;
    if (!is_matrix && !is_named(wrapper, "_Array_"))
        return;
    const shader_member *inner = wrapper->members;
    if (member->rank + inner->rank > LG_MAX_RANK)
        return;
    member->structure = inner->structure;
    member->referent = inner->referent;
    member->basic = inner->basic;
    member->row_major = inner->row_major;
    member->matrix_stride = is_matrix ? inner->outer_stride : inner->matrix_stride;
    if (is_matrix) {
        member->basic.columns = (uint32_t)inner->lengths[0];
        if (!strstr(wrapper->name, "ColMajor"))
            transpose(member);
        return;
    }
    member->outer_stride = member->rank ? member->outer_stride : inner->outer_stride;
    for (uint32_t i = 0; i < inner->rank; i++)
        member->lengths[member->rank++] = inner->lengths[i];
}

void shader_restore_member(const shader *module, shader_member *member)
{
    /* SPIR-V gets the rows of an HLSL matrix as its columns. */
    if (module->is_hlsl && !member->structure && member->basic.columns > 1)
        transpose(member);
    else if (module->is_slang)
        unwrap(member);
}

enum { BY_COLUMNS = 1, BY_ROWS = 2, IS_KNOWN = 4 };

/* The orders of the matrices inside. */
static unsigned find_orders(shader_struct *owner)
{
    if (owner->orders)
        return owner->orders;
    owner->orders = IS_KNOWN;
    for (size_t i = 0; i < owner->count; i++) {
        const shader_member *member = &owner->members[i];
        if (member->structure)
            owner->orders |= find_orders(member->structure);
        else if (member->basic.columns > 1)
            owner->orders |= member->row_major ? BY_ROWS : BY_COLUMNS;
    }
    return owner->orders;
}

static void make_column_major(shader_member *member)
{
    shader_struct *inner = member->structure;
    if (!inner && member->row_major)
        transpose(member);
    member->row_major = false;
    if (!inner || !(find_orders(inner) & BY_ROWS))
        return;
    inner->orders = IS_KNOWN | BY_COLUMNS;
    for (size_t i = 0; i < inner->count; i++)
        make_column_major(&inner->members[i]);
}

void shader_unmix_matrices(shader *module)
{
    bool is_mixed = false;
    for (int pass = 0; pass < 2; pass++) {
        for (size_t i = 0; i < module->blocks.count; i++) {
            const shader_struct *body = module->blocks.items[i]->body;
            for (shader_member *member = body->members; member < body->members + body->count;
                 member++) {
                if (member->structure && pass == 0)
                    is_mixed |= find_orders(member->structure) == (IS_KNOWN | BY_COLUMNS | BY_ROWS);
                else if (member->structure && is_mixed)
                    make_column_major(member);
            }
        }
    }
}
