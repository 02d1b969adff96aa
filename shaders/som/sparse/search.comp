/* Finds the two nearest units of one panel, for a row in each workgroup, and merges them with those
 * of the panels before.
 *
 * Each lane scores a strip of units from the high bytes of their weights, so an entry is one
 * contiguous read. A score is bias - x.w, and is off by at most half a byte's step for each entry.
 * The few units that are within that margin of the best, or of the second where that is wanted, are
 * scored again with their low bytes, and those that then remain are measured from the codebook
 * itself. A tolerance narrows the first margin by that share of the row's distance. */
#include "common/index.glsl"
#include "som/sparse/panels.glsl"
#include "som/sparse/weights.glsl"

const uint LANES = 32, LANE_STRIPS = (STRIPS + LANES - 1) / LANES;
const uint PLACES = LANE_STRIPS * SPARSE_STRIP_UNITS; /* the units of a lane */

layout(local_size_x = LANES) in;

const uint NO_UNIT = ~0u;
const uint AHEAD = 8, FEW_AHEAD = 4; /* reads that a lane has in flight: of strips, and of weights */
const uint FEW_CANDIDATES = 2;        /* so few are measured without a second score */
const float BYTE_OFFSET = 1024; /* what unpacking adds */
const float FAR = 3e38, EPSILON = 1.0 / (1 << 23);
const float MOST_PRODUCT = 1e37;      /* no unit near a row of this square has overflowed */
const float WEIGHT_ERROR = COSINE != 0 ? 7 : 0.55; /* in steps; see pack_units.comp */

shared uint staged_runs[LANES];
shared float staged_factors[LANES];
shared vec4 partials[LANES];
shared uint lane_counts[LANES], candidates[LANES];
shared uint finalist_count, finalists[LANES];

uint lane, start, end;
float row_scale;
float row_square, factor_sum; /* the second is of magnitudes */
vec2 highest;                 /* the two least upper bounds of the scores in 16 bits */
SparseMatch match;            /* in lane 0 */

/* Passes some entries to all lanes. Returns this lane's value, and its run. */
float stage_entries(uint first, out SparseRun own)
{
    uint entry = min(first + lane, end - 1);
    uint run = params.panel * SOM_FEATURES + indices.of_entry[entry];
    float value = first + lane < end ? row_scale * values.of_entry[entry] : 0;
    own = runs.items[run];
    barrier();
    staged_runs[lane] = strip_index(run, HIGH_BYTES, 0);
    staged_factors[lane] = value * own.step;
    barrier();
    return value;
}

/* By the byte of a word, and the word. Each is put into a mantissa, which is quicker than a
 * conversion. What that adds is the same for all units. */
mat4 unpack_bytes(uvec4 words)
{
    /* Two halves of 1024. As a constant, it would take an instruction of its own. */
    uint exponents = 0x64006400u + params.zero * lane;
    mat4 bytes;
    [[unroll]] for (uint word = 0; word < 4; word++)
        [[unroll]] for (uint i = 0; i < 2; i++) {
            vec2 pair = unpackHalf2x16(words[word] >> 8 * i & 0x00ff00ffu | exponents);
            bytes[i][word] = pair.x;
            bytes[i + 2][word] = pair.y;
        }
    return bytes;
}

/* With the high bytes of this lane's strips. Returns its share of three sums: the factors'
 * magnitudes, the row's square, and what all the products lack. */
vec3 multiply_strips(out mat4 products[LANE_STRIPS])
{
    vec3 sums = vec3(0);
    [[unroll]] for (uint k = 0; k < LANE_STRIPS; k++)
        products[k] = mat4(0);
    for (uint first = start; first < end; first += LANES) {
        SparseRun run;
        float value = stage_entries(first, run);
        sums += vec3(abs(value * run.step), value * value,
                     value * (run.least + (128 - 256 * BYTE_OFFSET) * run.step));
        [[dont_unroll]] for (uint at = 0; at < min(end - first, LANES); at += AHEAD) {
            uvec4 words[AHEAD][LANE_STRIPS];
            [[unroll]] for (uint i = 0; i < AHEAD; i++)
                [[unroll]] for (uint k = 0; k < LANE_STRIPS; k++)
                    words[i][k] =
                        panels.strips[staged_runs[at + i] + min(lane + k * LANES, STRIPS - 1)];
            [[unroll]] for (uint i = 0; i < AHEAD; i++)
                [[unroll]] for (uint k = 0; k < LANE_STRIPS; k++)
                    products[k] += staged_factors[at + i] * unpack_bytes(words[i][k]);
        }
    }
    return sums;
}

/* With both bytes of one unit, over every `stride`th entry. */
float multiply_unit(uint unit, uint member, uint stride)
{
    uint strip = unit % STRIPS, place = unit / STRIPS % SPARSE_STRIP_UNITS;
    float product = 0;
    for (uint first = start; first < end; first += LANES) {
        SparseRun run;
        stage_entries(first, run);
        for (uint at = member; at < LANES; at += FEW_AHEAD * stride)
            [[unroll]] for (uint i = 0; i < FEW_AHEAD; i++) {
                uint slot = min(at + i * stride, LANES - 1), index = staged_runs[slot] + strip;
                uint high = panels.strips[index][place % 4] >> place / 4 * 8 & 0xff;
                uint low = panels.strips[index + STRIPS][place % 4] >> place / 4 * 8 & 0xff;
                float factor = at + i * stride < LANES ? staged_factors[slot] : 0;
                product += factor * (256 * high + low);
            }
    }
    return product;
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
        vec4 other = partials[lane ^ apart];
        barrier();
        partials[lane] = own = vec4(lowest_two(own.xy, other.xy), own.zw + other.zw);
    }
    return own;
}

/* Of the row's values. */
float find_largest()
{
    float largest = 0;
    for (uint entry = start + lane; entry < end; entry += LANES)
        largest = max(largest, abs(values.of_entry[entry]));
    return -join_lanes(vec4(-largest, FAR, 0, 0)).x;
}

/* The score that a unit must reach to be of use. */
float score_to_reach(vec2 lowest)
{
    return params.keeps_seconds ? lowest.y : lowest.x;
}

/* The least and the most that a score may be, but for the margin. */
vec2 score_of(uint unit, float product)
{
    float bias = lengths.of_unit[min(unit, SOM_UNITS - 1)].bias;
    return bias - product + 4 * EPSILON * bias * vec2(-1, 1);
}

/* Between two scores whose weights are at most `largest` steps, and off by at most `error`. */
float margin_for(float largest, float error)
{
    float count = end - start;
    return 2 * (factor_sum * (error + (count + 8) * largest * EPSILON / 2) + count * 1e-29);
}

uint strip_at(uint place)
{
    return lane + place / SPARSE_STRIP_UNITS * LANES;
}

uint unit_at(uint place)
{
    return unit_in_strip(params.panel, strip_at(place), place % SPARSE_STRIP_UNITS);
}

/* Returns a bit for each of this lane's places that has a candidate. */
uint find_candidates()
{
    mat4 products[LANE_STRIPS];
    vec3 sums = multiply_strips(products);
    vec2 two = vec2(FAR);
    float lowest[PLACES];
    uint real = 0, chosen = 0;
    [[unroll]] for (uint i = 0; i < PLACES; i++) {
        vec2 score = score_of(unit_at(i), 256 * (products[i / 16][i / 4 % 4][i % 4]));
        lowest[i] = score.x;
        if (strip_at(i) < STRIPS && unit_at(i) < SOM_UNITS) {
            two = lowest_two(two, vec2(score.y, FAR));
            real |= 1u << i;
        }
    }
    vec4 joined = join_lanes(vec4(two, sums.xy));
    factor_sum = joined.z;
    row_square = joined.w;
    float margin = margin_for(256 * (BYTE_OFFSET + 256), 128 + WEIGHT_ERROR);
    if (params.tolerance > 0) {
        float least = joined.x - join_lanes(vec4(0, 0, sums.z, 0)).z - margin;
        float distance = COSINE != 0 ? sqrt(row_square) + least : row_square + 2 * least;
        margin = clamp(margin - params.tolerance * distance, 0, margin);
    }
    float limit = score_to_reach(joined.xy) + margin;
    [[unroll]] for (uint i = 0; i < PLACES; i++)
        chosen |= uint(lowest[i] <= limit) << i;
    return chosen & real;
}

/* The number of the candidates of the earlier lanes, and of all. */
uvec2 count_candidates(uint chosen)
{
    lane_counts[lane] = bitCount(chosen);
    barrier();
    uvec2 counts = uvec2(0);
    [[unroll]] for (uint other = 0; other < LANES; other++)
        counts = uvec2(other == lane ? counts.y : counts.x, counts.y + lane_counts[other]);
    return counts;
}

/* The first lane of each team gets its sums; xy is one with twice the digits. */
vec4 join_team(vec4 sums, uint team)
{
    barrier();
    partials[lane] = sums;
    for (uint apart = team / 2; apart > 0; apart /= 2) {
        barrier();
        if (lane % team < apart) {
            vec4 other = partials[lane + apart];
            partials[lane] = sums = vec4(add_precisely(sums.xy, other.xy), sums.zw + other.zw);
        }
    }
    barrier();
    return sums;
}

/* The lanes divide into as many teams as there are candidates. */
void list_finalists(uint count)
{
    uint team = uint(LANES) >> (findMSB(count - 1) + 1), member = lane % team;
    uint unit = candidates[min(lane / team, count - 1)];
    bool remains = member == 0 && lane / team < count;
    if (count > FEW_CANDIDATES) {
        float product = join_team(vec4(0, 0, multiply_unit(unit, member, team), 0), team).z;
        vec2 score = score_of(unit, product);
        highest = lowest_two(highest, join_lanes(vec4(remains ? score.y : FAR, FAR, 0, 0)).xy);
        float limit = score_to_reach(highest) + margin_for(SPARSE_STEPS, WEIGHT_ERROR);
        remains = remains && score.x <= limit;
    }
    if (remains)
        finalists[atomicAdd(finalist_count, 1)] = unit;
    barrier();
}

/* Over this lane's entries: in xy the unit's squares, in z the squared differences, and in w the
 * product. The gains bring both to length 1 for the cosine. */
vec4 compare(uint unit, float row_gain)
{
    SparseUnit own = lengths.of_unit[unit];
    vec4 sums = vec4(0);
    for (uint first = start + lane; first < end; first += FEW_AHEAD * LANES) {
        [[unroll]] for (uint i = 0; i < FEW_AHEAD; i++) {
            uint entry = min(first + i * LANES, end - 1);
            float present = first + i * LANES < end ? 1 : 0;
            float weight = present * own.scale * weight_of(unit, indices.of_entry[entry]);
            precise float value = present * row_scale * values.of_entry[entry];
            float difference = row_gain * value - own.gain * weight;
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

bool is_ahead(uint rank, float measure, uint unit)
{
    return measure < match.measures[rank] ||
           (measure == match.measures[rank] && unit < match.units[rank]);
}

void offer(float measure, uint unit)
{
    if (is_ahead(0, measure, unit))
        match = SparseMatch(uint[2](unit, match.units[0]), float[2](measure, match.measures[0]));
    else if (is_ahead(1, measure, unit))
        match = SparseMatch(uint[2](match.units[0], unit), float[2](match.measures[0], measure));
}

/* All lanes take each in turn, so that equal units get equal measures. */
void measure_finalists()
{
    float row_gain = COSINE == 0 ? 1 : row_square > 0 ? inversesqrt(row_square) : 0;
    for (uint i = 0; i < finalist_count; i++) {
        vec4 sums = join_team(compare(finalists[i], row_gain), LANES);
        if (lane == 0)
            offer(measure_of(finalists[i], sums, row_gain), finalists[i]);
    }
}

void main()
{
    uint position = lam_group_index();
    if (position >= params.count)
        return;
    uint row = params.is_sample ? sampled.rows[params.first + position] : position;
    position += params.first;
    lane = gl_LocalInvocationIndex;
    start = starts.of_row[row];
    end = starts.of_row[row + 1];
    row_scale = scale_for(COSINE != 0 ? find_largest() : 0);
    uint chosen = find_candidates();

    highest = vec2(FAR);
    match = SparseMatch(uint[2](NO_UNIT, NO_UNIT), float[2](FAR, FAR));
    if (params.panel > 0 && lane == 0)
        match = matches.of_row[position];
    /* After an overflow the row has no unit, and no later panel can beat this measure. */
    if (!(row_square + factor_sum * 256 * (BYTE_OFFSET + 256) < MOST_PRODUCT))
        match = SparseMatch(uint[2](NO_UNIT, NO_UNIT), float[2](-FAR, -FAR));
    uvec2 counts = count_candidates(chosen);
    for (uint first = 0; first < counts.y; first += LANES) {
        barrier();
        finalist_count = 0;
        for (; chosen != 0 && counts.x < first + LANES; chosen &= chosen - 1)
            candidates[counts.x++ - first] = unit_at(findLSB(chosen));
        barrier();
        list_finalists(min(counts.y - first, LANES));
        measure_finalists();
    }
    if (lane == 0)
        matches.of_row[position] = match;
}
