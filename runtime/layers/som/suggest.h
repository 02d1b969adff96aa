#ifndef LAM_LAYERS_SOM_SUGGEST_H
#define LAM_LAYERS_SOM_SUGGEST_H

#include "layers/family.h"

/* The entry of lam_family. */
void lam_som_suggest_keys(lam_node *keys, lam_suggestion occasion, const lam_listener *listener);

#endif
