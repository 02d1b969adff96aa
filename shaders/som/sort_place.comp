/* Moves each row to its place. Rows that meet with the same digit find each other in a word of
 * shared memory, one bit per lane, and keep their order. */
#include "som/sort.glsl"

layout(local_size_x = MAP_SORT_LANES) in;

const uint LANE_DIGITS = DIGITS / MAP_SORT_LANES;

#define FOR_OWN_DIGITS                                                                             \
    UNROLL_ON_GPU for (uint i = 0, digit = gl_LocalInvocationIndex; i < LANE_DIGITS;               \
                       i++, digit += MAP_SORT_LANES)

shared uint cursors[DIGITS];
shared uint peers[DIGITS];
shared uint lane_totals[MAP_SORT_LANES];

/* Each lane scans a run of the totals; turning each run by its lane spreads them over the banks. */
uint turned(uint digit)
{
    return digit / LANE_DIGITS * LANE_DIGITS + (digit + digit / LANE_DIGITS) % LANE_DIGITS;
}

void start_cursors()
{
    FOR_OWN_DIGITS {
        peers[turned(digit)] = digits.counts[params.spans * DIGITS + digit];
        cursors[digit] = digits.counts[lam_group_index() * DIGITS + digit];
    }
    barrier();
    uint before = 0;
    for (uint i = 0; i < LANE_DIGITS; i++) {
        uint at = turned(gl_LocalInvocationIndex * LANE_DIGITS + i);
        uint total = peers[at];
        peers[at] = before;
        before += total;
    }
    lane_totals[gl_LocalInvocationIndex] = before;
    barrier();
    before = 0;
    for (uint lane = 0; lane < MAP_SORT_LANES; lane++)
        before += lane < gl_LocalInvocationIndex ? lane_totals[lane] : 0;
    barrier();
    lane_totals[gl_LocalInvocationIndex] = before;
    barrier();
    FOR_OWN_DIGITS {
        cursors[digit] += lane_totals[digit / LANE_DIGITS] + peers[turned(digit)];
        peers[turned(digit)] = 0;
    }
    barrier();
}

void place(MapEntry entry, bool is_real)
{
    uint digit = digit_of(entry.unit), own_bit = 1u << gl_LocalInvocationIndex;
    if (is_real)
        atomicOr(peers[digit], own_bit);
    barrier();
    uint others = peers[digit], cursor = cursors[digit];
    uint rank = bitCount(others & (own_bit - 1));
    barrier();
    if (is_real && rank == 0) {
        cursors[digit] = cursor + bitCount(others);
        peers[digit] = 0;
    }
    if (is_real)
        sorted.entries[cursor + rank] = entry;
    barrier();
}

void main()
{
    if (lam_group_index() >= params.spans)
        return;
    start_cursors();
    for (uint first = span_start(); first < span_end(); first += AHEAD * MAP_SORT_LANES) {
        uint own = first + gl_LocalInvocationIndex;
        MapEntry entries[AHEAD] = entries_from(own, MAP_SORT_LANES);
        [[unroll]] for (uint i = 0; i < AHEAD; i++)
            place(entries[i], own + i * MAP_SORT_LANES < span_end());
    }
}
