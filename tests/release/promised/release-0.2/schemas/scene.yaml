# What every language can declare.
include: [common.yaml]
blocks:
  Scene:
    kind: uniform
    set: 1
    binding: 2
    instance: scene
    fields: {mask: Mask, target: float, gains: "float[3]", turn: mat2, lights: "Light[MAX_LIGHTS]"}
  Probes:
    binding: 3
    qualifiers: [coherent]
    fields: {level: Level, age: uint8_t, items: "vec3[]"}
  Sparks:
    binding: 4
    fields: {particles: "vec4[]"}
  Camera:
    kind: uniform
    layout: cbuffer
    binding: 5
    fields: {zoom: float, eye: vec3, lens: vec3, shift: vec2}
  Draw: {kind: push_constant, instance: draw, fields: {first: uint}}
  Blit: {kind: push_constant, instance: draw, fields: {scale: vec2}}
