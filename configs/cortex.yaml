# A small GCAL (see gcal.yaml) that a machine without a GPU can grow: ./dev demo cortex
# V1 has half the density and a smaller area, and the sheets before it are cut to what it sees.
data:
  pattern: {type: gaussian, size: 54, side: 2.25, count: 2, spread: 0.75, length: 0.20624, width: 0.044194, contrast: 1}
layers:
  - type: sheet
    name: lgn_on
    size: 36
    side: 1.5
    gain_control: true
    projections:
      - {from: input, radius: 0.375, sigma: 0.036925, surround: 0.1477, strength: 13.98}
  - type: sheet
    name: lgn_off
    size: 36
    side: 1.5
    gain_control: true
    projections:
      - {from: input, radius: 0.375, sigma: 0.036925, surround: 0.1477, strength: -13.98}
  - type: sheet
    name: v1
    size: 48
    side: 1
    settle: 16
    threshold: 0.2
    homeostasis: true
    measure: {side: 1}
    projections:
      - {from: lgn_on, radius: 0.27083, strength: 1.5, rate: 0.1}
      - {from: lgn_off, radius: 0.27083, strength: 1.5, rate: 0.1}
      - {from: v1, name: excitation, radius: 0.104, sigma: 0.025, strength: 1.7}
      - {from: v1, name: inhibition, radius: 0.22917, sigma: 0.075, strength: -1.4, rate: 0.3}
train: {steps: 10000, measure_every: 250}
