// Notes that a field holds a NaN.
#include "common/index.glsl"
#include "field.glsl"

layout(local_size_x = 128) in;

void main()
{
    uint item = lam_item_index();
    if (item < params.count && is_nan(field_value(item)))
        atomicOr(sums.has_nan, 1);
}
