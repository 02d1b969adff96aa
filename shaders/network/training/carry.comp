#include "network/training/gradient.glsl"

void main()
{
    uint item;
    float gradient;
    if (gather_gradient(item, gradient))
        carried.sums[item] = update.is_first_pass ? gradient : carried.sums[item] + gradient;
}
