/* The codebook, and sums of its squares that keep twice a float's digits. A row's distance needs
 * the difference of two such sums, which may be nearly equal. */

float weight_of(uint unit, uint feature)
{
    return codebook.weights[unit / SOM_WIDTH][unit % SOM_WIDTH][feature];
}

/* The power of two on a row or a unit. An angle does not change with it, so for the cosine each has
 * its own, at which its squares neither overflow nor vanish. */
float scale_for(float largest)
{
    uint exponent = min(floatBitsToUint(largest) >> 23, 253);
    return COSINE != 0 ? uintBitsToFloat(254 - exponent << 23) : params.scale;
}

/* Each is a sum and what rounding took from it. */
vec2 add_precisely(vec2 first, vec2 second)
{
    precise float sum = first.x + second.x;
    precise float taken = sum - first.x;
    precise float lost = (first.x - (sum - taken)) + (second.x - taken) + (first.y + second.y);
    return vec2(sum, lost);
}

vec2 add_square(vec2 sum, float weight)
{
    precise float square = weight * weight;
    return add_precisely(sum, vec2(square, 0));
}
