format: 1
preset: demo  # `bagsight preset NAME` rewrites cutouts, dcgan, synthesis, tune and detector
seed: 0

data:
  root: data  # any other folder is read in place
  unlabelled: skip  # or benign: take scans without a label file for benign
  unreadable: stop  # or skip: list broken files, and go on without them
  sixray_subset: null  # 10, 100 or 1000: only the scans on those official lists

# Each label in the data must stand in one of these four.
classes:
  keep: [gun, knife, wrench, pliers, scissors]
  merge: {}  # label: class, such as {handgun: gun}
  ignore: []  # a scan with these alone is left out
  harmless: []  # a scan with these alone is benign

split:
  by: bag  # `file` and `given` (the data's own lists or folders) leak, and are for comparisons
  val: 0.15  # these three bear only on bags that split-ledger.json does not hold yet
  test: 0.15
  seed: 0

validation:
  max_threats_per_scan: 20
  min_box_px: 2
  significance: 0.0001  # how often chance alone may fail a comparison of distributions
  tolerance: 0.05  # the KL divergence that is allowed on top of chance
  accept: []  # batches or splits whose differences only warn

threshold:
  target_tpr: 0.94

gate:
  max_fpr: 0.5

cutouts:
  max_per_class: 200

dcgan:
  size_px: 32
  channels: 16  # of the outermost block
  latent: 32
  iterations: 500
  batch_size: 16
  learning_rate: 0.001
  betas: [0.5, 0.999]
  augment: true
  average_weights: true
  min_cutouts: 20  # a class with fewer gets no GAN
  samples: 100

synthesis:
  scans: 400
  sources: [generated, real]  # they share the scans evenly

tune:
  trials: 3  # 0: no study, and an epoch has each synthetic scan once
  max_ratio: 1.0  # synthetic scans for each real one
  warmup_steps: 150  # on real scans; every trial starts from there
  steps: 50

detector:
  backbone: resnet18.tv_in1k  # any timm model with feature maps
  weights: imagenet  # or a safetensors file of the backbone, or random
  fpn_channels: 64
  head_width: 256
  finest_stride: 8
  coarsest_stride: 16  # the backbone is cut off there
  anchor_px: 32  # on the finest stride; it doubles with each level
  anchor_ratios: [0.33, 1.0, 3.0]
  proposals: 64
  scale: 0.75  # of every scan, after the crop
  max_side_px: 1600  # a larger crop is scaled down further
  window_px: 160  # train on squares of this size; null: on whole scans
  steps: 1400
  epochs: null  # in place of steps
  batch_size: 6
  optimizer: adamw
  learning_rate: 0.0008
  momentum: 0.9
  weight_decay: 0.05
  schedule: cosine
  benign_share: 0.2  # of the real scans in a batch
  sample_by_bag: true
  balance_classes: true
  flips: true
  quarter_turns: true
  scaling: [0.85, 1.2]
  validations: 1  # checkpoints that validation chooses from
