/* The inside of the Vulkan engine. Its files record passes; only engine.c waits for them. */
#ifndef LAM_LAYERS_SOM_VULKAN_STATE_H
#define LAM_LAYERS_SOM_VULKAN_STATE_H

#include "base/memory.h"
#include "layers/som/rows/maker.h"
#include "layers/som/vulkan/planner.h"

/* The buffers that passes name. shaders/som/passes.yaml says what each holds. */
typedef enum lam_map_buffer {
    BUFFER_NONE,
    /* One per slot. */
    BUFFER_ROWS,
    BUFFER_ROW_HALVES,
    BUFFER_ROW_SKETCHES,
    BUFFER_ROW_NORMS,
    BUFFER_ROW_GAINS,
    BUFFER_ROW_WEIGHTS,
    BUFFER_ORDER,
    /* One per engine. */
    BUFFER_SORTED,
    BUFFER_UNITS,
    BUFFER_UNIT_HALVES,
    BUFFER_UNIT_SKETCHES,
    BUFFER_UNIT_NORMS,
    BUFFER_UNIT_GAINS,
    BUFFER_CENTRE,
    BUFFER_BASIS,
    BUFFER_SLACKS,
    BUFFER_SURVIVORS,
    BUFFER_FOUND,
    BUFFER_WINNERS,
    BUFFER_MATCHES,
    BUFFER_SAMPLE,
    BUFFER_SAMPLE_BITS,
    BUFFER_SAMPLE_MATCHES,
    BUFFER_AUDIT,
    BUFFER_STATUS,
    BUFFER_DIGITS,
    BUFFER_RANGES,
    BUFFER_PARTIALS,
    BUFFER_PARTIAL_COUNTS,
    BUFFER_PARTIAL_TOTALS,
    BUFFER_ACROSS,
    BUFFER_DOWN,
    /* These borrow BUFFER_MATCHES: before a search fills it, and where none does. */
    BUFFER_BOUNDS,
    BUFFER_BAND_RANKS,
    /* It borrows BUFFER_PARTIALS, which no search needs. */
    BUFFER_UNIT_TILES,
    /* The layer's own. */
    BUFFER_CODEBOOK,
    BUFFER_SUMS,
    BUFFER_COUNT,
    BUFFER_SLOT_END = BUFFER_SORTED,
    BUFFER_ENGINE_END = BUFFER_BOUNDS,
} lam_map_buffer;

typedef enum lam_map_pass {
    PASS_PAD_UNITS,
    PASS_SEARCH_DIRECT,
    PASS_MERGE,
    PASS_MERGE_SAMPLE,
    PASS_SEARCH_SAMPLE,
    PASS_HALVE_ROWS,
    PASS_HALVE_UNITS,
    PASS_TILE_UNITS,
    PASS_SEARCH_NARROW,
    PASS_SEARCH_WIDE,
    PASS_SEARCH_HALF,
    PASS_AUDIT,
    PASS_SLACK,
    PASS_BOUND_DIRECT,
    PASS_MARK_DIRECT,
    PASS_MARK_HALF,
    PASS_MARK_WIDE,
    PASS_SEARCH_PROBED,
    PASS_BLEND_AXES,
    PASS_ORTHOGONALIZE,
    PASS_SKETCH_ROWS,
    PASS_SKETCH_UNITS,
    PASS_BOUND,
    PASS_SCREEN,
    PASS_FILTER,
    PASS_COUNT_SURVIVORS,
    PASS_SORT_COUNT,
    PASS_SORT_SCAN,
    PASS_SORT_PLACE,
    PASS_SUM_PIECES,
    PASS_SUM_UNITS,
    PASS_SMOOTH_ACROSS,
    PASS_SMOOTH_DOWN,
    PASS_SMOOTH_ACROSS_CENTRED,
    PASS_SMOOTH_DOWN_CENTRED,
    PASS_RESTORE,
    PASS_ONLINE,
    PASS_COUNT,
} lam_map_pass;

/* Room on the device for one chunk of rows, and what has been derived from them. */
typedef struct lam_chunk_slot {
    lam_buffer *buffers[BUFFER_SLOT_END];
    uint64_t first_row;
    uint32_t rows; /* 0 while it holds no chunk */
    bool has_halves, has_sketches;
    bool has_guesses;          /* BUFFER_ORDER holds the rows sorted by an earlier winner */
    bool has_last_winners;     /* those are the last epoch's, as they would be after a resume */
    bool has_winners_in_order; /* a search has put the new ones in their place */
} lam_chunk_slot;

struct lam_vulkan_engine {
    lam_engine base;
    lam_engine_desc desc;
    lam_map_plan plan;
    lam_gpu *gpu;
    lg_schema *schema;
    lam_kernel *kernels[PASS_COUNT];
    lam_buffer *buffers[BUFFER_COUNT];

    lam_row_maker *maker; /* where the rows come from samples */
    float *made_weights;  /* those of a chunk of such rows */
    uint32_t chunk_rows;
    uint64_t chunk_count;
    lam_chunk_slot *slots; /* fewer than the chunks where the rows are streamed */
    uint64_t slot_count;
    lam_chunk_slot *slot; /* the one that passes run on */

    float scale, half_scale;
    bool has_short_rows; /* for the cosine to square */
    lam_planner planner;
    char search_name[64];
    bool has_basis; /* for sketches */

    /* Where an epoch's results land on the host. */
    MapStatus status;
    float *audit, *unit_distances, *unit_rows;
};

/* passes.c */

typedef struct lam_pass_run {
    MapParams params; /* the scales and `tag_range` are filled in */
    uint64_t groups, items;
    double flops, bytes;
    lam_map_buffer after; /* optional, as in lam_dispatch_desc */
} lam_pass_run;

/* Loads the kernels of everything that the plan may run, but for online training's. */
bool lam_map_passes_load(lam_vulkan_engine *engine, lam_error *err);
bool lam_map_pass_load(lam_vulkan_engine *engine, lam_map_pass pass, lam_error *err);
void lam_map_pass_run(lam_vulkan_engine *engine, lam_map_pass pass, lam_pass_run run);
/* The same with a team for each row, which moves so many bytes for each of its values. */
void lam_map_teams_run(lam_vulkan_engine *engine, lam_map_pass pass, MapParams params,
                       size_t value_bytes);
/* The same in dispatches of at most `most_flops`, for shaders that honour `first_group`. */
void lam_map_pass_run_in_parts(lam_vulkan_engine *engine, lam_map_pass pass, lam_pass_run run,
                               double most_flops);

/* buffers.c */

/* Chooses the chunks and slots that fit the device, and creates their buffers. */
bool lam_map_buffers_create(lam_vulkan_engine *engine, lam_error *err);
void lam_map_buffers_destroy(lam_vulkan_engine *engine);
const char *lam_map_buffer_block(lam_map_buffer buffer);
lam_slice lam_map_slice(const lam_vulkan_engine *engine, lam_map_buffer buffer);
/* Its first `elements`. */
lam_slice lam_map_slice_part(const lam_vulkan_engine *engine, lam_map_buffer buffer,
                             uint64_t elements);
/* Makes a chunk the current slot's, uploading or making it unless it is there. */
bool lam_map_chunk_load(lam_vulkan_engine *engine, uint64_t chunk, lam_error *err);

/* search.c: each works on the current slot. */

/* Copies the codebook into the forms that this epoch's search reads. */
void lam_map_units_prepare(lam_vulkan_engine *engine);
/* Fills BUFFER_WINNERS for training. */
void lam_map_winners_find(lam_vulkan_engine *engine);
/* Fills BUFFER_MATCHES exactly. BUFFER_WINNERS and BUFFER_ORDER may change. */
void lam_map_matches_find(lam_vulkan_engine *engine);
/* Searches the sample's rows from `first` on exactly, and measures their training winners. */
void lam_map_sample_search(lam_vulkan_engine *engine, uint32_t first, uint32_t count);
/* Then fills BUFFER_SAMPLE_MATCHES. */
void lam_map_sample_report(lam_vulkan_engine *engine, uint32_t first, uint32_t count);
void lam_map_survivors_clear(lam_vulkan_engine *engine);
/* Adds them to BUFFER_STATUS. */
void lam_map_survivors_count(lam_vulkan_engine *engine);

/* scorers.c */

/* Fills BUFFER_UNIT_TILES for the screen (`is_pruned`), for probing, or for all the units. */
void lam_map_units_tile(lam_vulkan_engine *engine, MapParams params);
/* Runs a pass that is built on narrow.glsl, which scores so many pairs. */
void lam_map_narrow_run(lam_vulkan_engine *engine, lam_map_pass pass, MapParams params,
                        double pairs);
/* Runs a pass that is built on wide.glsl. Returns into how many shares it divided the units. */
uint32_t lam_map_wide_run(lam_vulkan_engine *engine, lam_map_pass pass, MapParams params);
/* The two parts of a direct search, for callers with work to put between them. */
void lam_map_direct_start(lam_vulkan_engine *engine, lam_map_pass pass, MapParams params,
                          lam_map_buffer after);
void lam_map_direct_merge(lam_vulkan_engine *engine, lam_map_pass pass, MapParams params);

/* frame.c */

/* Sets the scales and BUFFER_CENTRE. */
bool lam_map_frame_choose(lam_vulkan_engine *engine, lam_error *err);

/* extremes.c */

/* Before training by the cosine: refuses rows that are too long for it, and notes short ones. */
bool lam_map_extremes_check(lam_vulkan_engine *engine, lam_error *err);
/* Gives the short ones among a copy of some rows a length at which they find their winners. */
void lam_map_extremes_lengthen(const lam_vulkan_engine *engine, float *rows, uint32_t count);
/* Corrects the exact search's results where float32 could not hold them. */
bool lam_map_extremes_search(const lam_vulkan_engine *engine, lam_winner *winners, lam_error *err);

/* sums.c */

/* Sorts the current slot's rows by BUFFER_WINNERS into BUFFER_ORDER. */
void lam_map_sort(lam_vulkan_engine *engine);
void lam_map_sort_by_patch(lam_vulkan_engine *engine);
/* Sums the sorted rows in pieces. BUFFER_RANGES must be zero. */
void lam_map_pieces_sum(lam_vulkan_engine *engine);
/* Adds the pieces into SomSums, or replaces what that holds. */
void lam_map_units_sum(lam_vulkan_engine *engine, bool replaces);

/* order.c */

/* Whether each epoch's search starts from the order in which the last left the rows. */
bool lam_map_order_lasts(const lam_vulkan_engine *engine);
bool lam_map_order_read(lam_vulkan_engine *engine, lam_sorted_row *order, lam_error *err);
/* Passes over NULL, and over an order that does not fit. The chunks must have been loaded. */
bool lam_map_order_restore(lam_vulkan_engine *engine, const lam_sorted_row *order, lam_error *err);

/* update.c */

void lam_map_neighborhood_upload(lam_vulkan_engine *engine, const lam_neighborhood *neighborhood);
/* With the neighbourhood that was uploaded last. smooth.glsl says what `is_centred` gains and
 * costs. */
void lam_map_smooth(lam_vulkan_engine *engine, const lam_neighborhood *neighborhood,
                    bool is_centred);
/* Puts the codebook back as the epoch found it. */
void lam_map_units_restore(lam_vulkan_engine *engine);
bool lam_map_train_online(lam_vulkan_engine *engine, const uint32_t *order, const float *rates,
                          uint32_t count, const lam_neighborhood *neighborhood, lam_error *err);

#endif
