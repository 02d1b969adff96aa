# A map slides over each picture of Fashion-MNIST, and a linear layer names the garment from where
# its units respond. The map learns first, without labels.
#   sudo apt install dataset-fashion-mnist
#   lamina train configs/stages/windows.yaml
#   lamina eval runs/windows /usr/share/datasets/fashion-mnist/t10k-images-idx3-ubyte.gz
# For an untrained map, add: --set layers.0.frozen=true --set layers.0.init=random
data:
  train: /usr/share/datasets/fashion-mnist/train-images-idx3-ubyte.gz
  labels: /usr/share/datasets/fashion-mnist/train-labels-idx1-ubyte.gz
layers:
  - {type: som, name: v1, size: [16, 16], window: 5, whiten: true, train: {epochs: 10}}
  - {type: pool, op: average, size: 6}
  - {type: dense, units: 10}
train: {epochs: 30, batch: 128, rate: 0.003, schedule: cosine}
