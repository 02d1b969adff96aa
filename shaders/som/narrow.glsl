/* Scores rows that fit in registers, or sketches of longer ones. Each subgroup works alone: it
 * holds a few tiles of rows, and reads the tiles of MapUnitTiles past them. Nothing waits for
 * another subgroup, so one's loads hide behind the others' products. The including shader defines
 * the hook. */
#include "common/index.glsl"
#include "common/unroll.glsl"
#include "som/unit_tiles.glsl"

uint scored_row(uint position);

const uint HELD_ROWS = 16 * HELD_TILES;
/* Rows pass through shared memory in parts. An odd stride spreads them over the banks. */
const uint PART_OCTETS = NARROW_OCTETS <= 8 ? NARROW_OCTETS : WIDE_STEP, STRIDE = PART_OCTETS + 1;
const uint PARTS = NARROW_OCTETS / PART_OCTETS;
const uint LOADS = (16 * PART_OCTETS + LAM_SUBGROUP_SIZE - 1) / LAM_SUBGROUP_SIZE;

layout(local_size_x = MAP_NARROW_SUBGROUPS * LAM_SUBGROUP_SIZE) in;

/* Each subgroup has 16 lines of the longest stride, which are free once it holds its rows. */
const uint LONGEST_STRIDE = 9;
shared uvec4 staged[MAP_NARROW_SUBGROUPS * 16 * LONGEST_STRIDE];
shared float row_values[MAP_NARROW_SUBGROUPS * HELD_ROWS];

lam_left held_rows[HELD_TILES][NARROW_STEPS];

/* The next tile's first steps are fetched while this one is scored. They wait as plain words, which
 * a compiler leaves where they are. */
#define Step uvec4[LAM_MOST_ELEMENTS / 8]

uint fetched_tile;
Step fetched_steps[STEPS_AHEAD];
lam_sums fetched_biases;

#define FOR_OWN_ROWS                                                                               \
    UNROLL_ON_GPU for (uint own = 0, row = gl_SubgroupInvocationID;                                \
                       own < (HELD_ROWS + LAM_SUBGROUP_SIZE - 1) / LAM_SUBGROUP_SIZE;              \
                       own++, row += LAM_SUBGROUP_SIZE)                                            \
        if (HELD_ROWS >= LAM_SUBGROUP_SIZE || row < HELD_ROWS)

#define OWN_STAGED (gl_SubgroupID * 16 * LONGEST_STRIDE)
#define staged_word(index) lam_packed_word(staged, OWN_STAGED, index)

uint first_position_of(uint group)
{
    return (group * MAP_NARROW_SUBGROUPS + gl_SubgroupID) * HELD_ROWS;
}

uint load_index(uint i)
{
    return (gl_SubgroupInvocationID + i * LAM_SUBGROUP_SIZE) % (16 * PART_OCTETS);
}

/* A position past the end repeats the last row. */
void hold_rows(uint first_position)
{
    uvec4 octets[HELD_TILES][PARTS][LOADS];
    UNROLL_ON_GPU for (uint tile = 0; tile < HELD_TILES; tile++)
        UNROLL_ON_GPU for (uint i = 0; i < LOADS; i++) {
            uint position = first_position + 16 * tile + load_index(i) / PART_OCTETS;
            uint first = scored_row(min(position, params.count - 1)) * NARROW_OCTETS +
                         load_index(i) % PART_OCTETS;
            UNROLL_ON_GPU for (uint part = 0; part < PARTS; part++)
                octets[tile][part][i] = row_halves.octets[first + part * PART_OCTETS];
        }
    UNROLL_ON_GPU for (uint tile = 0; tile < HELD_TILES; tile++)
        UNROLL_ON_GPU for (uint step = 0; step < NARROW_STEPS; step++) {
            if (2 * step % PART_OCTETS == 0) {
                subgroupBarrier();
                UNROLL_ON_GPU for (uint i = 0; i < LOADS; i++)
                    staged[OWN_STAGED + load_index(i) + load_index(i) / PART_OCTETS] =
                        octets[tile][2 * step / PART_OCTETS][i];
                subgroupBarrier();
            }
            lam_load_left(held_rows[tile][step], staged, OWN_STAGED + 2 * step % PART_OCTETS,
                          STRIDE, false);
        }
}

void set_row_value(uint row, float value)
{
    row_values[gl_SubgroupID * HELD_ROWS + row] = value;
}

/* Tiles in which every element has the value of its row. */
void spread_row_values(out lam_sums tiles[HELD_TILES])
{
    subgroupBarrier();
    UNROLL_ON_GPU for (uint tile = 0; tile < HELD_TILES; tile++)
        lam_load_sums(tiles[tile], row_values, gl_SubgroupID * HELD_ROWS + 16 * tile, 0, true);
}

void fetch_biases(uint tile)
{
    [[unroll]] for (uint part = 0; part < lam_sums_parts(); part++)
        lam_set_sums_part(fetched_biases, part,
                          unit_tiles.parts[part_index(tile, NARROW_STEPS, part)]);
}

Step fetch_step(uint tile, uint step)
{
    Step parts;
    [[unroll]] for (uint part = 0; part < lam_right_parts(); part++)
        parts[part] = unit_tiles.parts[part_index(tile, step, part)];
    return parts;
}

void fetch_tile(uint tile)
{
    fetch_biases(tile);
    UNROLL_ON_GPU for (uint step = 0; step < STEPS_AHEAD; step++)
        fetched_steps[step] = fetch_step(tile, step);
    fetched_tile = tile;
}

/* Scores the held rows against the tile that was fetched, and fetches `next` in its place. */
void score_tile(uint next, out lam_sums scores[HELD_TILES])
{
    Step steps[NARROW_STEPS];
    UNROLL_ON_GPU for (uint step = 0; step < STEPS_AHEAD; step++)
        steps[step] = fetched_steps[step];
    UNROLL_ON_GPU for (uint step = 0; step < NARROW_STEPS; step++) {
        lam_right units;
        [[unroll]] for (uint part = 0; part < lam_right_parts(); part++)
            lam_set_right_part(units, part, steps[step][part]);
        [[unroll]] for (uint i = 0; i < HELD_TILES; i++)
            if (step == 0)
                scores[i] = lam_multiply_add(held_rows[i][step], units, fetched_biases);
            else
                scores[i] = lam_multiply_add(held_rows[i][step], units, scores[i]);
        if (step == 0)
            fetch_biases(next);
        uint later = (step + STEPS_AHEAD) % NARROW_STEPS;
        if (later > step)
            steps[later] = fetch_step(fetched_tile, later);
        else
            fetched_steps[later] = fetch_step(next, later);
    }
    fetched_tile = next;
}

/* Whether this invocation's element `k` reaches its threshold in any of the held tiles. NaN does,
 * so that it leads to a search. */
bool reaches(lam_sums scores[HELD_TILES], lam_sums thresholds[HELD_TILES], uint k)
{
    bool any_does = false;
    [[unroll]] for (uint i = 0; i < HELD_TILES; i++) {
        bool does = !(scores[i][k] < thresholds[i][k]);
        any_does = any_does || does;
    }
    return any_does;
}
