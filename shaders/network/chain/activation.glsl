// `function` is an Activation of op.yaml, and a constant, so one branch is compiled.
#ifndef NETWORK_CHAIN_ACTIVATION_GLSL
#define NETWORK_CHAIN_ACTIVATION_GLSL

vec4 where_positive(vec4 test, vec4 then, vec4 otherwise)
{
    return mix(otherwise, then, greaterThan(test, vec4(0)));
}

vec4 activate(uint function, float alpha, vec4 sums)
{
    if (function == Activation_relu) // max() may drop a NaN, which has to reach the loss
        return mix(sums, vec4(0), lessThan(sums, vec4(0)));
    if (function == Activation_leaky_relu)
        return where_positive(sums, sums, alpha * sums);
    if (function == Activation_elu)
        return where_positive(sums, sums, alpha * (exp(sums) - 1));
    if (function == Activation_sigmoid)
        return 1 / (1 + exp(-sums));
    if (function == Activation_tanh) // the built-in overflows to NaN on some devices
        return 2 / (1 + exp(-2 * sums)) - 1;
    return sums;
}

// The derivative, from the activated values, so that the sums need not be kept.
vec4 activation_slope(uint function, float alpha, vec4 values)
{
    if (function == Activation_relu)
        return where_positive(values, vec4(1), vec4(0));
    if (function == Activation_leaky_relu)
        return where_positive(values, vec4(1), vec4(alpha));
    if (function == Activation_elu)
        return where_positive(values, vec4(1), values + alpha);
    if (function == Activation_sigmoid)
        return values * (1 - values);
    if (function == Activation_tanh)
        return 1 - values * values;
    return vec4(1);
}

#endif
