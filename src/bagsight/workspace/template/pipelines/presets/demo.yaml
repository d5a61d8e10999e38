# A few minutes on two cores, for the simulated bags.
cutouts:
  max_per_class: 120
  segmenter_px: 64
  segmenter_channels: 12
  segmenter_steps: 300

dcgan:
  size_px: 32
  channels: 16
  latent: 32
  iterations: 350
  batch_size: 16
  learning_rate: 0.001
  betas: [0.5, 0.999]
  augment: true
  average_weights: true
  min_cutouts: 8
  samples: 100

cyclegan:
  size_px: 64
  crop_px: 24
  channels: 12
  outer_kernel_px: 3
  residual_blocks: 2
  iterations: 120
  epochs: null
  batch_size: 4
  learning_rate: 0.001
  betas: [0.5, 0.999]
  cycle_weight: 5.0
  least_squares: true
  augment: true
  average_weights: true
  keep_outline: true
  min_photos: 10
  min_cutouts: 8

quality:
  network: resnet18.tv_in1k
  size_px: 96
  samples: 60

synthesis:
  scans: 400
  sources: {real: 1, generated: 1, translated: 1}
  sampler: joint
  harmless_per_scan: 1.0

planting:
  threats: 60

tune:
  trials: 3
  max_ratio: 1.0
  warmup_steps: 150
  repeats: 1
  steps: 40

detector:
  backbone: convnext_atto.d2_in1k
  fpn_channels: 64
  head_width: 256
  finest_stride: 8
  coarsest_stride: 16
  anchor_px: 32
  anchor_ratios: [0.33, 1.0, 3.0]
  proposals: 64
  scale: 0.75
  max_side_px: 1600
  views: 2
  window_px: 160
  steps: 800
  epochs: null
  batch_size: 6
  optimizer: adamw
  learning_rate: 0.0006
  momentum: 0.9
  weight_decay: 0.05
  schedule: cosine
  benign_share: 0.2
  sample_by_bag: true
  balance_classes: true
  flips: true
  turns: any
  overlay_share: 0.3
  mining_rounds: 1
  scaling: [0.85, 1.2]
  validations: 1
