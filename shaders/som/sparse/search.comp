/* Finds the two nearest units of one panel, for a row in each workgroup, and merges them with those
 * of the panels before.
 *
 * Each lane scores an octet of units from the 16-bit runs, so an entry is one contiguous read. A
 * score is bias - x.w, and is off by at most half a step for each entry. The few units that are
 * within that margin of the second best are then measured from the codebook itself. */
#include "common/index.glsl"
#include "som/sparse/weights.glsl"

layout(local_size_x = LANES) in;

const uint NO_UNIT = ~0u;
const uint AHEAD = 8; /* reads that a lane has in flight */
const float FAR = 3e38, EPSILON = 1.0 / (1 << 23);

shared uint staged_runs[LANES];
shared float staged_factors[LANES];
shared vec4 partials[LANES];
shared uint candidate_count, candidates[8 * OCTETS];
shared float measures[8 * OCTETS];

uint lane, start, end;

/* Puts each half into a float's mantissa, which is quicker than a conversion. */
vec4 unpack_steps(uvec4 halves)
{
    precise vec4 whole = uintBitsToFloat(halves | 0x4b000000u) - float((1 << 23) + (1 << 15));
    return whole;
}

/* Returns this lane's share of the sum of the factors' magnitudes, and of the row's square. */
vec2 multiply(out vec4 products[2])
{
    uint octet = min(lane, OCTETS - 1);
    vec2 sums = vec2(0);
    products[0] = products[1] = vec4(0);
    for (uint first = start; first < end; first += LANES) {
        uint entry = min(first + lane, end - 1);
        uint run = params.panel * SOM_FEATURES + indices.of_entry[entry];
        float value = first + lane < end ? params.scale * values.of_entry[entry] : 0;
        float factor = value * steps.of_run[run];
        sums += vec2(abs(factor), value * value);
        barrier();
        staged_runs[lane] = run * OCTETS;
        staged_factors[lane] = factor;
        barrier();
        for (uint at = 0; at < min(end - first, LANES); at += AHEAD) {
            uvec4 words[AHEAD];
            [[unroll]] for (uint i = 0; i < AHEAD; i++)
                words[i] = panels.octets[staged_runs[at + i] + octet];
            [[unroll]] for (uint i = 0; i < AHEAD; i++) {
                products[0] += staged_factors[at + i] * unpack_steps(words[i] & 0xffffu);
                products[1] += staged_factors[at + i] * unpack_steps(words[i] >> 16);
            }
        }
    }
    return sums;
}

vec2 lowest_two(vec2 first, vec2 second)
{
    return vec2(min(first.x, second.x), min(max(first.x, second.x), min(first.y, second.y)));
}

/* The lowest two of xy, and the sum of zw, over all lanes. */
vec4 join_lanes(vec4 own)
{
    partials[lane] = own;
    [[unroll]] for (uint apart = LANES / 2; apart > 0; apart /= 2) {
        barrier();
        if (lane < apart) {
            vec4 other = partials[lane + apart];
            partials[lane] = own = vec4(lowest_two(own.xy, other.xy), own.zw + other.zw);
        }
    }
    barrier();
    return partials[0];
}

/* Lists the candidates, in any order, and returns the row's square. */
float find_candidates()
{
    vec4 products[2];
    vec2 sums = multiply(products), highest = vec2(FAR);
    uint first_unit = 8 * (params.panel * OCTETS + lane);
    float lowest[8];
    [[unroll]] for (uint i = 0; i < 8; i++) {
        float bias = lengths.of_unit[min(first_unit + i, SOM_UNITS - 1)].bias;
        float score = bias - products[i / 4][i % 4], blur = 4 * EPSILON * bias;
        lowest[i] = score - blur;
        if (lane < OCTETS && first_unit + i < SOM_UNITS)
            highest = lowest_two(highest, vec2(score + blur, FAR));
    }
    if (lane == 0)
        candidate_count = 0;
    vec4 joined = join_lanes(vec4(highest, sums));
    float count = end - start;
    float margin = joined.z * (0.55 + (count + 8) * SPARSE_MOST_STEPS * EPSILON) + count * 1e-30;
    [[unroll]] for (uint i = 0; i < 8; i++)
        if (lane < OCTETS && first_unit + i < SOM_UNITS && lowest[i] <= joined.y + 2 * margin)
            candidates[atomicAdd(candidate_count, 1)] = first_unit + i;
    barrier();
    return joined.w;
}

/* Over every `stride`th entry: in xy the unit's squares, in z the squared differences, and in w the
 * product. The gains bring both to length 1 for the cosine. */
vec4 compare(uint unit, uint first, uint stride, float row_gain)
{
    float unit_gain = lengths.of_unit[unit].gain;
    vec4 sums = vec4(0);
    for (; first < end; first += AHEAD * stride) {
        [[unroll]] for (uint i = 0; i < AHEAD; i++) {
            uint entry = min(first + i * stride, end - 1);
            float present = first + i * stride < end ? 1 : 0;
            float weight = present * weight_of(unit, indices.of_entry[entry]);
            float value = present * params.scale * values.of_entry[entry];
            float difference = row_gain * value - unit_gain * weight;
            sums = vec4(add_square(sums.xy, weight),
                        sums.zw + vec2(difference * difference, value * weight));
        }
    }
    return sums;
}

float measure_of(uint unit, vec4 sums, float row_gain)
{
    SparseUnit own = lengths.of_unit[unit];
    vec2 left = add_precisely(own.square, -sums.xy);
    float square = sums.z + own.gain * own.gain * max(left.x + left.y, 0);
    if (COSINE == 0)
        return square;
    /* Differences keep the digits of a small angle, and the product those of a right one. */
    float cosine = sums.w * row_gain * own.gain;
    return cosine > 0.5 ? square / 2 : 1 - cosine;
}

/* The lanes divide into as many teams as there are candidates, or take them in rounds. */
void measure_candidates(float row_square)
{
    uint count = candidate_count;
    uint team = max(uint(LANES) >> (findMSB(max(count, 1) - 1) + 1), 1), member = lane % team;
    float row_gain = COSINE == 0 ? 1 : row_square > 0 ? inversesqrt(row_square) : 0;
    for (uint first = 0; first < count; first += LANES / team) {
        uint candidate = first + lane / team, unit = candidates[min(candidate, count - 1)];
        vec4 sums = compare(unit, candidate < count ? start + member : end, team, row_gain);
        partials[lane] = sums;
        for (uint apart = team / 2; apart > 0; apart /= 2) {
            barrier();
            if (member < apart) {
                vec4 other = partials[lane + apart];
                partials[lane] = sums = vec4(add_precisely(sums.xy, other.xy), sums.zw + other.zw);
            }
        }
        if (member == 0 && candidate < count)
            measures[candidate] = measure_of(unit, sums, row_gain);
        barrier();
    }
}

bool is_ahead(SparseMatch match, uint rank, float measure, uint unit)
{
    return measure < match.measures[rank] ||
           (measure == match.measures[rank] && unit < match.units[rank]);
}

void main()
{
    uint row = lam_group_index();
    if (row >= params.count)
        return;
    lane = gl_LocalInvocationIndex;
    start = starts.of_row[row];
    end = starts.of_row[row + 1];
    measure_candidates(find_candidates());
    if (lane > 0)
        return;
    SparseMatch match = SparseMatch(uint[2](NO_UNIT, NO_UNIT), float[2](FAR, FAR));
    if (params.panel > 0)
        match = matches.of_row[row];
    for (uint i = 0; i < candidate_count; i++) {
        if (is_ahead(match, 0, measures[i], candidates[i]))
            match = SparseMatch(uint[2](candidates[i], match.units[0]),
                                float[2](measures[i], match.measures[0]));
        else if (is_ahead(match, 1, measures[i], candidates[i]))
            match = SparseMatch(uint[2](match.units[0], candidates[i]),
                                float[2](match.measures[0], measures[i]));
    }
    matches.of_row[row] = match;
}
