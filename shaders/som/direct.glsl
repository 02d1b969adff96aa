/* Measures a block of rows against a bundle of units by direct differences. */
#include "som/distance.glsl"
#include "som/staging.glsl"

/* SwiftShader takes minutes and gigabytes to compile a tile's 64 pairs unrolled. */
#if LAM_SWIFTSHADER
#define UNROLL_PAIRS [[dont_unroll]]
#else
#define UNROLL_PAIRS [[unroll]]
#endif

tally totals[TILE][TILE];
vec2 facts[TILE];

#ifdef STAGES_HALVES
#include "som/direct_half.glsl"
#else
#include "som/direct_single.glsl"
#endif
