# The `cpu` preset with both GANs, synthetic scans, and the study that decides whether training takes them.
dcgan:
  iterations: 6000

cyclegan:
  iterations: 1500

synthesis:
  scans: 1800

tune:
  trials: 4
  max_ratio: 0.6
