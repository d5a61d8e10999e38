# Real scans on one CUDA GPU. The GANs are sized for it, but off: try 20,000 and 10,000 iterations.
cutouts:
  max_per_class: 2000
  segmenter_px: 128
  segmenter_channels: 32
  segmenter_steps: 10000

dcgan:
  size_px: 128
  channels: 32
  latent: 100
  batch_size: 32
  learning_rate: 0.0002
  samples: 2000

cyclegan:
  size_px: 256
  crop_px: 96
  channels: 32
  outer_kernel_px: 7
  residual_blocks: 6
  learning_rate: 0.0002

quality:
  samples: 2000

planting:
  threats: 500

tune:
  trials: 4
  repeats: 2
  steps: 1000

detector:
  backbone: convnext_tiny.in12k_ft_in1k
  fpn_channels: 192
  head_width: 512
  coarsest_stride: 32
  proposals: 64
  threat_px: 160
  max_side_px: 2000
  views: 4
  window_px: 448
  steps: 12000
  batch_size: 12
  learning_rate: 0.0003
  validations: 5
