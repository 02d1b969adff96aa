// The activations of layers/network/chain/activation.h. `function` is a constant, so one branch is compiled.
#ifndef NETWORK_CHAIN_ACTIVATION_GLSL
#define NETWORK_CHAIN_ACTIVATION_GLSL

const uint NO_ACTIVATION = 0, RELU = 1, LEAKY_RELU = 2, ELU = 4, SIGMOID = 5, TANH = 6;

vec4 where_positive(vec4 test, vec4 then, vec4 otherwise)
{
    return mix(otherwise, then, greaterThan(test, vec4(0)));
}

vec4 activate(uint function, float alpha, vec4 sums)
{
    if (function == RELU) // max() may drop a NaN, which has to reach the loss
        return mix(sums, vec4(0), lessThan(sums, vec4(0)));
    if (function == LEAKY_RELU)
        return where_positive(sums, sums, alpha * sums);
    if (function == ELU)
        return where_positive(sums, sums, alpha * (exp(sums) - 1));
    if (function == SIGMOID)
        return 1 / (1 + exp(-sums));
    if (function == TANH) // the built-in overflows to NaN on some devices
        return 2 / (1 + exp(-2 * sums)) - 1;
    return sums;
}

// The derivative, from the activated values, so that the sums need not be kept.
vec4 activation_slope(uint function, float alpha, vec4 values)
{
    if (function == RELU)
        return where_positive(values, vec4(1), vec4(0));
    if (function == LEAKY_RELU)
        return where_positive(values, vec4(1), vec4(alpha));
    if (function == ELU)
        return where_positive(values, vec4(1), values + alpha);
    if (function == SIGMOID)
        return values * (1 - values);
    if (function == TANH)
        return 1 - values * values;
    return vec4(1);
}

#endif
