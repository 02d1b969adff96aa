# What the passes for sparse rows see, beside som/layout.yaml. A panel is OCTETS x 8 units.
name: sparse
constants:
  MOST_STEPS: 32767 # from zero to a feature's largest weight in a panel
  TILE_FEATURES: 32 # that a workgroup packs
  ROW_LANES: 32 # that add one row
structs:
  SparseUnit:
    fields:
      square: {type: vec2, doc: "Of its length, as a sum and what rounding took from it."}
      gain: {type: float, doc: "On its weights in a score: 1, or for the cosine 1 / its length."}
      bias: {type: float, doc: "Half its square, or for the cosine 0."}
  SparseMatch:
    fields:
      units: {type: "uint[2]", doc: The winner and the second.}
      measures: {type: "float[2]", doc: "Their squared distances, or 1 - cosine."}
blocks:
  SparseParams:
    kind: push_constant
    instance: params
    fields:
      scale: {type: float, doc: A power of two on every value and weight.}
      count: {type: uint, doc: Rows in the chunk.}
      panel: uint
  SparseStarts:
    binding: 0
    instance: starts
    fields:
      of_row: {type: "uint[]", doc: Each row's first entry in the chunk; then their number.}
  SparseIndices:
    binding: 1
    instance: indices
    fields:
      of_entry: uint[]
  SparseValues:
    binding: 2
    instance: values
    fields:
      of_entry: float[]
  SparseWeights:
    binding: 3
    instance: weights
    fields:
      of_row: float[]
  SparseMatches:
    binding: 4
    instance: matches
    fields:
      of_row: SparseMatch[]
  SparseUnits:
    binding: 5
    instance: lengths
    fields:
      of_unit: SparseUnit[]
  SparseSteps:
    binding: 6
    instance: steps
    fields:
      of_run: {type: "float[]", doc: A run is one feature of one panel.}
  SparsePanels:
    binding: 7
    instance: panels
    fields:
      octets: {type: "uvec4[]", doc: "By run. Each weight is in steps, plus 2^15, in 16 bits."}
  SparseGains:
    binding: 8
    instance: gains
    fields:
      of_feature: {type: "float[]", doc: The power of two that makes its values fixed-point.}
  SparseLows:
    doc: With SparseHighs, the sums of each unit's rows as 64-bit integers.
    binding: 9
    instance: lows
    fields:
      words: uint[]
  SparseHighs:
    binding: 10
    instance: highs
    fields:
      words: uint[]
