name: transfer
blocks:
  Unpacked:
    binding: 0
    instance: unpacked
    fields:
      values: float[]
  Transfer:
    kind: push_constant
    instance: transfer
    fields:
      channels: uint
      first_pack: uint
      packs: uint
