// The softmax of the input's pixel whose packs start at `first`.
#include "network/chain/tensor.glsl"

const float MIN_FLOAT = -3.4e38;

struct Softmax {
    float peak, total;
};

vec4 logits_at(uint first, uint pack)
{
    return mix(vec4(MIN_FLOAT), load_input(first + pack), used_lanes(pack, IN_CHANNELS));
}

Softmax softmax_of(uint first)
{
    vec4 peaks = vec4(MIN_FLOAT), totals = vec4(0);
    for (uint pack = 0; pack < IN_PACKS; pack++)
        peaks = max(peaks, logits_at(first, pack));
    float peak = max(max(peaks.x, peaks.y), max(peaks.z, peaks.w));
    for (uint pack = 0; pack < IN_PACKS; pack++)
        totals += exp(logits_at(first, pack) - peak);
    return Softmax(peak, dot(totals, vec4(1)));
}

vec4 shares_at(Softmax softmax, uint first, uint pack)
{
    return exp(logits_at(first, pack) - softmax.peak) / softmax.total;
}
