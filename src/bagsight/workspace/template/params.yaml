format: 1
preset: demo  # `bagsight preset NAME` rewrites the sections from cutouts on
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
  accept: []  # batches, splits or `synthetic`, whose differences only warn

threshold:
  target_tpr: 0.94

gate:
  max_fpr: 0.5
  min_planted: 0.4  # the share of planted threats that must be located

serving:
  runtime: auto  # openvino; with a GPU, pytorch
  max_loss: 0.01  # of validation mAP50 or AUC, that a faster runtime may cost

# How the work is done. A change here reruns no stage.
compute:
  checkpoint_seconds: 30
  cache_gb: 2  # for decoded scans, in each training process
  per_scan: threads  # or dask
  training_processes: 1  # on this machine, such as one for each GPU

cutouts:
  max_per_class: 120  # boxes that are looked at
  segmenter_px: 64  # the network that finds a mask in a box
  segmenter_channels: 12
  segmenter_steps: 300

dcgan:
  size_px: 32
  channels: 16  # of the outermost block
  latent: 32
  iterations: 350  # 0: no DCGAN
  batch_size: 16
  learning_rate: 0.001
  betas: [0.5, 0.999]
  augment: true
  average_weights: true
  min_cutouts: 8  # a class with fewer gets no DCGAN
  samples: 100

cyclegan:
  size_px: 64
  crop_px: 24  # train on squares of this size; null: on whole images
  channels: 12  # of the outermost block
  outer_kernel_px: 3
  residual_blocks: 2
  iterations: 120  # 0: no CycleGAN
  epochs: null  # in place of iterations
  batch_size: 4
  learning_rate: 0.001
  betas: [0.5, 0.999]
  cycle_weight: 5.0
  least_squares: true  # false: the paper's logarithmic loss
  augment: true
  average_weights: true
  keep_outline: true  # a translation fills its photo's outline, and draws nothing outside
  min_photos: 10  # usable objects; a class with fewer of these, or of cut-outs, gets no CycleGAN
  min_cutouts: 8

quality:
  network: resnet18.tv_in1k  # the timm model whose features FID and KID compare
  weights: imagenet  # or a safetensors file, or random
  size_px: 96
  samples: 60  # the most of each kind that are compared

synthesis:
  scans: 400
  sources: {real: 1, generated: 1, translated: 1}  # weights
  sampler: joint  # or paper: the procedure of its section 4.4, which mixes classes too often
  harmless_per_scan: 1.0  # objects projected the same way, without a label

planting:
  threats: 60  # planted in each of the validation and the test split
  aim: 0.8  # the tuner prefers trials that locate this share

tune:
  trials: 3  # 0: no study, and an epoch has each synthetic scan once
  max_ratio: 1.0  # synthetic scans for each real one
  warmup_steps: 150  # on real scans; every trial starts from there
  repeats: 1  # more seeds for ratio 0 and its best rival, to measure the noise
  steps: 40

detector:
  backbone: convnext_atto.d2_in1k  # any timm model with feature maps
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
  views: 2  # a scan is looked at from this many sides, and the results are averaged
  window_px: 160  # train on squares of this size; null: on whole scans
  steps: 800
  epochs: null  # in place of steps
  batch_size: 6
  optimizer: adamw
  learning_rate: 0.0006
  momentum: 0.9
  weight_decay: 0.05
  schedule: cosine
  benign_share: 0.2  # of the real scans in a batch
  sample_by_bag: true
  balance_classes: true
  flips: true
  turns: any  # or quarter, or none
  overlay_share: 0.3  # of the windows get a faint benign bag laid over them
  mining_rounds: 1  # how often training looks for its false alarms in benign scans, to learn from them
  scaling: [0.85, 1.2]
  validations: 1  # checkpoints that validation chooses from
