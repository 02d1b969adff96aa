/* Keeping SomGrid up to date. */
#ifndef LAM_LAYERS_SOM_NEURONS_H
#define LAM_LAYERS_SOM_NEURONS_H

#include "layers/som/som.h"

/* Writes what never changes: positions, and who links to whom. */
bool lam_som_place_neurons(lam_som *som, lam_error *err);

/* From the summed weights and weighted distances of the rows that it wins. */
void lam_som_set_hits(const lam_som *som, double rows, double distance, SomNeuron *neuron);

/* Weighs the links and, after a batch epoch, takes hits and errors from its sums. */
bool lam_som_refresh(lam_layer *layer, lam_error *err);

#endif
