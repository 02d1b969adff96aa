doc: Lights shine on a few probes.
include: [common.yaml]
blocks:
  Scene:
    kind: uniform
    binding: 0
    instance: scene
    fields:
      to_world: {type: mat3, doc: Turns the probes' positions.}
      gains: {type: "float[3]", doc: One for each LightKind.}
      lights: Light[MAX_LIGHTS]
  Probes:
    binding: 1
    instance: probes
    fields:
      count: uint
      items: Probe[]
structs:
  Probe:
    fields:
      position: vec3
      brightest: LightKind
      received: vec3
