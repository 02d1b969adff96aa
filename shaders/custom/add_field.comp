// One workgroup adds a field's values to a metric's sum, in a fixed order.
#include "field.glsl"

const uint LANES = 128;
layout(local_size_x = LANES) in;

shared float parts[LANES];

void main()
{
    uint lane = gl_LocalInvocationIndex;
    float part = 0.0;
    for (uint index = lane; index < params.count; index += LANES)
        part += field_value(index);
    parts[lane] = part;
    barrier();
    if (lane != 0)
        return;
    for (uint other = 1; other < LANES; other++)
        part += parts[other];

    // Kahan's summation, as an epoch may have millions of batches.
    CustomSum sum = sums.metrics[params.metric];
    precise float addend = part + sum.carry;
    precise float total = sum.total + addend;
    precise float carry = addend - (total - sum.total);
    sums.metrics[params.metric] = CustomSum(total, carry);
}
