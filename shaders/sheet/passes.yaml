# What the passes of a sheet work in. A map has a value for each neuron, and they lie sample by sample.
name: sheet_pass
constants:
  PROJECTIONS: 8
blocks:
  SheetWords:
    doc: SheetConnections from the band's first row on. A Projection says where its square lies.
    binding: 0
    instance: own
    fields:
      weights: float[]
  SheetSource0: {binding: 1, instance: source0, fields: {values: "float[]"}}
  SheetSource1: {binding: 2, instance: source1, fields: {values: "float[]"}}
  SheetSource2: {binding: 3, instance: source2, fields: {values: "float[]"}}
  SheetSource3: {binding: 4, instance: source3, fields: {values: "float[]"}}
  SheetDrives: {binding: 5, instance: drives, fields: {values: "float[]"}}
  SheetBefore:
    doc: The activity that a pass starts from.
    binding: 6
    instance: before
    fields:
      values: float[]
  SheetAfter: {binding: 7, instance: after, fields: {values: "float[]"}}
  SheetStatus:
    binding: 8
    instance: status
    fields:
      has_diverged: uint
  SheetQueue:
    doc: The tiles of a band, of all samples, in the order in which they start to settle.
    binding: 9
    instance: queue
    fields:
      taken:
        type: uint[2]
        doc: The slots at its front, and at its back. Settling resets them for the next drive.
      tiles: {type: "uint[]", doc: Its length is the count of the dispatch's tiles.}
  SheetParams:
    kind: push_constant
    instance: params
    fields:
      first_row: {type: uint, doc: Of the band whose weights are bound.}
      rows: uint
      first_sample: uint
      settles: {type: bool, doc: Steps of settling follow the drive.}
      lowering:
        type: uint
        doc: A bit for each projection from which on none can raise a neuron's input.
      divisor: {type: float, doc: Before the pool of gain control adds to it.}
      smoothing: float
      target: float
      adaptation: {type: float, doc: The rate of homeostasis.}
      strengths: float[PROJECTIONS]
      rates: {type: "float[PROJECTIONS]", doc: For one connection.}
