# The pass that gathers a batch from rows that stay on the device.
name: feed
blocks:
  FeedRows:
    binding: 0
    instance: source
    fields:
      values: float[]
  FeedOrder:
    binding: 1
    instance: order
    fields:
      rows: uint[]
  FeedBatch:
    binding: 2
    instance: target
    fields:
      values: float[]
  FeedParams:
    kind: push_constant
    instance: params
    fields:
      count: {type: uint, doc: The values to move.}
      first: {type: uint, doc: The batch's place in the order.}
      features: uint
