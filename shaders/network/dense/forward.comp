// A team of neighbouring invocations reads along the rows of four units. With one sample the time
// goes to reading the weights, so those of inputs that are zero are left unread.
#include "network/dense/product.glsl"
#include "network/chain/forward.glsl"

vec4 bias_of(uint pack)
{
    vec4 bias = vec4(0);
#if HAS_BIAS
    [[unroll]] for (uint lane = 0; lane < 4; lane++)
        bias[lane] = biases.bias[min(4 * pack + lane, DENSE_UNITS - 1)];
#endif
    return bias;
}

void add_terms(uint first_sample, uint unit_pack, uint in_pack)
{
    vec4 values[HELD_SAMPLES];
    [[unroll]] for (uint held = 0; held < HELD_SAMPLES; held++)
        values[held] = load_input(held_sample(first_sample, held) * IN_SAMPLE_PACKS + in_pack);
    if (HELD_SAMPLES == 1 && values[0] == vec4(0))
        return;

    mat4 weights = load_weights(unit_pack, in_pack);
    [[unroll]] for (uint held = 0; held < HELD_SAMPLES; held++)
        sums[held] += values[held] * weights;
}

void main()
{
    uint lane = gl_LocalInvocationIndex % LANES;
    uint team = lam_group_index() * TEAMS + gl_LocalInvocationIndex / LANES;
    uint unit_pack = team % band.packs, first_sample = team / band.packs * HELD_SAMPLES;

    [[unroll]] for (uint held = 0; held < HELD_SAMPLES; held++)
        sums[held] = vec4(0);
    if (first_sample < band.samples)
        for (uint in_pack = lane; in_pack < IN_SAMPLE_PACKS; in_pack += LANES)
            add_terms(first_sample, unit_pack, in_pack);

    uint pack = band.first_pack + unit_pack;
    [[unroll]] for (uint held = 0; held < HELD_SAMPLES; held++) {
        vec4 sum = add_lanes(sums[held], lane, 1);
        if (lane == 0 && first_sample + held < band.samples)
            store_output((first_sample + held) * OUT_PACKS + pack, sum + bias_of(pack));
    }
}
