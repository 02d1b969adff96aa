# A lattice of RGBA neurons. The constants take their values from the config and the layer before.
name: lattice
constants:
  SIZE_X: 10
  SIZE_Y: 10
  WEIGHT_ROWS: 10
  WEIGHT_COLS: 10
  MAX_NEIGHBORS: 4 # a lattice without neighbours keeps one unused link
structs:
  Neighbor:
    doc: A link to another neuron of the same layer.
    fields:
      is_used: {type: bool, doc: False where it would leave the grid.}
      index_x: uint
      index_y: uint
      weight: {type: vec4, doc: How much of that neuron's sum joins this one's.}
  HiddenNeuron:
    fields:
      index_x: uint
      index_y: uint
      weights:
        type: vec4[WEIGHT_ROWS][WEIGHT_COLS]
        doc: One for each cell and channel of the layer before.
      neighbors:
        type: Neighbor[MAX_NEIGHBORS]
        doc: Up, down, left, right, then up-left, down-right, up-right, down-left.
blocks:
  HiddenLayer:
    binding: 0
    instance: layer
    fields:
      neurons: HiddenNeuron[SIZE_Y][SIZE_X]
      values:
        type: vec4[SIZE_Y][SIZE_X]
        doc: For the last sample of the latest batch.
      errors:
        type: vec4[SIZE_Y][SIZE_X]
        doc: The derivatives of that sample's loss, before the activation.
      activation_alpha: float
      activation_function:
        type: uint
        doc: From 0, none, relu, leaky_relu, prelu, elu, sigmoid, tanh.
      size_x: uint
      size_y: uint
  Band:
    doc: A run of HiddenLayer's neurons, for a layer that is too large to bind whole.
    binding: 1
    instance: band
    fields:
      neurons: HiddenNeuron[]
