# The pass that draws stimuli. Lengths are in the pattern's own units, and y runs down.
name: pattern
constants:
  GAUSSIAN: 0
  GRATING: 1
  NOISE: 2
  PATCHES: 3
structs:
  PatternShape:
    fields:
      centre: {type: vec2, doc: "For a patch, in the pixels of its picture."}
      along: {type: vec2, doc: The cosine and the sine of its angle.}
      phase: {type: float, doc: "Of a grating, in turns."}
      seed: {type: uint, doc: Of noise.}
      picture_start: uint
      picture_width: uint
      picture_height: uint
blocks:
  PatternShapes:
    binding: 0
    instance: drawn
    fields:
      shapes: PatternShape[]
  PatternPictures:
    doc: Grey pictures, end to end.
    binding: 1
    instance: pictures
    fields:
      pixels: float[]
  PatternValues:
    binding: 2
    instance: target
    fields:
      values: float[]
  PatternParams:
    kind: push_constant
    instance: params
    fields:
      count: {type: uint, doc: The values to draw.}
      kind: uint
      width: uint
      height: uint
      channels: uint
      shapes: {type: uint, doc: In each stimulus.}
      cell: {type: float, doc: The side of a pixel.}
      contrast: float
      frequency: float
      sigmas: {type: vec2, doc: "Of a Gaussian, along it and across."}
