// The constants of op.yaml, with their types and under the short names that formulas can bear.
#ifndef NETWORK_CHAIN_SIZES_GLSL
#define NETWORK_CHAIN_SIZES_GLSL

const uint IN_HEIGHT = OP_IN_HEIGHT, IN_WIDTH = OP_IN_WIDTH;
const uint IN_CHANNELS = OP_IN_CHANNELS, IN_PACKS = OP_IN_PACKS;
const uint OUT_HEIGHT = OP_OUT_HEIGHT, OUT_WIDTH = OP_OUT_WIDTH;
const uint OUT_CHANNELS = OP_OUT_CHANNELS, OUT_PACKS = OP_OUT_PACKS;
const uint WINDOW = OP_WINDOW, STRIDE = OP_STRIDE;
const uint PAD_TOP = OP_PAD_TOP, PAD_LEFT = OP_PAD_LEFT;

const uint IN_SAMPLE_PACKS = IN_HEIGHT * IN_WIDTH * IN_PACKS;
const uint OUT_SAMPLE_PACKS = OUT_HEIGHT * OUT_WIDTH * OUT_PACKS;

#endif
