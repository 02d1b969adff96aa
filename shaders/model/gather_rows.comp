// Copies one batch out of a table, in the epoch's order.
#include "common/index.glsl"

layout(local_size_x = 128) in;

void main()
{
    uint item = lam_item_index();
    if (item >= params.count)
        return;
    uint row = order.rows[params.first + item / params.features];
    target.values[item] = source.values[row * params.features + item % params.features];
}
