# The paper's recipe. It trains on threat and synthetic scans alone, and takes a GPU.
cutouts:
  max_per_class: 2000
  segmenter_px: 128
  segmenter_channels: 32
  segmenter_steps: 10000

dcgan:
  shared: false
  size_px: 256
  channels: 32
  latent: 100
  iterations: 20000
  learning_rate: 0.0002
  augment: false
  average_weights: false
  samples: 5000

cyclegan:
  shared: false
  size_px: 256
  crop_px: null
  channels: 64
  outer_kernel_px: 7
  residual_blocks: 9
  iterations: null
  epochs: 100
  batch_size: 1
  learning_rate: 0.0002
  cycle_weight: 10.0
  least_squares: false
  augment: false
  average_weights: false
  keep_outline: false

quality:
  samples: 2000

synthesis:
  scans: 10000
  sources: {real: 0, generated: 1, translated: 1}
  sampler: paper
  harmless_per_scan: 0.0

planting:
  threats: 500

tune:
  max_ratio: 2.0
  zoom: 1.0
  warmup_steps: 3000
  repeats: 2
  steps: 1000

detector:
  family: faster_rcnn
  backbone: resnet50.tv_in1k
  fpn_channels: 256
  head_width: 1024
  finest_stride: 4
  coarsest_stride: 32
  anchor_ratios: [0.5, 1.0, 2.0]
  proposals: 512
  threat_px: 230  # the paper does not scale SIXray, whose usual threat has this size
  max_side_px: 1333
  window_px: null
  mosaic: 1
  steps: null
  epochs: 30
  optimizer: sgd
  learning_rate: 0.000125
  weight_decay: 0.0
  schedule: constant
  freeze_batch_norm: true
  benign_share: 0.0
  clear_parts: false
  sample_by_bag: false
  balance_classes: false
  turns: none
  scaling: [0.8, 1.25]
  stretch: 1.0
  thickness: 1.0
  tint: 1.0
  overlay_share: 0.0
  mixup_share: 0.0
  pastes: {}
  closing_share: 0.0
  mining_rounds: 0
