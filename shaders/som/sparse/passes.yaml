# What the passes for sparse rows see, beside som/layout.yaml. A panel is STRIPS strips of units.
name: sparse
constants:
  STEPS: 65535 # from a feature's least weight in a panel to its greatest
  STRIP_UNITS: 16 # that one lane scores
  TILE_FEATURES: 32 # that a workgroup packs
  BLOCK_ROWS: 128 # that a workgroup adds
structs:
  SparseUnit:
    fields:
      square: {type: vec2, doc: "Of its length, as a sum and what rounding took from it."}
      scale: {type: float, doc: A power of two on its weights.}
      gain: {type: float, doc: "On its weights in a score: 1, or for the cosine 1 / its length."}
      bias: {type: float, doc: "Half its square, or for the cosine 0."}
  SparseRun:
    doc: One feature of one panel.
    fields:
      least: {type: float, doc: Of its weights.}
      step: float
  SparseMatch:
    fields:
      units: {type: "uint[2]", doc: The winner and the second.}
      measures: {type: "float[2]", doc: "Their squared distances, or 1 - cosine."}
blocks:
  SparseParams:
    kind: push_constant
    instance: params
    fields:
      scale: {type: float, doc: A power of two that suits most rows.}
      count: {type: uint, doc: Of the rows to take.}
      panel: uint
      is_sample: {type: bool, doc: The rows are those of SparseSample.}
      first: {type: uint, doc: The position of the first of those.}
      keeps_seconds: {type: bool, doc: The second nearest unit is wanted too.}
      tolerance: {type: float, doc: The share by which a winner may be farther than the true one.}
      zero: {type: uint, doc: Hidden from the compiler.}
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
  SparseRuns:
    binding: 6
    instance: runs
    fields:
      items: SparseRun[]
  SparseSample:
    binding: 11
    instance: sampled
    fields:
      rows: {type: "uint[]", doc: Each is counted from the start of its chunk.}
  SparsePanels:
    binding: 7
    instance: panels
    fields:
      strips: {type: "uvec4[]", doc: A byte of each unit's weight; see panels.glsl.}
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
