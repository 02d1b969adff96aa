/* The four distances, a pack at a time. A rank orders as the distance does but is cheaper.
 *
 * 1 - cosine would cancel all the digits of a small angle. So a first walk over the features
 * measures both lengths, and the second takes differences from the row stretched to the unit's. */
#include "som/missing.glsl"

#if DISTANCE == COSINE
#define tally vec2 /* a sum of squares, and |w| / |x| */
#else
#define tally float
#endif

struct RowPack {
    vec4 values;  /* zero where missing */
    vec4 known; /* 1 or 0 */
};

RowPack unmask(vec4 values)
{
    if (MASKED == 0)
        return RowPack(values, vec4(1));
    bvec4 missing = is_missing(values);
    return RowPack(mix(values, vec4(0), missing), vec4(not(missing)));
}

/* What a rank needs of the row alone: its missing features and its squared length. */
vec2 row_facts(RowPack x)
{
    return vec2(MASKED != 0 ? 4 - dot(x.known, vec4(1)) : 0,
                DISTANCE == COSINE ? dot(x.values, x.values) : 0);
}

/* The first walk, which only the cosine needs. */
tally measure_pack(tally total, RowPack x, vec4 w)
{
    return total + tally(dot(w * x.known, w));
}

tally tally_from_lengths(tally total, vec2 facts)
{
#if DISTANCE == COSINE
    total = vec2(0, facts.y > 0 ? sqrt(total.x) * inversesqrt(facts.y) : 0);
#endif
    return total;
}

float add_squares(float sum, vec4 gap)
{
    return fma(gap.w, gap.w, fma(gap.z, gap.z, fma(gap.y, gap.y, fma(gap.x, gap.x, sum))));
}

tally tally_pack(tally total, RowPack x, vec4 w)
{
    if (MASKED != 0)
        w *= x.known;
    vec4 gap = x.values - w;
#if DISTANCE == EUCLIDEAN
    return add_squares(total, gap);
#elif DISTANCE == MANHATTAN
    return total + abs(gap.x) + abs(gap.y) + abs(gap.z) + abs(gap.w);
#elif DISTANCE == CHEBYSHEV
    return max(max(max(max(total, abs(gap.x)), abs(gap.y)), abs(gap.z)), abs(gap.w));
#else
    return vec2(add_squares(total.x, fma(x.values, vec4(total.y), -w)), total.y);
#endif
}

tally tally_join(tally first, tally second)
{
#if DISTANCE == COSINE
    return vec2(first.x + second.x, first.y);
#else
    return DISTANCE == CHEBYSHEV ? max(first, second) : first + second;
#endif
}

bool has_values(vec2 facts)
{
    return MASKED == 0 || facts.x < SOM_FEATURES;
}

float rank_of(tally total, vec2 facts)
{
#if DISTANCE == COSINE
    float unit_square = total.y * facts.y * total.y;
    return unit_square > 0 ? 0.5 * total.x / unit_square : 1;
#else
    bool scales_up = MASKED != 0 && DISTANCE != CHEBYSHEV;
    return scales_up ? total * (SOM_FEATURES / (SOM_FEATURES - facts.x)) : total;
#endif
}
