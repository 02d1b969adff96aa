#include "views/variable.h"

#include <stdio.h>

/* A float cannot hold a moment, so a panel has the days since the origin. */
static lam_number_text spell_date(double value, const void *user)
{
    const lam_variable *variable = user;
    if (variable->kind == LAM_VARIABLE_DATE)
        value = variable->origin + value * LAM_DAY_SECONDS;
    lam_date_text room;
    lam_number_text words;
    const char *text = lam_variable_text(variable, value, &room);
    (void)snprintf(words.text, sizeof words.text, "%.31s", text ? text : "");
    return words;
}

static bool spell_dates(lam_figure *figure, lam_panel *panel, const lam_variable *variable,
                        lam_error *err)
{
    enum { DAYS_THAT_HIDE_TIMES = 4 };
    lam_variable *kept = lam_figure_alloc(figure, 1, sizeof *kept, err);
    if (!kept)
        return false;
    *kept = (lam_variable){
        .kind = variable->kind, .origin = variable->origin, .has_times = variable->has_times};
    lam_scale *scale = &panel->color;
    *scale = (lam_scale){.spell = spell_date, .user = kept};
    lam_scale_fit(scale, panel->values, panel->count);
    if (variable->kind == LAM_VARIABLE_DATE) {
        kept->has_times &= scale->most - scale->least < DAYS_THAT_HIDE_TIMES;
        scale->is_whole = !kept->has_times;
        if (variable->has_times && !kept->has_times) /* so that an evening is not rounded up */
            kept->origin -= LAM_DAY_SECONDS / 2.0;
    } else {
        scale->palette = LAM_CYCLIC;
        scale->least = 0;
        scale->most = lam_variable_period(variable->kind);
        scale->cycle_parts = variable->kind == LAM_VARIABLE_WEEK ? 7 : 0;
    }
    return true;
}

bool lam_panel_show_variable(lam_figure *figure, lam_panel *panel, const lam_recipe *recipe,
                             const lam_variable *variable, const float *rows, lam_error *err)
{
    panel->title =
        lam_figure_text(figure, "%s%s", recipe->is_named ? "" : "column ", variable->name);
    panel->values = lam_figure_alloc(figure, panel->count, sizeof(float), err);
    if (!panel->values)
        return false;
    for (size_t cell = 0; cell < panel->count; cell++) {
        const double value = lam_variable_restore(recipe, variable, rows + cell * recipe->features);
        panel->values[cell] = (float)(variable->kind == LAM_VARIABLE_DATE
                                          ? (value - variable->origin) / LAM_DAY_SECONDS
                                          : value);
    }
    if (recipe->scalings[variable->first].is_empty) {
        panel->color = (lam_scale){.blank = "no values"};
        lam_panel_fit_colors(panel);
        return true;
    }
    if (variable->kind != LAM_VARIABLE_CATEGORY)
        return spell_dates(figure, panel, variable, err);
    const bool ok = lam_figure_name_categories(figure, &panel->color, &variable->values, err);
    lam_panel_fit_colors(panel);
    return ok;
}
