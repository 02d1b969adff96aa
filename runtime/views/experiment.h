/* The views of an experiment: the response to a stimulus, and the recorded fields. Their pages are
 * steps in time. */
#ifndef LAM_VIEWS_EXPERIMENT_H
#define LAM_VIEWS_EXPERIMENT_H

#include "views/job.h"

void lam_experiment_views_add(const lam_model *model, lam_views *views);
bool lam_build_response(lam_view_job *job, lam_error *err);
bool lam_build_recording(lam_view_job *job, lam_error *err);

static inline bool lam_view_is_timeline(const lam_view *view)
{
    return view->build == lam_build_response || view->build == lam_build_recording;
}

/* fields.c: the panels of any field, which need not lie in a block of the model. */
bool lam_view_add_field(lam_view_job *job, const lam_field *field, lam_error *err);

#endif
