/* Counts each digit in each span. */
#include "som/sort.glsl"

const uint WORKGROUP = 128;

layout(local_size_x = WORKGROUP) in;

shared uint counts[DIGITS];

void main()
{
    if (lam_group_index() >= params.spans)
        return;
    for (uint digit = gl_LocalInvocationIndex; digit < DIGITS; digit += WORKGROUP)
        counts[digit] = 0;
    barrier();
    for (uint first = span_start() + gl_LocalInvocationIndex; first < span_end();
         first += AHEAD * WORKGROUP) {
        MapEntry entries[AHEAD] = entries_from(first, WORKGROUP);
        [[unroll]] for (uint i = 0; i < AHEAD; i++)
            if (first + i * WORKGROUP < span_end())
                atomicAdd(counts[digit_of(entries[i].unit)], 1);
    }
    barrier();
    for (uint digit = gl_LocalInvocationIndex; digit < DIGITS; digit += WORKGROUP)
        digits.counts[lam_group_index() * DIGITS + digit] = counts[digit];
}
