/* What sets each cluster apart from all the rows. */
#ifndef LAM_LAYERS_SOM_CLUSTERS_PROFILES_H
#define LAM_LAYERS_SOM_CLUSTERS_PROFILES_H

#include "layers/som/clusters/summary.h"

/* The outputs list at most this many of a cluster's traits. */
enum { LAM_MAX_LISTED_TRAITS = 1000 };

/* A variable in a cluster, or one value of a category. */
typedef struct lam_trait {
    uint32_t feature;     /* its first */
    double mean, overall; /* of its rows and of all, as in the file; for a category, shares */
    /* In standard deviations of all the rows; NaN if it has no value. A cycle's has no sign. */
    double difference;
} lam_trait;

typedef struct lam_profiles {
    uint32_t cluster_count, trait_count; /* there are no traits where the map sees no columns */
    int32_t *of_unit;
    double *rows, all_rows; /* per cluster, and their sum */
    uint32_t *units;        /* per cluster */
    bool is_estimate;       /* the model has no summary, so the units' weights stand in for it */
    lam_trait *traits;      /* of the cluster that was read last */

    const lam_map *map;
    lam_unit_summary summary;
    uint32_t features;
    double *hits, *sums, *own_deviations;
    float *overall, *means, *own_means;
} lam_profiles;

/* The map must have finished, with clusters. Close the profiles whether or not this succeeds. */
bool lam_profiles_open(const lam_map *map, lam_profiles *profiles, lam_error *err);
void lam_profiles_close(lam_profiles *profiles);

/* Sets `traits`, in the order of the columns. */
void lam_profiles_read(lam_profiles *profiles, uint32_t cluster);
/* The same, strongest first. Returns how many to list. */
uint32_t lam_profiles_rank(lam_profiles *profiles, uint32_t cluster);

/* A trait as the outputs show it. A date has a `value` in place of its two numbers. */
typedef struct lam_trait_words {
    const char *column, *value; /* the latter is NULL for a number */
    bool is_category;
    double mean, overall;
} lam_trait_words;

lam_trait_words lam_trait_spell(const lam_profiles *profiles, const lam_trait *trait,
                                lam_date_text *room);

#endif
