/* Fields as strided arrays of scalars. */
#include <string.h>

#include "compiler/path.h"

/* Narrows `view` to one member of the struct that it stands for. */
static void descend(lg_view *view, lg_step step)
{
    const lg_field *field = step.member->field;
    const lg_axes axes = lg_member_axes(step.member);
    const size_t length = strlen(view->path);
    lg_text path = lg_text_over(view->path + length, sizeof view->path - length);
    lg_text_add(&path, "%s%s", length ? "." : "", field->name);
    view->doc = field->doc;
    view->scalar = field->basic.scalar;
    view->offset += step.member->offset;
    for (uint32_t i = 0; i < axes.count; i++) {
        if (i < step.index_count) {
            view->offset += step.indices[i] * axes.stride[i];
        } else {
            view->shape[view->rank] = axes.shape[i];
            view->stride[view->rank++] = axes.stride[i];
            view->array_rank += i < field->rank;
        }
    }
}

static bool visit_record(const lg_record *record, const lg_view *outer,
                         bool (*visit)(const lg_view *view, void *user), void *user)
{
    for (size_t i = 0; i < record->structure->field_count; i++) {
        const lg_member *member = &record->members[i];
        lg_view view = *outer;
        descend(&view, (lg_step){.member = member});
        if (!(member->record ? visit_record(member->record, &view, visit, user)
                             : visit(&view, user)))
            return false;
    }
    return true;
}

bool lg_block_visit(const lg_block *block, bool (*visit)(const lg_view *view, void *user),
                    void *user)
{
    const lg_view whole = {.rank = 0};
    return visit_record(block->record, &whole, visit, user);
}

/* The field at the path's end, or NULL. */
static const lg_field *follow(const lg_block *block, const char *text, lg_path *path)
{
    char unread[1];
    lg_text problem = lg_text_over(unread, sizeof unread);
    if (!lg_path_parse(path, block, text, UINT32_MAX, &problem))
        return NULL;
    return path->steps[path->step_count - 1].member->field;
}

bool lg_block_view(const lg_block *block, const char *path, lg_view *view)
{
    lg_path parsed;
    const lg_field *field = follow(block, path, &parsed);
    if (!field || field->structure)
        return false;
    *view = (lg_view){.rank = 0};
    for (uint32_t i = 0; i < parsed.step_count; i++)
        descend(view, parsed.steps[i]);
    return true;
}

const lg_enum *lg_field_enum(const lg_block *block, const char *path)
{
    lg_path parsed;
    const lg_field *field = follow(block, path, &parsed);
    return field ? field->enumeration : NULL;
}

const lg_block *lg_field_referent(const lg_block *block, const char *path)
{
    lg_path parsed;
    const lg_field *field = follow(block, path, &parsed);
    return field ? field->referent : NULL;
}
