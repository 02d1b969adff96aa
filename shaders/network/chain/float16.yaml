# The tensors of one op, stored as float16. float32.yaml has the same blocks.
name: float16
blocks:
  Input: {binding: 0, instance: inputs, fields: {packs: "f16vec4[]"}}
  Output: {binding: 1, instance: outputs, fields: {packs: "f16vec4[]"}}
  InputErrors: {binding: 2, instance: input_errors, fields: {packs: "f16vec4[]"}}
  OutputErrors: {binding: 3, instance: output_errors, fields: {packs: "f16vec4[]"}}
  NetworkInput: {binding: 4, instance: network_inputs, fields: {packs: "f16vec4[]"}}
