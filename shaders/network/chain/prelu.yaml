name: prelu
constants:
  SLOPE_AT: 0
  GROUP_SIZE: 128
  GROUPS: 1
blocks:
  Slope:
    doc: The part of the layer's block that ends with the slope.
    binding: 0
    instance: slope
    fields:
      words: float[SLOPE_AT + 1]
  SlopeGradient:
    binding: 1
    instance: slope_gradient
    fields:
      parts: float[GROUPS]
