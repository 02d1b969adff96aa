# The ready pass that reduces some axes of a field.
name: custom_reduce
constants:
  SUM: 0
  MEAN: 1
  MAX: 2
  MIN: 3
  ARGMAX: 4
  ARGMIN: 5
  LANES: 128
  MAX_RANK: 8
blocks:
  CustomResults:
    doc: Any block.
    binding: 0
    instance: results
    fields:
      words: uint[]
  CustomReduceParams:
    doc: It describes the source as CustomParams does, with the reduced axes last.
    kind: push_constant
    instance: params
    fields:
      count: {type: uint, doc: Of the results.}
      terms: {type: uint, doc: Of each.}
      team: {type: uint, doc: "The lanes that share one result; a power of two."}
      operation: uint
      is_float: bool
      is_signed: bool
      offset: uint
      rank: uint
      shape: uint[MAX_RANK]
      stride: uint[MAX_RANK]
      result_offset: uint
      result_stride: {type: "uint[MAX_RANK - 1]", doc: 0 for a reduced axis.}
