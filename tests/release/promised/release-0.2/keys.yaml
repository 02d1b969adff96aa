# The keys and choices that configs gained in release 0.2.0, other than those that the models of
# make_models.py have. Each document is valid key by key; none is meant to be trained.
data:
  categories: auto
  date_format: excel
  format: arff
  compensate: spill.csv
  transform: logicle
  row_names: rows.txt
  transpose: true
  first_index: 1
  pattern: {type: noise, side: 2, contrast: 0.5, angle: [0, 90], count: 2, length: 0.2, width: 0.1,
            position: [0, 0], spread: 0.5, phase: 0}
layers:
  - {type: som, clustering: ward, padding: valid, output: triangle, from: run, frozen: true}
  - {type: som, output: winner}
  - {type: som, output: position}
  - {type: dense, units: 2, from: run, frozen: true, train: {steps: 1}}
train: {record: {fields: [som.weights], every: 2}}
---
data: {format: mtx, pattern: {type: patches, pictures: photos/}}
layers:
  - type: sheet
    size: 4
    side: 2
    input_side: 2
    threshold: 0.1
    gain_control: {constant: 0.1, strength: 0.5, radius: 0.2, sigma: 0.1}
    homeostasis: {target: 0.02, rate: 0.01, smoothing: 0.9}
    measure: {frequency: 2, side: 1}
    projections:
      - {from: input, name: red, channel: 0, radius: 0.3, sigma: 0.1, surround: 0.2, random: true}
  - type: custom
    passes: [{reduce: sum, of: Ranks.pull, axis: 0, into: Ranks.total, when: batch}]
    views:
      - {type: grid, name: sheet, field: weights, shape: [2, 2]}
      - {type: tiles, field: weights, tile: [2, 2]}
      - {type: line, field: weights, x: times}
      - {type: graph, x: left, y: top, color: ages, edges: links}
