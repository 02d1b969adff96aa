# What the forward passes of a map see, beside som/passes.yaml.
name: response
constants:
  UNIT_STEP: 8 # a row of ranks is padded to a multiple of this, so that writes fill whole sectors
blocks:
  ResponseParams:
    kind: push_constant
    instance: params
    fields:
      count: {type: uint, doc: Rows to work on.}
      first: {type: uint, doc: The first of them in MapRows or in ResponseOutput.}
  ResponseExtent:
    binding: 0
    instance: extent
    fields:
      largest_bits: {type: uint, doc: Of the largest magnitude in the codebook.}
  ResponseRanks:
    doc: For each row, a rank for each unit. Those of a row with no value are negative.
    binding: 1
    instance: ranks
    fields:
      values: float[]
  ResponseOutput:
    doc: Floats by their bits, because a driver may assume that no float is NaN.
    binding: 2
    instance: response
    fields:
      bits: uint[]
