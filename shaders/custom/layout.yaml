# The passes that join custom layers, average their metrics and look for NaN.
name: custom
constants:
  MAX_RANK: 8
  MAX_METRICS: 32
structs:
  CustomSum:
    fields:
      total: float
      carry: {type: float, doc: What rounding has left out of the total so far.}
blocks:
  CustomWords:
    doc: Any block.
    binding: 0
    instance: source
    fields:
      words: uint[]
  CustomValues:
    binding: 1
    instance: target
    fields:
      values: float[]
  CustomSums:
    binding: 2
    instance: sums
    fields:
      metrics: CustomSum[MAX_METRICS]
      has_nan: {type: uint, doc: Some parameter is NaN.}
  CustomParams:
    kind: push_constant
    instance: params
    fields:
      count: {type: uint, doc: The values to read.}
      metric: {type: uint, doc: Its place in the sums.}
      is_float: bool
      is_signed: bool
      offset: {type: uint, doc: "Of a field, in words, as are its strides."}
      rank: uint
      shape: uint[MAX_RANK]
      stride: uint[MAX_RANK]
