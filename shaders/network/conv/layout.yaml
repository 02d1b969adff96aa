# A convolution's parameters. The constants take their values from the config and the layer before.
name: conv
constants:
  FILTERS: 1
  SIZE: 1
  DEPTH: 1 # input channels per group
blocks:
  Weights:
    binding: 0
    instance: filters
    fields:
      weights:
        type: float[FILTERS][SIZE][SIZE][DEPTH]
        doc: By output channel, row, column and input channel of the group.
  Bias:
    binding: 1
    instance: biases
    fields:
      bias: float[FILTERS]
  Slope:
    binding: 2
    instance: prelu
    fields:
      slope: float
