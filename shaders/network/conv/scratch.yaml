# What a convolution's kernels keep beside its parameters.
name: conv_scratch
blocks:
  PackedWeights:
    doc: The weights in the order that convolve.comp reads them.
    binding: 0
    instance: packed_weights
    fields:
      packs: vec4[]
  PackedHalves:
    doc: The weights as float16, in the order that matrix_convolve.comp reads them.
    binding: 3
    instance: packed_halves
    fields:
      pairs: uvec4[]
  WeightGradient: {binding: 1, instance: weight_gradient, fields: {parts: "float[]"}}
  BiasGradient: {binding: 2, instance: bias_gradient, fields: {parts: "float[]"}}
