/* The pictures that an enhancer learns from, or is scored on. */
#ifndef LAM_LAYERS_NETWORK_PICTURES_PHOTOS_H
#define LAM_LAYERS_NETWORK_PICTURES_PHOTOS_H

#include <jansson.h>

#include "base/random.h"
#include "data/formats/pictures/levels.h"
#include "data/io/paths.h"
#include "data/table/table.h"

enum { LAM_MAX_SCALE = 8 };

/* RGB. The target's sides are `scale` times the input's. */
typedef struct lam_photo {
    uint32_t width, height, scale;
    uint8_t *target;
    uint8_t *input; /* a pair's; otherwise NULL until it is degraded */
    bool is_deep;   /* see levels.h */
} lam_photo;

typedef struct lam_photos {
    lam_photo *items;
    size_t count, capacity;
} lam_photos;

/* Paths of targets, and of as many inputs if they come in pairs. It starts zeroed. */
typedef struct lam_photo_list {
    lam_strings targets, inputs;
    uint32_t shrink;         /* above 1, targets are read this many times smaller; not for pairs */
    const lam_table *memory; /* if set, its rows are the targets, and the paths only name them */
} lam_photo_list;

/* Whether a path names a list of pairs rather than pictures. */
bool lam_is_pairs_path(const char *path);
/* Adds a CSV file's rows of input and target, whose paths are relative to the file. */
bool lam_photo_list_add_pairs(lam_photo_list *list, const char *path, lam_error *err);
/* Lists a table's rows, which are pictures with values from 0 to 1. It must outlive the list. */
bool lam_photo_list_add_rows(lam_photo_list *list, const lam_table *table, lam_error *err);
/* Reads every entry, for the report of `lamina data`: a row per picture, a feature per colour. */
json_t *lam_photo_list_describe(const lam_photo_list *list, lam_error *err);
void lam_photo_list_free(lam_photo_list *list);

/* Reads an entry, cut to a multiple of `scale`. With a scale of 0, a pair gives its own. */
bool lam_photo_read(const lam_photo_list *list, size_t index, uint32_t scale, lam_photo *photo,
                    lam_error *err);
void lam_photo_free(lam_photo *photo);

/* Keeps about `pixels` of the target, and no side shorter than `least_side` that was not already.
 * The part kept is at random, or the middle if `random` is NULL. */
bool lam_photo_trim(lam_photo *photo, uint64_t pixels, uint32_t least_side, lam_random *random,
                    lam_error *err);
/* Copies a square at random, which is `side` wide in the input. Free it whether or not this
 * succeeds. */
bool lam_photo_cut(const lam_photo *photo, uint32_t side, lam_random *random, lam_photo *tile,
                   lam_error *err);
/* Shrinks the target into the input, unless there is one, then adds Gaussian noise to the input. */
bool lam_photo_degrade(lam_photo *photo, double noise, lam_random *random, lam_error *err);

/* Takes the photo over, even if it fails. */
bool lam_photos_add(lam_photos *photos, lam_photo *photo, lam_error *err);
void lam_photos_free(lam_photos *photos);

#endif
