constants: {MAX_LIGHTS: 2}
enums:
  Kind: {values: [point, spot]}
  Mask: {flags: true, values: [lit, shadow, fog]}
  Level: {values: {low: 10, high: 20}}
structs:
  Light:
    fields: {kind: Kind, color: vec3, is_on: bool, turn: {type: mat3, row_major: true}}
