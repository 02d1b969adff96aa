# Pooling, erosion and dilation.
name: pool
enums:
  Reduction: {values: [maximum, average, minimum]}
constants:
  REDUCTION: 0 # a Reduction
  LANES: 32
  STRIPS: 4
  STRIP_ROWS: 4
  TILE_PACKS: 1
blocks:
  Winners:
    binding: 0
    instance: winners
    fields:
      cells:
        type: uvec2[]
        doc: Per output pack, the cell of its window that won each channel, as four times 16 bits.
