// Sums a value over a workgroup whose size is a power of two, in a fixed order. Include it once
// that size is declared, and call it once.
shared float group_terms[gl_WorkGroupSize.x];

float group_sum(float term)
{
    uint local = gl_LocalInvocationIndex;
    group_terms[local] = term;
    barrier();
    for (uint gap = gl_WorkGroupSize.x / 2; gap > 0; gap /= 2) {
        if (local < gap)
            group_terms[local] += group_terms[local + gap];
        barrier();
    }
    return group_terms[0];
}
