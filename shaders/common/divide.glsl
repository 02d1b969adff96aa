// A macro, so that it takes vectors too, and gives a constant for constants.
#ifndef COMMON_DIVIDE_GLSL
#define COMMON_DIVIDE_GLSL

#define divide_up(value, step) (((value) + (step) - 1) / (step))

#endif
