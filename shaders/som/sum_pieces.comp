/* Adds up row minus winner within even pieces of the sorted rows, so that a unit with many rows
 * holds nobody up. A team takes one band of one piece. */
#include "common/unroll.glsl"
#include "som/partials.glsl"
#include "som/ranks.glsl"
#include "som/rows.glsl"

const uint TEAMS = MAP_SUM_WORKGROUP / SUM_LANES, GROUP_ROWS = TEAMS * MAP_PIECE_ROWS;
const uint AHEAD = 8; /* rows that a team reads at once */

const bool HAS_GAINS = (DISTANCE == COSINE || MASKED != 0) && MEASURES != 0;

layout(local_size_x = MAP_SUM_WORKGROUP) in;

/* The workgroup's entries, between their two neighbours. Past either end of the order the unit is
 * SOM_UNITS, as for a row with no winner. */
shared MapEntry entries[1 + GROUP_ROWS + 1];
/* Of the same rows. Where they are read as they are needed, each read waits alone. */
shared float masses[WEIGHTED != 0 ? 1 + GROUP_ROWS + 1 : 1];
shared float gains[HAS_GAINS ? 1 + GROUP_ROWS + 1 : 1];
/* For each of the rows that a team takes at once, each lane's part of its rank. */
shared float parts[AHEAD][MAP_SUM_WORKGROUP + 1];

uint first_position, band;

/* The unit that a team is at, and what it has summed for that. */
uint unit;
vec4 weights, sum, count;
float unit_gain;

void stage_entries()
{
    UNROLL_ON_GPU for (uint first = 0; first < entries.length(); first += MAP_SUM_WORKGROUP) {
        uint slot = min(first + gl_LocalInvocationIndex, entries.length() - 1);
        uint position = first_position + slot - 1;
        MapEntry entry = order.entries[min(position, params.count - 1)];
        entries[slot] = MapEntry(entry.row, position < params.count ? entry.unit : SOM_UNITS);
        if (WEIGHTED != 0)
            masses[slot] = weight_of_row(entry.row);
        if (HAS_GAINS)
            gains[slot] = row_gains.values[entry.row];
    }
    barrier();
}

float gain_of_unit(uint unit)
{
    return DISTANCE == COSINE && MEASURES != 0 ? unit_gains.values[min(unit, SOM_UNITS - 1)] : 1;
}

float rank_of_gap(vec4 gap)
{
    if (DISTANCE == EUCLIDEAN || DISTANCE == COSINE)
        return dot(gap, gap);
    return join_ranks(join_ranks(abs(gap.x), abs(gap.y)), join_ranks(abs(gap.z), abs(gap.w)));
}

void start_unit(uint next, uint pack)
{
    unit = next;
    weights = units.packs[min(unit, SOM_UNITS - 1) * PACKS + pack];
    unit_gain = gain_of_unit(unit);
    sum = count = vec4(0);
}

/* Some rows of the team's piece, from `first` on. */
void add_rows(uint team, uint first, uint pack)
{
    uint piece = first_position / MAP_PIECE_ROWS + team;
    uint first_slot = 1 + team * MAP_PIECE_ROWS + first;
    vec4 values[AHEAD];
    UNROLL_ON_GPU for (uint i = 0; i < AHEAD; i++)
        values[i] = row_pack(entries[first_slot + i].row, pack);
    UNROLL_ON_GPU for (uint i = 0; i < AHEAD; i++) {
        uint slot = first_slot + i;
        float mass = WEIGHTED != 0 ? masses[slot] : 1;
        vec4 gap = values[i] - weights;
        if (MASKED != 0) {
            gap = mix(gap, vec4(0), is_missing(values[i]));
            count += mass * vec4(not(is_missing(values[i])));
        }
        sum += mass * gap;
#if MEASURES
        gap *= params.scale;
        if (DISTANCE == COSINE)
            gap = fma(values[i] * params.scale, vec4(gains[slot]),
                      -weights * params.scale * unit_gain);
        parts[i][gl_LocalInvocationIndex] = rank_of_gap(gap);
#endif
        uint next = first + i + 1 < MAP_PIECE_ROWS ? entries[slot + 1].unit : SOM_UNITS;
        if (next == unit)
            continue;
        partials.packs[partial_index(piece, unit, pack)] = sum;
        if (MASKED != 0)
            partial_counts.packs[partial_index(piece, unit, pack)] = count;
        start_unit(next, pack);
    }
}

void finish_row(uint row)
{
    uint position = first_position + row, unit = entries[row + 1].unit;
    if (unit == SOM_UNITS)
        return;
    if (band == 0 && entries[row].unit != unit)
        ranges.items[unit].first = position;
    if (band == 0 && entries[row + 2].unit != unit)
        ranges.items[unit].end = position + 1;
#if MEASURES
    float joined = 0;
    UNROLL_ON_GPU for (uint lane = 0; lane < SUM_LANES; lane++)
        if (PACKS % SUM_LANES == 0 || band * SUM_LANES + lane < PACKS)
            joined = join_ranks(joined, parts[row % AHEAD][row / MAP_PIECE_ROWS * SUM_LANES + lane]);
    float gain = HAS_GAINS ? gains[row + 1] : 1, rank = joined * gain;
    if (DISTANCE == COSINE)
        rank = gain > 0 && gain_of_unit(unit) > 0 ? 0.5 * joined : float(band == 0);
    band_ranks.values[position * BANDS + band] = rank;
#endif
}

void main()
{
    first_position = lam_group_index() / BANDS * GROUP_ROWS;
    band = lam_group_index() % BANDS;
    if (first_position >= params.count)
        return;
    stage_entries();
    uint team = gl_LocalInvocationIndex / SUM_LANES;
    uint pack = band * SUM_LANES + gl_LocalInvocationIndex % SUM_LANES;
    bool works = team < TEAMS && pack < PACKS;
    if (works)
        start_unit(entries[1 + team * MAP_PIECE_ROWS].unit, pack);
    [[dont_unroll]] for (uint first = 0; first < MAP_PIECE_ROWS; first += AHEAD) {
        if (works)
            add_rows(team, first, pack);
        barrier();
        for (uint i = gl_LocalInvocationIndex; i < TEAMS * AHEAD; i += MAP_SUM_WORKGROUP)
            finish_row(i / AHEAD * MAP_PIECE_ROWS + first + i % AHEAD);
        barrier();
    }
}
