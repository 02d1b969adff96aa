# The tensors of one op, stored as float32. float16.yaml has the same blocks.
name: float32
blocks:
  Input: {binding: 0, instance: inputs, fields: {packs: "vec4[]"}}
  Output: {binding: 1, instance: outputs, fields: {packs: "vec4[]"}}
  InputErrors: {binding: 2, instance: input_errors, fields: {packs: "vec4[]"}}
  OutputErrors: {binding: 3, instance: output_errors, fields: {packs: "vec4[]"}}
  NetworkInput: {binding: 4, instance: network_inputs, fields: {packs: "vec4[]"}}
