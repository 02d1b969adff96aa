// The input errors. Neighbouring invocations read along the rows, so a team's lanes lie apart.
#include "network/dense/product.glsl"
#include "network/chain/backward.glsl"

void add_terms(uint first_sample, uint unit_pack, uint in_pack)
{
    mat4 weights = load_weights(unit_pack, in_pack);
    [[unroll]] for (uint held = 0; held < HELD_SAMPLES; held++) {
        uint index = held_sample(first_sample, held) * OUT_PACKS + band.first_pack + unit_pack;
        sums[held] += weights * load_output_error(index);
    }
}

void store_sum(uint index, vec4 sum)
{
    if (band.first_pack > 0)
        sum += carry.packs[index];
    if (band.first_pack + band.packs < OUT_PACKS)
        carry.packs[index] = sum;
    else
        store_input_error(index, sum);
}

void main()
{
    uint lane = gl_LocalInvocationIndex / TEAMS;
    uint team = lam_group_index() * TEAMS + gl_LocalInvocationIndex % TEAMS;
    uint in_pack = team % IN_SAMPLE_PACKS, first_sample = team / IN_SAMPLE_PACKS * HELD_SAMPLES;

    [[unroll]] for (uint held = 0; held < HELD_SAMPLES; held++)
        sums[held] = vec4(0);
    if (first_sample < band.samples)
        for (uint unit_pack = lane; unit_pack < band.packs; unit_pack += LANES)
            add_terms(first_sample, unit_pack, in_pack);

    [[unroll]] for (uint held = 0; held < HELD_SAMPLES; held++) {
        vec4 sum = add_lanes(sums[held], lane, TEAMS);
        if (lane == 0 && first_sample + held < band.samples)
            store_sum((first_sample + held) * IN_SAMPLE_PACKS + in_pack, sum);
    }
}
