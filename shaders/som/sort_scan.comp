/* Replaces each span's count of a digit by that of all the spans before it, and adds the totals. */
#include "common/index.glsl"

const uint WORKGROUP = SCAN_WORKGROUP, SECTIONS = WORKGROUP / MAP_SCAN_DIGITS, AHEAD = 16;

layout(local_size_x = WORKGROUP) in;

shared uint section_counts[SECTIONS][MAP_SCAN_DIGITS];

uint digit, end;

uint[AHEAD] counts_from(uint span)
{
    uint counts[AHEAD];
    [[unroll]] for (uint i = 0; i < AHEAD; i++)
        counts[i] = span + i < end ? digits.counts[(span + i) * DIGITS + digit] : 0;
    return counts;
}

void main()
{
    uint column = gl_LocalInvocationIndex % MAP_SCAN_DIGITS;
    uint section = gl_LocalInvocationIndex / MAP_SCAN_DIGITS;
    uint first = section * params.spans / SECTIONS;
    end = (section + 1) * params.spans / SECTIONS;
    digit = lam_group_index() * MAP_SCAN_DIGITS + column;

    uint sum = 0;
    for (uint span = first; span < end; span += AHEAD) {
        uint counts[AHEAD] = counts_from(span);
        [[unroll]] for (uint i = 0; i < AHEAD; i++)
            sum += counts[i];
    }
    section_counts[section][column] = sum;
    barrier();

    sum = 0;
    for (uint before = 0; before < section; before++)
        sum += section_counts[before][column];
    for (uint span = first; span < end; span += AHEAD) {
        uint counts[AHEAD] = counts_from(span);
        [[unroll]] for (uint i = 0; i < AHEAD; i++) {
            if (span + i < end)
                digits.counts[(span + i) * DIGITS + digit] = sum;
            sum += counts[i];
        }
    }
    if (section == SECTIONS - 1)
        digits.counts[params.spans * DIGITS + digit] = sum;
}
