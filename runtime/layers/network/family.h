/* The parts of the family's table that other files of this folder define. */
#ifndef LAM_LAYERS_NETWORK_FAMILY_H
#define LAM_LAYERS_NETWORK_FAMILY_H

#include "model/model.h"

extern const lam_family_steering lam_network_steering;
extern const lam_trainer lam_network_trainer;
extern const lam_family_views lam_network_views;

#endif
