/* A sheet of firing-rate neurons, and the projections into it. A sheet is a square centred on
 * (0, 0), and lengths are in the units of its `side`. docs/sheets.md has the equations. */
#ifndef LAM_LAYERS_SHEET_SHEET_H
#define LAM_LAYERS_SHEET_SHEET_H

#include "layers/trainer.h"
#include "shaders/sheet/layout.h"

typedef struct lam_sheet lam_sheet;

enum {
    LAM_MAX_PROJECTIONS = SHEET_MAX_AFFERENTS + SHEET_MAX_LATERALS,
    LAM_MAX_GRATING_ANGLES = 64
};

typedef struct lam_projection {
    lam_node *keys, *from, *channel_key;
    const char *name;
    double radius, sigma;
    double surround; /* the deviation of a Gaussian that is taken from the first, or 0 */
    double strength, rate;
    bool learns, is_random;
    bool divides; /* it is the pool of gain control */

    /* Set when the sheet is laid out. */
    const lam_sheet *source; /* NULL for the stage's input */
    lam_shape source_shape;
    double source_density; /* cells per length */
    uint32_t channel;
    uint32_t reach;  /* the radius in cells */
    uint32_t cells;  /* of a field that no edge crops */
    int kernel;      /* which of the shared ones it is, or -1 where each neuron has its own field */
    lg_view weights; /* of those */
} lam_projection;

typedef struct lam_gratings {
    double frequency;
    double side; /* of the middle part that the figures are of */
    uint32_t angles, phases;
} lam_gratings;

struct lam_sheet {
    lam_layer layer;
    uint32_t size; /* neurons along each axis */
    double side;
    double input_side; /* in the first sheet of a stage; 0 until it is laid out, if not given */
    uint32_t settle_steps;
    double threshold;
    double divisor; /* the constant of gain control, or 1 */
    double adaptation, target, smoothing;
    bool adapts;

    /* Once it is laid out: the afferent ones, the lateral ones that excite, and then the others. */
    lam_projection projections[LAM_MAX_PROJECTIONS];
    size_t projection_count, afferent_count;
    uint32_t kernel_count, kernel_span;

    bool is_measured;
    lam_gratings gratings;
    uint32_t past_maps; /* set by the trainer, before the sheet is laid out */

    /* NULL where the sheet has no such block. */
    lam_block *connections, *neurons, *response, *map, *past, *fixed, *stimulus;
};

extern const lam_layer_type lam_sheet_type;

static inline lam_sheet *lam_sheet_at(const lam_stage *stage, size_t index)
{
    return (lam_sheet *)stage->layers[index];
}

static inline uint32_t lam_sheet_units(const lam_sheet *sheet)
{
    return sheet->size * sheet->size;
}

static inline uint32_t lam_projection_span(const lam_projection *projection)
{
    return 2 * projection->reach + 1;
}

static inline bool lam_projection_covers(const lam_projection *projection, int64_t across,
                                         int64_t down)
{
    return across * across + down * down <= (int64_t)projection->reach * (projection->reach + 1);
}

/* Whether a lateral one can only lower a neuron's activity. */
static inline bool lam_projection_inhibits(const lam_projection *projection)
{
    return projection->divides || (projection->strength < 0 && projection->surround == 0);
}

/* layout.c */

bool lam_sheet_lay_out(lam_layer *layer, lam_error *err);
/* Where the neurons of one column or row lie along a source's axis of `length` cells. */
double lam_projection_place(const lam_sheet *sheet, const lam_projection *projection,
                            uint32_t index, uint32_t length);

/* weights.c */

bool lam_sheet_initialize(lam_layer *layer, uint64_t seed, lam_error *err);

#endif
