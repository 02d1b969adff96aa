/* Scores rows too long for registers, in half precision: a tiled matrix product.
 * A workgroup holds a block of rows against a few bundles, 64 x 64 pairs per subgroup. */
#include "common/matrix.glsl"
#include "common/unroll.glsl"
#include "som/halves.glsl"

/* The including shader defines it. */
float scored_bias(uint unit);

const uint SIDE = MAP_BUNDLE_UNITS, TILES = SIDE / 16;
const uint SUBGROUPS = MAP_BLOCK_ROWS / SIDE * MAP_WIDE_BUNDLES;
const uint WORKGROUP = SUBGROUPS * LAM_SUBGROUP_SIZE;
const uint TAKEN_UNITS = MAP_WIDE_BUNDLES * MAP_BUNDLE_UNITS;
const uint LOADS_APART = WORKGROUP / WIDE_STEP;
const uint ROW_LOADS = MAP_BLOCK_ROWS / LOADS_APART, UNIT_LOADS = TAKEN_UNITS / LOADS_APART;
/* An odd stride puts the rows of a tile into different banks. */
const uint STRIDE = WIDE_STEP + 1;
const uint USED_OCTETS = PAIRED != 0 ? PACKS : (SOM_FEATURES + 7) / 8;

#include "som/tiles.glsl"

layout(local_size_x = WORKGROUP) in;

shared uvec4 staged[(MAP_BLOCK_ROWS + TAKEN_UNITS) * STRIDE];
shared float biases[TAKEN_UNITS];

/* Between turns, each subgroup has room there for two tiles of scores. */
#define OWN_SCORES (gl_SubgroupID * 2 * 16 * 16 / 4)
#define staged_score(index) uintBitsToFloat(lam_packed_word(staged, OWN_SCORES, index))

uint first_row, column, load_slot, load_octet;
uint row_starts[ROW_LOADS], unit_starts[UNIT_LOADS];
uvec4 next_rows[ROW_LOADS], next_units[UNIT_LOADS];
lam_sums scores[TILES][TILES];

void begin_scoring()
{
    first_row = gl_SubgroupID / MAP_WIDE_BUNDLES * SIDE;
    column = gl_SubgroupID % MAP_WIDE_BUNDLES;
    load_slot = gl_LocalInvocationIndex / WIDE_STEP;
    load_octet = gl_LocalInvocationIndex % WIDE_STEP;
    UNROLL_ON_GPU for (uint i = 0; i < ROW_LOADS; i++)
        row_starts[i] = row_of(load_slot + i * LOADS_APART) * OCTETS + load_octet;
}

void fetch(uint first_octet)
{
    UNROLL_ON_GPU for (uint i = 0; i < ROW_LOADS; i++)
        next_rows[i] = row_halves.octets[row_starts[i] + first_octet];
    UNROLL_ON_GPU for (uint i = 0; i < UNIT_LOADS; i++)
        next_units[i] = unit_halves.octets[unit_starts[i] + first_octet];
}

void stage()
{
    uint start = load_slot * STRIDE + load_octet;
    UNROLL_ON_GPU for (uint i = 0; i < ROW_LOADS; i++)
        staged[start + i * LOADS_APART * STRIDE] = next_rows[i];
    UNROLL_ON_GPU for (uint i = 0; i < UNIT_LOADS; i++)
        staged[start + (MAP_BLOCK_ROWS + i * LOADS_APART) * STRIDE] = next_units[i];
}

void multiply_staged(uint octet_count)
{
    uint rows_start = first_row * STRIDE;
    uint units_start = (MAP_BLOCK_ROWS + column * SIDE) * STRIDE;
    UNROLL_ON_GPU for (uint octet = 0; octet < octet_count; octet += 2) {
        lam_left x[TILES];
        UNROLL_ON_GPU for (uint i = 0; i < TILES; i++)
            lam_load_left(x[i], staged, rows_start + i * 16 * STRIDE + octet, STRIDE, false);
        UNROLL_ON_GPU for (uint j = 0; j < TILES; j++) {
            lam_right w;
            lam_load_right(w, staged, units_start + j * 16 * STRIDE + octet, STRIDE, true);
            UNROLL_ON_GPU for (uint i = 0; i < TILES; i++)
                scores[i][j] = lam_multiply_add(x[i], w, scores[i][j]);
        }
    }
}

void score_taken()
{
    UNROLL_ON_GPU for (uint i = 0; i < UNIT_LOADS; i++)
        unit_starts[i] = taken_units[load_slot + i * LOADS_APART] * OCTETS + load_octet;
    fetch(0);
    for (uint slot = gl_LocalInvocationIndex; slot < TAKEN_UNITS; slot += WORKGROUP)
        biases[slot] = scored_bias(taken_units[slot]);
    barrier();
    UNROLL_ON_GPU for (uint j = 0; j < TILES; j++) {
        lam_load_sums(scores[0][j], biases, column * SIDE + j * 16, 0, false);
        UNROLL_ON_GPU for (uint i = 1; i < TILES; i++)
            scores[i][j] = scores[0][j];
    }
    [[dont_unroll]] for (uint next = WIDE_STEP; next < OCTETS; next += WIDE_STEP) {
        stage();
        barrier();
        fetch(next);
        multiply_staged(WIDE_STEP);
        barrier();
    }
    stage();
    barrier();
    multiply_staged(USED_OCTETS + WIDE_STEP - OCTETS);
    barrier();
}
