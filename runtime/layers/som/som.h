/* The layer of a self-organizing map: its options and its blocks. */
#ifndef LAM_LAYERS_SOM_SOM_H
#define LAM_LAYERS_SOM_SOM_H

#include "layers/forward.h"
#include "layers/som/engine.h"
#include "shaders/som/layout.h"

typedef enum lam_decay { LAM_DECAY_EXPONENTIAL, LAM_DECAY_LINEAR } lam_decay;
typedef enum lam_init { LAM_INIT_PCA, LAM_INIT_SAMPLE, LAM_INIT_RANDOM, LAM_INIT_FILE } lam_init;

typedef enum lam_clustering { LAM_WARD, LAM_AVERAGE, LAM_KMEANS, LAM_CONSENSUS } lam_clustering;

extern const char *const lam_clustering_names[]; /* ends in NULL */

enum { LAM_MAX_CLUSTERS = 4096 };
#define LAM_AUTO_CLUSTERS UINT32_MAX

/* What the next layer sees of a row. */
typedef enum lam_som_output {
    LAM_SOM_TRIANGLE,  /* per unit: the mean distance to all units minus that to this one, or 0 */
    LAM_SOM_DISTANCES, /* per unit */
    LAM_SOM_WINNER,    /* per unit: 1 for the winner, else 0 */
    LAM_SOM_POSITION,  /* the winner's row and column */
    LAM_SOM_MATCH      /* those and its distance: of a last map with no `window` or `output` */
} lam_som_output;

/* The values of LAM_SOM_MATCH: the winner's place on the grid, and the distance to it. */
enum { LAM_SOM_ROW, LAM_SOM_COLUMN, LAM_SOM_DISTANCE, LAM_SOM_OUTPUTS };

typedef struct lam_som {
    lam_layer layer;
    lam_grid grid; /* 0 x 0 until the `size` key or lam_som_choose_size() settles it */
    lam_neighborhood_kind neighborhood;
    lam_distance distance;
    lam_decay decay;
    double sigma[2]; /* in the first and the last epoch */
    lam_init init;
    const char *init_path;
    uint32_t clusters; /* 0 for none, or LAM_AUTO_CLUSTERS */
    lam_clustering clustering;
    lam_som_output output; /* settled when the layer is laid out */
    bool whitens;

    bool has_own_sigma; /* the config gives it */
    double last_sigma;  /* if it does not */
    bool is_supervised, predicts_classes;
    uint32_t target_count; /* classes or numbers */

    bool masked; /* the training rows have missing values; set it before the layer is laid out */
    lam_shape row_shape; /* a unit's weights as a picture: one window, or the whole input */
    uint32_t features;
    lam_block *codebook, *neurons, *sums, *plane; /* SomCodebook, SomGrid, SomSums, SomPlane */
    lam_block *whitening;                         /* SomWhitening; NULL unless it whitens */
    lam_block *targets;                           /* SomTargets; NULL unless it is supervised */
    double hits_per_weight; /* 1, unless the rows' weights are too small or large for a count */
    bool has_new_sums;      /* the next refresh takes hits and errors from SomSums */
} lam_som;

extern const lam_layer_type lam_som_type;
extern const lam_forward_type lam_som_forward_type;

/* The values that the output has for each row. */
uint32_t lam_som_outputs_per_row(const lam_som *som);

/* Changes a default. */
void lam_som_prefer_last_sigma(lam_som *som, double sigma);

/* For a map whose config has no `size`, and gets this one. */
bool lam_som_set_size(lam_som *som, uint64_t width, uint64_t height, lam_error *err);
/* About as many units as such a map gets for this many rows. */
double lam_som_usual_units(const lam_som *som, double rows);
/* Sets the size for this many rows, or as the `init` file has it. */
bool lam_som_choose_size(lam_som *som, uint64_t rows, lam_error *err);

/* A value on its way from the first of a pair, at `progress` 0, to the second, at 1. */
double lam_decay_between(lam_decay decay, const double pair[2], double progress);
/* Reads such a pair, which holds its default on entry. Mistakes stick to the config. */
void lam_decay_read(lam_node *keys, const char *key, lam_decay decay, double most, double pair[2]);

/* Each returns a copy to free(), or NULL. */

/* units x features, as the search sees them: after scaling. */
float *lam_som_weights(const lam_som *som, lam_error *err);
/* One per unit, as of the layer's last `refresh`. */
SomNeuron *lam_som_neurons(const lam_som *som, lam_error *err);

/* A unit's height in the U-matrix: the mean weight of its links. */
float lam_som_height(const SomNeuron *neuron);

#endif
