#include "model/storage.h"

void lam_model_choose_storage(const lam_model *model, lam_load_desc *desc)
{
    const lam_stage *stage = model->stages[0];
    const lam_forward_type *forward = stage->family->forward;
    if (!forward->needs_dense)
        return;
    desc->needs_dense = model->layer_count > 1
                            ? "the model has several layers; keep only the first, or use fewer rows"
                            : forward->needs_dense(stage);
    desc->takes_sparse = !desc->needs_dense;
}
