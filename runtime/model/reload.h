#ifndef LAM_MODEL_RELOAD_H
#define LAM_MODEL_RELOAD_H

#include "lamina.h"

/* Between steps, takes up the custom layers' shaders that have changed on disk. All state is kept,
 * and later checkpoints carry the new text. It suits any model, and is cheap enough to poll.
 *
 * A broken edit fails once, with its error, and the old kernels go on. *changed is set when an edit
 * was taken up, or a broken one was undone. */
bool lam_model_reload_shaders(lam_model *model, bool *changed, lam_error *err);

#endif
