# What the passes that make a map's rows from samples see, beside som/passes.yaml.
name: making
blocks:
  MakingParams:
    kind: push_constant
    instance: params
    fields:
      count: {type: uint, doc: Rows to make.}
      first: {type: uint, doc: The first of them among those of the source.}
      first_made: {type: uint, doc: Where it goes in MakingRows.}
  MakingSamples:
    binding: 0
    instance: samples
    fields:
      values: float[]
  MakingRows:
    binding: 1
    instance: made
    fields:
      values: float[]
