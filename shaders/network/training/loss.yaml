# A loss is the last op of a chain. Its Input is the network's output, its Output the targets.
name: loss
constants:
  GROUP_SIZE: 256
  GROUPS: 1
  SLOTS: 1
  IS_SQUARED: 1
blocks:
  LossLog:
    binding: 0
    instance: loss_log
    fields:
      sums: {type: "float[SLOTS][GROUPS]", doc: Each workgroup's part of a step's loss.}
  LossPass:
    kind: push_constant
    instance: pass
    fields:
      samples: uint
      slot: uint
      is_first: bool
