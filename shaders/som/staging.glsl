/* Passes a block of rows and a bundle of units through shared memory, a few packs at a time, for a
 * workgroup in which each invocation takes 8 x 8 pairs. The including shader defines the hooks. */

/* Octets take the place of packs, and have their scale already. */
#ifdef STAGES_HALVES
#define Staged uvec4
#define scaled(octet) (octet)
const uint STAGED_PACKS = (PACKS + 1) / 2;
#else
#define Staged vec4
#define scaled(pack) ((pack) * staged_scale())
const uint STAGED_PACKS = PACKS;
#endif

uint staged_row(uint row_in_block);
Staged staged_row_pack(uint row, uint pack);
uint staged_unit(uint slot);
Staged staged_unit_pack(uint unit, uint pack);
float staged_scale();

const uint TILE = 8, TAKEN_UNITS = MAP_BUNDLE_UNITS;
const uint ROW_LANES = MAP_BLOCK_ROWS / TILE, UNIT_LANES = TAKEN_UNITS / TILE;
const uint WORKGROUP = ROW_LANES * UNIT_LANES;
const uint STEP_PACKS = STAGED_PACKS < 3 ? STAGED_PACKS : 4;
const uint LOADS_APART = WORKGROUP / STEP_PACKS;
const uint ROW_LOADS = MAP_BLOCK_ROWS / LOADS_APART;
const uint UNIT_LOADS = (TAKEN_UNITS + LOADS_APART - 1) / LOADS_APART;

layout(local_size_x = WORKGROUP) in;

/* The two spare elements put the packs of one row into different banks. */
shared Staged staged_rows[STEP_PACKS][MAP_BLOCK_ROWS + 2];
shared Staged staged_units[STEP_PACKS][TAKEN_UNITS + 2];

uint row_lane, unit_lane, load_pack, load_slot;
uint loaded_rows[ROW_LOADS];
Staged next_rows[ROW_LOADS], next_units[UNIT_LOADS];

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
        next_rows[i] = pack < STAGED_PACKS ? staged_row_pack(loaded_rows[i], pack) : Staged(0);
    [[unroll]] for (uint i = 0; i < UNIT_LOADS; i++) {
        uint unit = staged_unit((load_slot + i * LOADS_APART) % TAKEN_UNITS);
        next_units[i] = pack < STAGED_PACKS ? staged_unit_pack(unit, pack) : Staged(0);
    }
}

void stage()
{
    barrier();
    [[unroll]] for (uint i = 0; i < ROW_LOADS; i++)
        staged_rows[load_pack][load_slot + i * LOADS_APART] = scaled(next_rows[i]);
    [[unroll]] for (uint i = 0; i < UNIT_LOADS; i++)
        if (load_slot < TAKEN_UNITS)
            staged_units[load_pack][load_slot + i * LOADS_APART] = scaled(next_units[i]);
    barrier();
}
