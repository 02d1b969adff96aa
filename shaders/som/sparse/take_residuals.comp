/* Turns the fixed-point sums of rows into the residuals of SomSums, whose counts are there. */
#include "common/index.glsl"

layout(local_size_x = 128) in;

void main()
{
    uint item = lam_item_index(), unit = item / SOM_FEATURES, feature = item % SOM_FEATURES;
    if (unit >= SOM_UNITS)
        return;
    float whole = float(int(highs.words[item])) * 4294967296.0 + float(lows.words[item]);
    precise float sum = whole / gains.of_feature[feature] / params.scale;
    float weight = codebook.weights[unit / SOM_WIDTH][unit % SOM_WIDTH][feature];
    sums.residuals[unit][feature] = fma(-sums.counts[unit][0], weight, sum);
}
