# A few minutes on two cores, for the simulated bags.
cutouts:
  max_per_class: 200

dcgan:
  size_px: 32
  channels: 16
  latent: 32
  iterations: 500
  batch_size: 16
  learning_rate: 0.001
  betas: [0.5, 0.999]
  augment: true
  average_weights: true
  min_cutouts: 20
  samples: 100

synthesis:
  scans: 400
  sources: [generated, real]

tune:
  trials: 3
  max_ratio: 1.0
  warmup_steps: 150
  steps: 50

detector:
  backbone: resnet18.tv_in1k
  fpn_channels: 64
  head_width: 256
  finest_stride: 8
  coarsest_stride: 16
  anchor_px: 32
  anchor_ratios: [0.33, 1.0, 3.0]
  proposals: 64
  scale: 0.75
  max_side_px: 1600
  window_px: 160
  steps: 1400
  epochs: null
  batch_size: 6
  optimizer: adamw
  learning_rate: 0.0008
  momentum: 0.9
  weight_decay: 0.05
  schedule: cosine
  benign_share: 0.2
  sample_by_bag: true
  balance_classes: true
  flips: true
  quarter_turns: true
  scaling: [0.85, 1.2]
  validations: 1
