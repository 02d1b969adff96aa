# What a lattice's kernels keep beside its block. All of it is float32, whatever the storage.
name: passes
constants:
  NEURONS: 1
  CELLS: 1 # of the layer before
  LINKS: 4
  GROUP_SIZE: 128
  TILE_SIDE: 4
blocks:
  Sums:
    doc: Per sample and neuron, its weight grid times the layer before.
    binding: 0
    instance: sums
    fields:
      vectors: vec4[]
  SumErrors:
    doc: The loss's derivatives by those sums.
    binding: 1
    instance: sum_errors
    fields:
      vectors: vec4[]
  Carried:
    doc: Per sample and cell, the errors that the bands so far have spread back.
    binding: 2
    instance: carried
    fields:
      vectors: vec4[]
  Gradient:
    doc: Of one band's weights or links.
    binding: 3
    instance: gradient
    fields:
      vectors: vec4[]
  BandPass:
    kind: push_constant
    instance: pass
    fields:
      samples: uint
      first: {type: uint, doc: The band's first neuron.}
      count: uint
      first_bound: {type: uint, doc: The neuron at which the Band block starts.}
