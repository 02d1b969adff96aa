# What every pass of a custom layer sees beside its own blocks.
name: lam_custom
blocks:
  lam_custom_input:
    binding: 0
    instance: lam_batch
    fields:
      values: {type: "float[]", doc: "BATCH rows of FEATURES values, and then the label of each."}
  lam_custom_status:
    binding: 1
    instance: lam_status
    fields:
      cut_pass: {type: uint, doc: One more than the index of a pass whose loops were cut short.}
  # This block stays last: the layer's own parameters are appended to it, as floats.
  lam_custom_params:
    kind: push_constant
    instance: params
    fields:
      rows: {type: uint, doc: In this batch; the last of an epoch may have fewer than BATCH.}
      step: {type: uint, doc: The batches before this one.}
      lam_epoch: uint
      lam_round: {type: uint, doc: Counts the repeats of this pass.}
      lam_items: uint
      lam_seed: uint
      lam_pass: uint
      lam_two: {type: uint, doc: A length that the compiler cannot know.}
