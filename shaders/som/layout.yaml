# A self-organizing map. The constants take their values from the config and the data.
name: som
constants:
  WIDTH: 1
  HEIGHT: 1
  FEATURES: 1
  MASKED_FEATURES: 1 # FEATURES where the rows have missing values
  TARGETS: 1
  UNITS: WIDTH * HEIGHT
  MAX_LINKS: 8
  MAX_POINTS: 1024
structs:
  SomLink:
    doc: A link to a neighbour on the grid.
    fields:
      is_used: bool
      index_x: uint
      index_y: uint
      weight: {type: float, doc: The distance between the two units' weights.}
  SomNeuron:
    fields:
      position: {type: vec2, doc: On the plane where nearest neighbours are 1 apart.}
      hits: {type: uint, doc: The rows that it wins.}
      error: {type: float, doc: Their mean distance to it.}
      cluster: {type: int, doc: -1 without clusters.}
      label: {type: int, doc: The commonest label among its rows; -1 without labels.}
      neighbors: SomLink[MAX_LINKS]
blocks:
  SomCodebook:
    binding: 0
    instance: codebook
    fields:
      weights: float[HEIGHT][WIDTH][FEATURES]
  SomGrid:
    binding: 1
    instance: grid
    fields:
      neurons: SomNeuron[HEIGHT][WIDTH]
  SomSums:
    doc: >-
      What an epoch learns from the rows, per winner. Each row counts by its weight, and sums from
      several sets of rows add up.
    binding: 2
    instance: sums
    fields:
      residuals:
        type: float[UNITS][FEATURES]
        doc: The sum of row minus unit, which stays accurate far from the origin.
      counts:
        type: float[UNITS][MASKED_FEATURES]
        doc: The rows behind each residual.
      rows: float[UNITS]
      distances: float[UNITS]
  SomPlane:
    doc: The plane of the data's first two principal axes, and a sample of rows on it.
    binding: 3
    instance: plane
    fields:
      center: float[FEATURES]
      axes: float[2][FEATURES]
      point_count: uint
      points: vec2[MAX_POINTS]
      point_labels: {type: "int[MAX_POINTS]", doc: -1 without a label.}
  SomTargets:
    doc: Only with `data.target`. What each unit predicts, which is each class's share or a number.
    binding: 5
    instance: supervised
    fields:
      targets: float[HEIGHT][WIDTH][TARGETS]
  SomWhitening:
    doc: Only with `whiten`. The map sees a row x as matrix (x - mean).
    binding: 4
    instance: whitening
    fields:
      least_contrast:
        type: float
        doc: A window first loses its own mean, and is divided by sqrt(its variance + this^2).
      mean: float[FEATURES]
      matrices:
        type: float[][FEATURES]
        doc: The FEATURES rows of the matrix, then those of its inverse. Both are symmetric.
