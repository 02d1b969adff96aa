# What training keeps beside a layer's own blocks, and what the optimizer's kernels see.
name: optimizer
constants:
  GROUP_SIZE: 256
blocks:
  FirstMoments:
    binding: 0
    instance: first
    fields:
      first_moments:
        type: float[]
        doc: The gradients' momentum, for each learned field in turn.
  SecondMoments:
    binding: 1
    instance: second
    fields:
      second_moments: {type: "float[]", doc: Adam's running mean of the squared gradients.}
  Best:
    binding: 2
    instance: best
    fields:
      best_words:
        type: uint[]
        doc: The layer's parameter blocks as they were at the lowest held-out loss.
  Weights:
    doc: The part of any layer's block that holds a run of weights.
    binding: 3
    instance: weights
    fields:
      words: float[]
  Gradients:
    binding: 4
    instance: gradients
    fields:
      parts: float[]
  Carried:
    doc: The gradients of the batch's earlier passes.
    binding: 5
    instance: carried
    fields:
      sums: float[]
  Update:
    kind: push_constant
    instance: update
    fields:
      first: {type: uint, doc: The run's first weight within its field.}
      count: uint
      parts: uint
      part_stride: uint
      origin: {type: uint, doc: The word of Weights at which the field starts.}
      row_length: {type: uint, doc: A field is planes of rows of weights that lie side by side.}
      rows: uint
      row_stride: uint
      plane_stride: uint
      is_first_pass: bool
      gradient_scale: float
      rate: float
      decay: {type: float, doc: The share of each weight that this step takes away.}
      momentum: float
      second_share: float
      second_scale: float
