# A dense layer's parameters. The constants take their values from the config and the layer before.
name: dense
constants:
  UNITS: 1
  INPUTS: 1
blocks:
  Weights:
    binding: 0
    instance: matrix
    fields:
      weights:
        type: float[UNITS][INPUTS]
        doc: The inputs of a picture count by row, column and channel.
  Bias:
    binding: 1
    instance: biases
    fields:
      bias: float[UNITS]
  Slope:
    binding: 2
    instance: prelu
    fields:
      slope: float
