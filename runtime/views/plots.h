/* A model's views as files. All of this works on a model in training and on a saved one. */
#ifndef LAM_VIEWS_PLOTS_H
#define LAM_VIEWS_PLOTS_H

#include "model/field.h"
#include "views/views.h"

/* Compressing a large picture can take longer than training, so only one that is asked for is. */
enum { LAM_QUICK_MOSAIC = 1200, LAM_FINE_MOSAIC = 4096 };

/* "png", "svg" or "pdf", in any letter case; NULL is the first. */
bool lam_plot_format_named(const char *name, lam_plot_format *format, lam_error *err);
/* The same, from a path's ending. */
bool lam_plot_format_of(const char *path, lam_plot_format *format);

bool lam_view_is_plot(const lam_model *model, const lam_view *view);
/* Writes the plots of a run and report.html into `folder`, which exists. */
bool lam_plots_write(lam_model *model, const char *folder, lam_plot_format format, lam_error *err);
/* The same without the report. */
bool lam_plots_write_alone(lam_model *model, const char *folder, lam_plot_format format,
                           lam_error *err);
/* The text of report.html, to free(). With a folder, the plots also go there, as PNG. */
char *lam_plots_report(lam_model *model, const char *folder, lam_error *err);

bool lam_plot_field(lam_model *model, const lam_field *field, const char *path,
                    lam_plot_format format, lam_error *err);

#endif
