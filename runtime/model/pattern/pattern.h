/* Stimuli that are drawn on the device: `data.pattern`. A stimulus is a picture centred on (0, 0),
 * with y running down, so that angles run clockwise from level. */
#ifndef LAM_MODEL_PATTERN_PATTERN_H
#define LAM_MODEL_PATTERN_PATTERN_H

#include "base/shape.h"
#include "config/config.h"
#include "data/table/batch.h"
#include "gpu/gpu.h"

typedef enum lam_pattern_kind {
    LAM_PATTERN_GAUSSIAN,
    LAM_PATTERN_GRATING,
    LAM_PATTERN_NOISE,
    LAM_PATTERN_PATCHES
} lam_pattern_kind;

enum { LAM_MAX_PATTERN_SHAPES = 256 };

typedef struct lam_pattern_picture {
    uint32_t start, width, height;
} lam_pattern_picture;

typedef struct lam_pattern {
    lam_node *node; /* NULL where the config has no pattern */
    lam_pattern_kind kind;
    lam_shape shape; /* all channels are alike */
    double side;     /* the length that its width stands for */
    uint32_t shapes; /* in each stimulus */
    double contrast, frequency;
    double length, width;        /* of a Gaussian, as deviations */
    double angles[2], phases[2]; /* ranges, in degrees */
    double centre[2], spread;

    /* The model's table. */
    uint32_t rows, classes; /* 0 unless the config gives them */
    bool is_only_shown;     /* the one stage draws its own stimuli */

    lam_node *picture_paths;
    lam_pattern_picture *pictures;
    float *pixels;
    size_t picture_count, pixel_count;
} lam_pattern;

/* Where one shape lies. */
typedef struct lam_placement {
    double x, y;
    double angle, phase; /* in degrees */
    uint32_t variant;    /* the seed of noise, or the index of a picture */
} lam_placement;

/* keys.c */

/* Reads `pattern` of a config's `data`, if it is there. Mistakes stick to the config. */
lam_pattern lam_pattern_read(lam_node *data);
/* Reads the keys of one stimulus for an input of this shape and side. Nothing in it is random
 * unless the keys ask for that. Sizes that they leave out are those of `usual`, if it has a node.
 */
lam_pattern lam_pattern_read_single(lam_node *keys, const lam_pattern *usual, lam_shape shape,
                                    double side);

/* pattern.c */

/* Reads the pictures of patches, unless that is done. */
bool lam_pattern_load(lam_pattern *pattern, lam_error *err);
void lam_pattern_release(lam_pattern *pattern);
/* The shapes of stimulus number `index`, which follow from the seed alone. */
void lam_pattern_place(const lam_pattern *pattern, uint64_t seed, uint64_t index,
                       lam_placement *placements);

/* painter.c */

typedef struct lam_painter {
    lam_gpu *gpu;
    const lam_pattern *pattern; /* loaded; it outlives the painter */
    uint32_t capacity;          /* the most stimuli at a time */
    lam_placement *placements;  /* `shapes` for each of them */
    struct PatternShape *staged;
    lam_kernel *kernel;
    lam_buffer *shapes, *pictures, *values;
} lam_painter;

/* The capacity may come out lower. Close the painter whether or not this succeeds. */
bool lam_painter_open(lam_painter *painter, lam_gpu *gpu, const lam_pattern *pattern,
                      uint32_t capacity, lam_error *err);
void lam_painter_close(lam_painter *painter);
/* Records the drawing of the first `count` stimuli of `placements`. The batch is good until the
 * next call. */
lam_batch lam_painter_draw_placed(lam_painter *painter, uint32_t count);
/* The same for the pattern's own stimuli, from number `first` on. */
lam_batch lam_painter_draw(lam_painter *painter, uint64_t seed, uint64_t first, uint32_t count);

/* table.c */

/* Draws this process's share of the loaded pattern's first stimuli. free() their values, and the
 * labels that it has with `classes`, whether or not this succeeds. */
bool lam_model_draw_rows(lam_model *model, lam_rows *rows, int32_t **labels, lam_error *err);
/* Of the pictures. Unlike one of the rows, it is the same on every device. */
uint64_t lam_pattern_fingerprint(const lam_pattern *pattern);

#endif
