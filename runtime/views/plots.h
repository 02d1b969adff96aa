/* A model's views as PNG files. Both functions work on a model in training and on a saved one. */
#ifndef LAM_VIEWS_PLOTS_H
#define LAM_VIEWS_PLOTS_H

#include "model/field.h"

/* Writes the plots of a run into `folder`, which exists. */
bool lam_plots_write(lam_model *model, const char *folder, lam_error *err);

bool lam_plot_field(lam_model *model, const lam_field *field, const char *path, lam_error *err);

#endif
