# GCAL at the size of the paper: Stevens, Law, Antolik and Bednar (2013), J. Neurosci. 33(40).
# V1 grows an orientation map with pinwheels from random bars. It wants a GPU; without one, see
# cortex.yaml. docs/sheets.md explains the keys.
#
# The paper's simpler models:
#   GCL  --set layers.2.homeostasis=false
#   AL   --set layers.0.gain_control=false --set layers.1.gain_control=false
#   L    all three
data:
  pattern: {type: gaussian, size: 90, side: 3.75, count: 4, spread: 1, length: 0.20624, width: 0.044194, contrast: 1}
layers:
  - type: sheet
    name: lgn_on
    size: 72
    side: 3
    gain_control: true
    projections:
      - {from: input, radius: 0.375, sigma: 0.036925, surround: 0.1477, strength: 13.98}
  - type: sheet
    name: lgn_off
    size: 72
    side: 3
    gain_control: true
    projections:
      - {from: input, radius: 0.375, sigma: 0.036925, surround: 0.1477, strength: -13.98}
  - type: sheet
    name: v1
    size: 147
    side: 1.5
    settle: 16
    threshold: 0.2
    homeostasis: true
    projections:
      - {from: lgn_on, radius: 0.27083, strength: 1.5, rate: 0.1}
      - {from: lgn_off, radius: 0.27083, strength: 1.5, rate: 0.1}
      - {from: v1, name: excitation, radius: 0.104, sigma: 0.025, strength: 1.7}
      - {from: v1, name: inhibition, radius: 0.22917, sigma: 0.075, strength: -1.4, rate: 0.3}
train: {steps: 20000, measure_every: 1000}
