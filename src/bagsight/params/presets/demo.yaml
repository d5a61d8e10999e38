# A few minutes on two cores, for the simulated bags.
cutouts:
  max_per_class: 120
  segmenter_px: 64
  segmenter_channels: 12
  segmenter_steps: 300

dcgan:
  size_px: 32
  latent: 32
  iterations: 1200
  learning_rate: 0.001
  samples: 100

cyclegan:
  size_px: 64
  crop_px: 24
  channels: 12
  residual_blocks: 2
  iterations: 300
  learning_rate: 0.001

quality:
  network: resnet18.tv_in1k
  size_px: 96
  samples: 60

synthesis:
  scans: 400

planting:
  threats: 60

tune:
  trials: 3
  zoom: 1.0
  warmup_steps: 100
  steps: 40

detector:
  backbone: convnext_atto.d2_in1k
  threat_px: 56
  views: 2
  window_px: 192
  steps: 600
  batch_size: 6
  mining_rounds: 1
