# Real scans without a GPU.
cutouts:
  max_per_class: 1000
  segmenter_px: 96
  segmenter_channels: 16
  segmenter_steps: 2000

dcgan:
  size_px: 64
  channels: 16
  latent: 64
  iterations: 4500
  batch_size: 16
  learning_rate: 0.0005
  betas: [0.5, 0.999]
  augment: true
  average_weights: true
  min_cutouts: 8
  samples: 300

cyclegan:
  size_px: 160
  crop_px: 40
  channels: 16
  outer_kernel_px: 3
  residual_blocks: 3
  iterations: 1500
  epochs: null
  batch_size: 4
  learning_rate: 0.0005
  betas: [0.5, 0.999]
  cycle_weight: 5.0
  least_squares: true
  augment: true
  average_weights: true
  keep_outline: true
  min_photos: 10
  min_cutouts: 8

quality:
  network: inception_v3.tv_in1k
  size_px: 299
  samples: 200

synthesis:
  scans: 1800
  sources: {real: 1, generated: 1, translated: 1}
  sampler: joint
  harmless_per_scan: 1.0

planting:
  threats: 130

tune:
  trials: 6
  max_ratio: 0.6
  warmup_steps: 500
  repeats: 1
  steps: 150

detector:
  backbone: convnext_pico.d1_in1k
  fpn_channels: 64
  head_width: 256
  finest_stride: 8
  coarsest_stride: 16
  anchor_px: 32
  anchor_ratios: [0.2, 0.5, 1.0, 2.0, 5.0]
  proposals: 64
  scale: 0.55
  max_side_px: 1600
  views: 2
  window_px: 224
  steps: 5600
  epochs: null
  batch_size: 6
  optimizer: adamw
  learning_rate: 0.0005
  momentum: 0.9
  weight_decay: 0.05
  schedule: cosine
  benign_share: 0.33
  sample_by_bag: true
  balance_classes: true
  flips: true
  turns: any
  overlay_share: 0.3
  mining_rounds: 3
  scaling: [0.8, 1.25]
  validations: 1
