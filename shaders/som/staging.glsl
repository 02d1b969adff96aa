/* Passes a block of rows and a bundle of units through shared memory, a few packs at a time, for a
 * workgroup in which each invocation takes 8 x 8 pairs. The including shader defines the hooks. */

uint staged_row(uint row_in_block);
vec4 staged_row_pack(uint row, uint pack);
uint staged_unit(uint slot);
vec4 staged_unit_pack(uint unit, uint pack);
float staged_scale();

const uint TILE = 8, TAKEN_UNITS = MAP_BUNDLE_UNITS;
const uint ROW_LANES = MAP_BLOCK_ROWS / TILE, UNIT_LANES = TAKEN_UNITS / TILE;
const uint WORKGROUP = ROW_LANES * UNIT_LANES;
const uint STEP_PACKS = PACKS < 3 ? PACKS : 4;
const uint LOADS_APART = WORKGROUP / STEP_PACKS;
const uint ROW_LOADS = MAP_BLOCK_ROWS / LOADS_APART;
const uint UNIT_LOADS = (TAKEN_UNITS + LOADS_APART - 1) / LOADS_APART;

layout(local_size_x = WORKGROUP) in;

/* The two spare elements put the packs of one row into different banks. */
shared vec4 staged_rows[STEP_PACKS][MAP_BLOCK_ROWS + 2];
shared vec4 staged_units[STEP_PACKS][TAKEN_UNITS + 2];

uint row_lane, unit_lane, load_pack, load_slot;
uint loaded_rows[ROW_LOADS];
vec4 next_rows[ROW_LOADS], next_units[UNIT_LOADS];

void begin_staging()
{
    row_lane = gl_LocalInvocationIndex / UNIT_LANES;
    unit_lane = gl_LocalInvocationIndex % UNIT_LANES;
    load_slot = gl_LocalInvocationIndex / STEP_PACKS;
    load_pack = gl_LocalInvocationIndex % STEP_PACKS;
    [[unroll]] for (uint i = 0; i < ROW_LOADS; i++)
        loaded_rows[i] = staged_row(load_slot + i * LOADS_APART);
}

void fetch(uint first_pack)
{
    uint pack = first_pack + load_pack;
    [[unroll]] for (uint i = 0; i < ROW_LOADS; i++)
        next_rows[i] = pack < PACKS ? staged_row_pack(loaded_rows[i], pack) : vec4(0);
    [[unroll]] for (uint i = 0; i < UNIT_LOADS; i++) {
        uint unit = staged_unit((load_slot + i * LOADS_APART) % TAKEN_UNITS);
        next_units[i] = pack < PACKS ? staged_unit_pack(unit, pack) : vec4(0);
    }
}

void stage()
{
    barrier();
    [[unroll]] for (uint i = 0; i < ROW_LOADS; i++)
        staged_rows[load_pack][load_slot + i * LOADS_APART] = next_rows[i] * staged_scale();
    [[unroll]] for (uint i = 0; i < UNIT_LOADS; i++)
        if (load_slot < TAKEN_UNITS)
            staged_units[load_pack][load_slot + i * LOADS_APART] = next_units[i] * staged_scale();
    barrier();
}
