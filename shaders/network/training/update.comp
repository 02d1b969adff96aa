// One step of SGD with momentum, or of Adam.
#include "network/training/gradient.glsl"

uint word_of(uint weight)
{
    if (update.row_stride == 0)
        return update.origin + weight;
    uint row = weight / update.row_length;
    return update.origin + row / update.rows * update.plane_stride +
           row % update.rows * update.row_stride + weight % update.row_length;
}

float direction(uint item, float gradient)
{
#if ADAM
    float mean = mix(gradient, first.first_moments[item], update.momentum);
    float square = mix(second.second_moments[item], gradient * gradient, update.second_share);
    first.first_moments[item] = mean;
    second.second_moments[item] = square;
    return mean / (sqrt(square * update.second_scale) + 1e-8);
#else
    return first.first_moments[item] = update.momentum * first.first_moments[item] + gradient;
#endif
}

void main()
{
    uint item;
    float gradient;
    if (!gather_gradient(item, gradient))
        return;
#if SPLIT
    gradient += carried.sums[item];
#endif
    uint word = word_of(update.first + item);
    float weight = weights.words[word];
    float move = update.rate * direction(item, gradient * update.gradient_scale);
    weights.words[word] = weight - (move + update.decay * weight);
}
