// The gradient of the weights and the bias. An invocation takes one input pack and one pack of the
// band's units, over every PARTS-th sample. Weights in several bands have one part.
#include "network/dense/columns.glsl"

layout(local_size_x = 64) in;

void main()
{
    uint item = lam_item_index(), in_pack = item % IN_SAMPLE_PACKS;
    uint unit_pack = item / IN_SAMPLE_PACKS % band.packs;
    uint part = item / IN_SAMPLE_PACKS / band.packs;
    if (part >= PARTS)
        return;

    mat4 sums = mat4(0); // a column for each unit
    vec4 bias_sums = vec4(0);
    for (uint i = part; i < band.samples; i += PARTS) {
        vec4 errors = load_output_error(i * OUT_PACKS + band.first_pack + unit_pack);
        sums += outerProduct(load_input(i * IN_SAMPLE_PACKS + in_pack), errors);
        bias_sums += errors;
    }

    [[unroll]] for (uint unit = 0; unit < 4; unit++) {
        uint row = 4 * unit_pack + unit;
        if (4 * band.first_pack + row >= DENSE_UNITS)
            continue;
        uint first = (part * DENSE_UNITS + row) * DENSE_INPUTS + first_column(in_pack);
        [[unroll]] for (uint lane = 0; lane < 4; lane++)
            if (has_column(in_pack, lane))
                weight_gradient.parts[first + lane] = sums[unit][lane];
#if HAS_BIAS
        if (in_pack == 0)
            bias_gradient.parts[part * DENSE_UNITS + 4 * band.first_pack + row] = bias_sums[unit];
#endif
    }
}
