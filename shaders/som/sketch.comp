/* Sketches rows or units: their coordinates on the basis, then the length of what it leaves.
 * Each invocation holds 4 rows against 4 axes. */
#include "common/index.glsl"
#include "common/unroll.glsl"
#include "som/centred.glsl"
#include "som/halves.glsl"

const uint TILE = 4, STEP_PACKS = 8, WORKGROUP = 128;
const uint AXIS_LANES = MAP_SKETCH_FEATURES / TILE, ROW_LANES = WORKGROUP / AXIS_LANES;
const uint LOADS_APART = WORKGROUP / STEP_PACKS;
const uint ROW_LOADS = MAP_SKETCH_ROWS / LOADS_APART;
const uint AXIS_LOADS = MAP_SKETCH_FEATURES / LOADS_APART;
const uint ROWS_HELD = MAP_SKETCH_ROWS / ROW_LANES;
/* The length left is a difference of nearly equal sums; too long is safe, too short is not. */
const float LENGTH_MARGIN = 1 + 1.0 / 8192 + float(SOM_FEATURES) / (1 << 22);

layout(local_size_x = WORKGROUP) in;

shared vec4 staged_rows[MAP_SKETCH_ROWS][STEP_PACKS + 1];
shared vec4 staged_axes[MAP_SKETCH_FEATURES][STEP_PACKS + 1];
shared float row_squares[MAP_SKETCH_ROWS][STEP_PACKS];

uint first_row, load_slot, load_pack;
vec4 next_rows[ROW_LOADS], next_axes[AXIS_LOADS];
float squares[ROW_LOADS];
vec4 coordinates[ROWS_HELD];

void fetch(uint pack)
{
    UNROLL_ON_GPU for (uint i = 0; i < ROW_LOADS; i++) {
        uint row = min(first_row + load_slot + i * LOADS_APART, params.count - 1);
        next_rows[i] = centred_pack(row * params.row_step, pack);
    }
    UNROLL_ON_GPU for (uint i = 0; i < AXIS_LOADS; i++)
        next_axes[i] =
            pack < PACKS ? basis.packs[(load_slot + i * LOADS_APART) * PACKS + pack] : vec4(0);
}

void stage()
{
    barrier();
    UNROLL_ON_GPU for (uint i = 0; i < ROW_LOADS; i++) {
        staged_rows[load_slot + i * LOADS_APART][load_pack] = next_rows[i];
        squares[i] += dot(next_rows[i], next_rows[i]);
    }
    UNROLL_ON_GPU for (uint i = 0; i < AXIS_LOADS; i++)
        staged_axes[load_slot + i * LOADS_APART][load_pack] = next_axes[i];
    barrier();
}

void project_staged(uint row_lane, uint axis_lane, uint pack)
{
    mat4 axes;
    UNROLL_ON_GPU for (uint j = 0; j < TILE; j++)
        axes[j] = staged_axes[axis_lane + j * AXIS_LANES][pack];
    UNROLL_ON_GPU for (uint i = 0; i < ROWS_HELD; i++)
        coordinates[i] += staged_rows[row_lane + i * ROW_LANES][pack] * axes;
}

/* Once the sums are done, staged_axes holds each row's coordinates, one octet to two packs. */
#define COORDINATES(row, pack) staged_axes[2 * (row) + (pack) / STEP_PACKS][(pack) % STEP_PACKS]

void write_sketch(uint row)
{
    const uint packs = MAP_SKETCH_FEATURES / 4;
    float left = 0;
    for (uint pack = 0; pack < STEP_PACKS; pack++)
        left += row_squares[row][pack] * LENGTH_MARGIN;
    for (uint pack = 0; pack < packs; pack++)
        left -= dot(COORDINATES(row, pack), COORDINATES(row, pack));
    COORDINATES(row, packs - 1).w = sqrt(max(left, 0));
    for (uint pack = 0; pack < packs; pack += 2)
        row_halves.octets[((first_row + row) * packs + pack) / 2] =
            uvec4(to_halves(COORDINATES(row, pack)), to_halves(COORDINATES(row, pack + 1)));
}

void main()
{
    first_row = lam_group_index() * MAP_SKETCH_ROWS;
    load_slot = gl_LocalInvocationIndex / STEP_PACKS;
    load_pack = gl_LocalInvocationIndex % STEP_PACKS;
    uint row_lane = gl_LocalInvocationIndex / AXIS_LANES;
    uint axis_lane = gl_LocalInvocationIndex % AXIS_LANES;
    UNROLL_ON_GPU for (uint i = 0; i < ROW_LOADS; i++)
        squares[i] = 0;
    UNROLL_ON_GPU for (uint i = 0; i < ROWS_HELD; i++)
        coordinates[i] = vec4(0);

    fetch(load_pack);
    for (uint first = 0; first < PACKS; first += STEP_PACKS) {
        stage();
        fetch(first + STEP_PACKS + load_pack);
        UNROLL_ON_GPU for (uint pack = 0; pack < STEP_PACKS; pack++)
            project_staged(row_lane, axis_lane, pack);
    }

    barrier();
    UNROLL_ON_GPU for (uint i = 0; i < ROW_LOADS; i++)
        row_squares[load_slot + i * LOADS_APART][load_pack] = squares[i];
    UNROLL_ON_GPU for (uint i = 0; i < ROWS_HELD; i++)
        COORDINATES(row_lane + i * ROW_LANES, axis_lane) = coordinates[i];
    barrier();
    uint row = gl_LocalInvocationIndex;
    if (row < MAP_SKETCH_ROWS && first_row + row < params.count)
        write_sketch(row);
}
