/* Scores short rows, or sketches of long ones: each subgroup keeps 64 rows in registers while the
 * bundles pass through shared memory. The including shader defines the hooks. */
#include "common/index.glsl"
#include "common/matrix.glsl"
#include "common/unroll.glsl"
#include "som/halves.glsl"

uint scored_row(uint position);
uint scored_unit(uint bundle, uint slot);
/* Two steps, so that nothing waits for the first while a bundle is scored. */
vec2 bias_terms(uint unit);
float scored_bias(vec2 terms);

const uint SIDE = MAP_BUNDLE_UNITS, TILES = SIDE / 16;
const uint SUBGROUPS = MAP_NARROW_ROWS / SIDE;
const uint WORKGROUP = SUBGROUPS * LAM_SUBGROUP_SIZE;
const uint STEPS = NARROW_OCTETS / 2;
const uint LOADS = (SIDE * NARROW_OCTETS + WORKGROUP - 1) / WORKGROUP;
const uint BIAS_LOADS = (SIDE + WORKGROUP - 1) / WORKGROUP;
/* An odd stride puts the rows of a tile into different banks. */
const uint STRIDE = NARROW_OCTETS + 1;

layout(local_size_x = WORKGROUP) in;

/* Two of each, so that one barrier per bundle is enough. */
shared uvec4 staged[2 * SIDE * STRIDE];
shared float biases[2 * SIDE];

uvec4 next_octets[LOADS];
vec2 next_terms[BIAS_LOADS];
lam_left held_rows[TILES][STEPS];

uint load_index(uint i)
{
    return (gl_LocalInvocationIndex + i * WORKGROUP) % (SIDE * NARROW_OCTETS);
}

void stage_octets(uint side)
{
    UNROLL_ON_GPU for (uint i = 0; i < LOADS; i++) {
        uint slot = side * SIDE + load_index(i) / NARROW_OCTETS;
        staged[slot * STRIDE + load_index(i) % NARROW_OCTETS] = next_octets[i];
    }
}

/* Each round stages one tile for every subgroup. */
void hold_rows(uint first_position)
{
    uvec4 octets[TILES][LOADS];
    UNROLL_ON_GPU for (uint tile = 0; tile < TILES; tile++)
        UNROLL_ON_GPU for (uint i = 0; i < LOADS; i++) {
            uint slot = load_index(i) / NARROW_OCTETS;
            uint position = first_position + slot / 16 * SIDE + tile * 16 + slot % 16;
            uint row = scored_row(min(position, params.count - 1));
            octets[tile][i] =
                row_halves.octets[row * NARROW_OCTETS + load_index(i) % NARROW_OCTETS];
        }
    UNROLL_ON_GPU for (uint tile = 0; tile < TILES; tile++) {
        next_octets = octets[tile];
        stage_octets(tile % 2);
        barrier();
        uint start = (tile % 2 * SIDE + gl_SubgroupID * 16) * STRIDE;
        UNROLL_ON_GPU for (uint step = 0; step < STEPS; step++)
            lam_load_left(held_rows[tile][step], staged, start + 2 * step, STRIDE, false);
    }
    barrier();
}

uint bias_slot(uint i)
{
    return (gl_LocalInvocationIndex + i * WORKGROUP) % SIDE;
}

void fetch_bundle(uint bundle)
{
    UNROLL_ON_GPU for (uint i = 0; i < LOADS; i++) {
        uint unit = scored_unit(bundle, load_index(i) / NARROW_OCTETS);
        next_octets[i] = unit_halves.octets[unit * NARROW_OCTETS + load_index(i) % NARROW_OCTETS];
    }
    UNROLL_ON_GPU for (uint i = 0; i < BIAS_LOADS; i++)
        next_terms[i] = bias_terms(scored_unit(bundle, bias_slot(i)));
}

/* Stages the bundle that was fetched, and fetches the next. */
void stage_bundle(uint bundle)
{
    stage_octets(bundle % 2);
    UNROLL_ON_GPU for (uint i = 0; i < BIAS_LOADS; i++)
        biases[bundle % 2 * SIDE + bias_slot(i)] = scored_bias(next_terms[i]);
    barrier();
    fetch_bundle(bundle + 1);
}

/* Scores every held row against 16 units of the staged bundle. */
void score_tile(uint bundle, uint unit_tile, out lam_sums scores[TILES])
{
    uint slot = bundle % 2 * SIDE + unit_tile * 16;
    lam_sums bias;
    /* A compiler that sees the rows repeat keeps one, and copies it for every product. */
    lam_load_sums(bias, biases, slot, params.no_stride, false);
    [[unroll]] for (uint step = 0; step < STEPS; step++) {
        lam_right w;
        lam_load_right(w, staged, slot * STRIDE + 2 * step, STRIDE, true);
        [[unroll]] for (uint tile = 0; tile < TILES; tile++)
            if (step == 0)
                scores[tile] = lam_multiply_add(held_rows[tile][step], w, bias);
            else
                scores[tile] = lam_multiply_add(held_rows[tile][step], w, scores[tile]);
    }
}
