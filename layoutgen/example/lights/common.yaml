doc: What every pass of a renderer knows of a light.
constants:
  MAX_LIGHTS: 3
enums:
  LightKind:
    values: [sun, point, spot]
structs:
  Light:
    fields:
      kind: LightKind
      position: {type: vec3, doc: "Of a sun, the direction to it."}
      power: float
      color: vec3
