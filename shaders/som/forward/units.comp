/* Copies the codebook, bound as rows, into whole packs, and notes its largest magnitude. */
#include "common/index.glsl"
#include "som/rows.glsl"

layout(local_size_x = 128) in;

void main()
{
    uint item = lam_item_index();
    if (item >= SOM_UNITS * PACKS)
        return;
    vec4 weights = row_pack(item / PACKS, item % PACKS);
    units.packs[item] = weights;
    uvec4 bits = floatBitsToUint(abs(weights));
    uint largest = max(max(bits.x, bits.y), max(bits.z, bits.w));
    if (largest > extent.largest_bits)
        atomicMax(extent.largest_bits, largest);
}
