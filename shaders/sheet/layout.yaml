# A sheet of firing-rate neurons. The constants take their values from the config.
name: sheet
constants:
  SIZE: 1
  KERNELS: 1
  KERNEL_SPAN: 1
  MAPS: 1
  INPUT_HEIGHT: 1
  INPUT_WIDTH: 1
  INPUT_CHANNELS: 1
  MAX_AFFERENTS: 4
  MAX_LATERALS: 4
blocks:
  SheetConnections:
    doc: Only where a projection has weights of its own in each neuron.
    binding: 0
    instance: connections
    fields:
      weights: SheetWeights[SIZE][SIZE]
  SheetNeurons:
    binding: 1
    instance: sheet
    fields:
      neurons: SheetNeuron[SIZE][SIZE]
  SheetResponse:
    binding: 2
    instance: response
    fields:
      activity: {type: "float[SIZE][SIZE]", doc: The settled response to the latest stimulus.}
      drive: {type: "float[SIZE][SIZE]", doc: What the afferent projections gave for it.}
  SheetMap:
    doc: Only in a sheet that is measured.
    binding: 3
    instance: map
    fields:
      orientation:
        type: float[SIZE][SIZE]
        doc: The preferred angle of a grating, in radians clockwise from level.
      selectivity:
        type: float[SIZE][SIZE]
        doc: 0 where all angles drive the neuron alike, and 1 where only one does.
  SheetPastMaps:
    doc: Only in a sheet that is measured.
    binding: 4
    instance: past
    fields:
      past_orientations: {type: "float[MAPS][SIZE * SIZE]", doc: "Earlier maps, for the stability."}
  SheetFixed:
    doc: What follows from the config alone.
    binding: 5
    instance: given
    fields:
      kernels:
        type: float[KERNELS][KERNEL_SPAN][KERNEL_SPAN]
        doc: The fields that all neurons share, each around the middle.
      kernel_scales:
        type: float[SIZE][SIZE][KERNELS]
        doc: What makes up for the part of a kernel that an edge crops.
      centres:
        type: ivec2[MAX_AFFERENTS][SIZE]
        doc: The source's column for each column of neurons, and its row for each row.
  SheetStimulus:
    doc: Only in the first sheet of a stage.
    binding: 6
    instance: shown
    fields:
      stimulus: {type: "float[INPUT_HEIGHT][INPUT_WIDTH][INPUT_CHANNELS]", doc: The latest input.}
structs:
  SheetNeuron:
    fields:
      threshold: float
      average: {type: float, doc: "Its activity, smoothed over the steps."}
      is_silent: {type: bool, doc: It neither fires nor learns.}
  # This struct stays last: a square for each projection takes the place of its one field.
  SheetWeights:
    fields:
      projection: float[1][1]
