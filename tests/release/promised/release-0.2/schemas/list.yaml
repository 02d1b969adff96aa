# What only some languages can declare.
blocks:
  Node:
    kind: reference
    align: 8
    access: readonly
    fields: {value: float, next: Node}
  Store:
    binding: 0
    layout: relaxed430
    instance: store
    fields: {count: {type: uint, qualifiers: [volatile]}, origin: vec3, gains: "float[2]", head: Node}
  Frame:
    kind: uniform
    binding: 1
    layout: relaxed140
    instance: frame
    fields: {time: float, origin: vec3, gains: "float[2]", last: float}
