# Cutting a batch of tiles from the pictures. Input takes the network's input, Output its targets.
name: cut
constants:
  TILE: 32 # the input's side
  SCALE: 2
  IS_PAIRED: 0
  IS_DEEP: 0 # 16 bits to a channel, and so two words to a pixel
structs:
  Pick:
    doc: Where one sample is cut. Lengths are in the target's pixels.
    fields:
      shelf: uint
      first: {type: uint, doc: The picture's first pixel; a pair's input follows its target.}
      width: uint
      height: uint
      x: uint
      y: uint
      turn: {type: uint, doc: "Its three bits mirror x, mirror y, and swap the two."}
      seed: uint
blocks:
  Shelf:
    doc: As many pictures as fit in a binding.
    binding: 0
    instance: shelf
    fields:
      pixels: {type: "uint[]", doc: "Red, green and blue, from the lowest bits up."}
  Picks:
    binding: 1
    instance: plan
    fields:
      picks: Pick[]
  CutPass:
    kind: push_constant
    instance: pass
    fields:
      samples: uint
      first_pick: uint
      shelf: uint
      noise: float
