# The kernels that measure a device's ceilings.
name: benchmark
blocks:
  BenchmarkSource:
    binding: 0
    instance: source
    fields:
      vectors: vec4[]
  BenchmarkTarget:
    binding: 1
    instance: target
    fields:
      vectors: vec4[]
  BenchmarkParams:
    kind: push_constant
    instance: params
    fields:
      items: uint
      turns: {type: uint, doc: Of each invocation's loop.}
