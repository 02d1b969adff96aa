/* What can be changed in sheets between steps. */
#include "layers/sheet/stage.h"

static const double most = 1e6;

static void add_number(lam_tunables *list, const char *owner, const char *group, const char *key,
                       double *value, double least, double greatest)
{
    char path[2 * LAM_NAME_SIZE];
    (void)snprintf(path, sizeof path, "%s.%s", group, key);
    lam_tunables_add(list, owner, path,
                     (lam_tunable){.values = value, .count = 1, .least = least, .most = greatest});
}

static void list_sheet(lam_sheet *sheet, lam_tunables *list)
{
    const char *name = sheet->layer.name;
    for (size_t i = 0; i < sheet->projection_count; i++) {
        lam_projection *projection = &sheet->projections[i];
        add_number(list, name, projection->name, "strength", &projection->strength,
                   projection->divides ? 0 : -most, most);
        if (projection->learns)
            add_number(list, name, projection->name, "rate", &projection->rate, 0, most);
        if (projection->divides)
            add_number(list, name, projection->name, "constant", &sheet->divisor, 1 / most, most);
    }
    if (sheet->adapts) {
        add_number(list, name, "homeostasis", "rate", &sheet->adaptation, 0, most);
        add_number(list, name, "homeostasis", "target", &sheet->target, 0, most);
    }
}

static void list_tunables(lam_stage *stage, lam_tunables *list)
{
    lam_pattern *pattern = &stage->model->pattern;
    for (size_t i = stage->layer_count; i-- > 0;)
        list_sheet(lam_sheet_at(stage, i), list);
    if (!lam_sheets_draw_afresh(stage))
        return;
    add_number(list, "data", "pattern", "contrast", &pattern->contrast, 0, most);
    if (pattern->kind != LAM_PATTERN_NOISE) {
        add_number(list, "data", "pattern", "angle.0", &pattern->angles[0], -720, 720);
        add_number(list, "data", "pattern", "angle.1", &pattern->angles[1], -720, 720);
    }
}

static uint32_t count_response_steps(const lam_layer *layer)
{
    const lam_sheet *sheet = (const lam_sheet *)layer;
    return sheet->afferent_count < sheet->projection_count ? sheet->settle_steps : 1;
}

const lam_family_steering lam_sheet_steering = {.list_tunables = list_tunables,
                                                .count_response_steps = count_response_steps};
