# The whole chain on real scans in minutes, to see that the classes and the labels are right.
cutouts:
  max_per_class: 60
  segmenter_px: 64
  segmenter_channels: 12
  segmenter_steps: 150

planting:
  threats: 40

detector:
  threat_px: 90
  window_px: 256
  steps: 600
  mining_rounds: 0
