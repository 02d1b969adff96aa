# What every kernel of an op knows when it is compiled. The op gives the constants their values.
name: op
enums:
  Activation:
    doc: A lattice stores these numbers in its block, so their order is fixed.
    values: [none, relu, leaky_relu, prelu, elu, sigmoid, tanh]
constants:
  IN_HEIGHT: 1
  IN_WIDTH: 1
  IN_CHANNELS: 1
  IN_PACKS: (IN_CHANNELS + 3) / 4
  OUT_HEIGHT: 1
  OUT_WIDTH: 1
  OUT_CHANNELS: 1
  OUT_PACKS: (OUT_CHANNELS + 3) / 4
  WINDOW: 1 # the layer's window, its stride, and the padding before its first place
  STRIDE: 1
  PAD_TOP: 0
  PAD_LEFT: 0
  ACTIVATION: 0
  INPUT_ACTIVATION: 0
  # Constants are integers, so these three hold the bits of a float.
  ALPHA_BITS: 0
  INPUT_ALPHA_BITS: 0
  ERROR_LIMIT_BITS: 0
blocks:
  Pass:
    doc: For kernels that need no push constants of their own.
    kind: push_constant
    instance: pass
    fields:
      samples: uint
