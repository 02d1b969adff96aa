/* Shows a category or a date by its values, and not by the features that stand for it. */
#ifndef LAM_VIEWS_VARIABLE_H
#define LAM_VIEWS_VARIABLE_H

#include "data/prepare/recipe.h"
#include "plot/figure.h"

/* Gives a panel of cells its title, values and colours. `rows` are scaled, one for each cell. The
 * variable is no number, or one of which training had no value. */
bool lam_panel_show_variable(lam_figure *figure, lam_panel *panel, const lam_recipe *recipe,
                             const lam_variable *variable, const float *rows, lam_error *err);

#endif
