# A band is the rows of a dense layer's weights that fit in one binding.
name: dense_band
blocks:
  Band:
    kind: push_constant
    instance: band
    fields:
      samples: uint
      first_pack: {type: uint, doc: Of the units.}
      packs: uint
  BandWeights: {binding: 0, instance: band_weights, fields: {weights: "float[]"}}
  BandPacks:
    doc: The same memory as BandWeights, where the input has no spare lanes.
    binding: 1
    instance: band_packs
    fields:
      packs: vec4[]
  Carry:
    doc: The input errors from the bands so far.
    binding: 2
    instance: carry
    fields:
      packs: vec4[]
  WeightGradient: {binding: 3, instance: weight_gradient, fields: {parts: "float[]"}}
  BiasGradient: {binding: 4, instance: bias_gradient, fields: {parts: "float[]"}}
