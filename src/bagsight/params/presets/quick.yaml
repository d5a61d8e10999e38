# The whole chain on real scans in minutes, to see that the classes and the labels are right.
find_boxes:
  steps: 700
  rounds: 3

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
  steps: 400
  learning_rate: 0.002
  overlay_share: 0.2
  mixup_share: 0.1
  pastes: {real: 0.5}
  mining_rounds: 1
  familiar_scans: 250
