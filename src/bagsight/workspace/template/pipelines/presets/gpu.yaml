# Real scans on one CUDA GPU.
cutouts:
  max_per_class: 2000
  segmenter_px: 128
  segmenter_channels: 32
  segmenter_steps: 10000

dcgan:
  size_px: 128
  channels: 32
  latent: 100
  iterations: 20000
  batch_size: 32
  learning_rate: 0.0002
  betas: [0.5, 0.999]
  augment: true
  average_weights: true
  min_cutouts: 8
  samples: 2000

cyclegan:
  size_px: 256
  crop_px: 96
  channels: 32
  outer_kernel_px: 7
  residual_blocks: 6
  iterations: 10000
  epochs: null
  batch_size: 4
  learning_rate: 0.0002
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
  samples: 2000

synthesis:
  scans: 10000
  sources: {real: 1, generated: 1, translated: 1}
  sampler: joint
  harmless_per_scan: 1.0

planting:
  threats: 500

tune:
  trials: 12
  max_ratio: 1.0
  warmup_steps: 3000
  repeats: 2
  steps: 1000

detector:
  backbone: convnext_tiny.in12k_ft_in1k
  fpn_channels: 256
  head_width: 1024
  finest_stride: 4
  coarsest_stride: 32
  anchor_px: 32
  anchor_ratios: [0.2, 0.5, 1.0, 2.0, 5.0]
  proposals: 512
  scale: 1.0
  max_side_px: 2000
  views: 4
  window_px: 512
  steps: 20000
  epochs: null
  batch_size: 8
  optimizer: adamw
  learning_rate: 0.0002
  momentum: 0.9
  weight_decay: 0.05
  schedule: cosine
  benign_share: 0.33
  sample_by_bag: true
  balance_classes: true
  flips: true
  turns: any
  overlay_share: 0.3
  mining_rounds: 5
  scaling: [0.8, 1.25]
  validations: 5
