# A map of what the hidden layer of classifier.yaml makes of each picture of Fashion-MNIST.
# Run these in the checkout's top folder:
#   lamina train configs/classifier.yaml
#   lamina train configs/stages/hidden-map.yaml
#   lamina eval runs/hidden-map /usr/share/datasets/fashion-mnist/t10k-images-idx3-ubyte.gz
# For the same map on the pixels, add: --set 'layers=[{type: som, size: [32, 32]}]'
data:
  train: /usr/share/datasets/fashion-mnist/train-images-idx3-ubyte.gz
  labels: /usr/share/datasets/fashion-mnist/train-labels-idx1-ubyte.gz
layers:
  - {type: conv, channels: 16, size: 3, activation: relu, from: ../../runs/classifier, frozen: true}
  - {type: pool, op: max, size: 2}
  - {type: conv, channels: 32, size: 3, activation: relu, from: ../../runs/classifier, frozen: true}
  - {type: pool, op: max, size: 2}
  - {type: dense, units: 128, activation: relu, from: ../../runs/classifier, frozen: true}
  - {type: som, size: [32, 32]}
train: {epochs: 20}
