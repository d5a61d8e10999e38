format: 1 # of this file
preset: demo # change it with `bagsight preset NAME`; it also gives the keys that are left out
seed: 0 # of all training and synthesis

# The scans.
data:
  root: data # the folder of scans; any other than data/ is read in place
  unlabelled: skip # or benign: take scans without a label file for benign
  unreadable: stop # or skip: list broken files, and go on without them
  sixray_subset: null # 10, 100 or 1000: only the scans on SIXray's lists

# Each label in the data must stand in one of these four.
classes:
  keep: [gun, knife, wrench, pliers, scissors] # the threats
  merge: {} # label: class, such as {handgun: gun}
  ignore: [] # a scan with these alone is left out
  harmless: [] # a scan with these alone is benign

# How bags are divided between training, validation and test.
split:
  by: bag # `file` and `given` (the data's own split) leak bags
  val: 0.15 # the share for validation
  test: 0.15 # the share for the test
  seed: 0 # these three bear only on bags that split-ledger.json does not hold yet

# What the data is expected to look like.
validation:
  max_threats_per_scan: 20 # a scan with more boxes stops the run
  min_box_px: 2.0 # a narrower or lower box stops the run
  significance: 0.0001 # how often chance alone may fail a comparison of distributions
  tolerance: 0.05 # the KL divergence that is allowed on top of chance
  accept: [] # batches, splits or `synthetic`, whose differences only warn

# The score from which a detection raises an alarm.
threshold:
  target_tpr: 0.94 # the share of threat scans that should raise an alarm
  target_fpr: null # the share of benign scans that may raise one; if given, it decides

# What a model must reach to become the champion.
gate:
  max_fpr: 0.3 # the highest false-alarm rate that a champion may have
  min_planted: 0.4 # the share of planted threats that must be located
  min_bags: 20 # threat bags, and as many benign bags, that the test split must have
  max_tpr_shortfall: 0.0 # how far under its target the detection rate's interval may end
  min_class_tpr: 0.5 # the detection rate that each class with 10 test bags must reach
  min_located: 0.3 # the share of boxes that must be located, in all and in each such class
  min_map50: 0.3 # the lowest mAP50 that a champion may have
  min_planted_lead: 0.25 # by how much that share must exceed that of harmless plants marked
  max_rate_loss: 0.05 # a greater loss to the champion in either rate vetoes, however few the bags
  rate_noise: 0.04 # the standard deviation between seeds of a rate near 50%; a gain must exceed it
  map50_noise: 0.02 # the same, of mAP50
  max_stray: 0.5 # the highest share of threat scans with an alarm that touches no threat
  max_false_boxes: 2.0 # the most false boxes per scan; null: any number

# What runs the model that ships.
serving:
  runtime: auto # openvino or pytorch; auto takes pytorch with a GPU
  max_loss: 0.01 # how much validation mAP50 or AUC a faster runtime may cost

# How the work is done. A change here reruns no stage.
compute:
  checkpoint_seconds: 30.0 # the most training that a kill loses
  cache_gb: 2.0 # memory for decoded scans, in each training process
  per_scan: threads # or dask: one process for each core
  training_processes: 1 # on this machine, such as one for each GPU

# Threats that are cut out of the training scans.
cutouts:
  max_per_class: 120 # boxes that are looked at
  segmenter_px: 64 # the side of what the network that finds masks sees
  segmenter_channels: 12 # of its outermost block
  segmenter_steps: 300 # its training steps

# The GAN that generates new threats.
dcgan:
  channels: 16 # of the outermost block
  learning_rate: 0.001 # Adam's
  betas: [0.5, 0.999] # Adam's
  augment: true # move and brighten what the discriminator sees
  average_weights: true # take samples from a running average of the generator
  min_cutouts: 8 # a class with fewer gets no such GAN
  iterations: 1200 # 0: no DCGAN
  batch_size: 16 # cut-outs in an iteration
  size_px: 32 # the side of a sample
  latent: 32 # random values that a sample is made from
  samples: 100 # threats to generate for each class
  shared: true # one GAN learns from all classes, so that a rare one gets threats too

# The GAN that translates camera photos into X-ray threats.
cyclegan:
  channels: 12 # of the outermost block
  learning_rate: 0.001 # Adam's
  betas: [0.5, 0.999] # Adam's
  augment: true # move and brighten what the discriminator sees
  average_weights: true # take samples from a running average of the generator
  min_cutouts: 8 # a class with fewer gets no such GAN
  iterations: 300 # 0: no CycleGAN
  epochs: null # in place of iterations
  batch_size: 4 # photos in an iteration
  size_px: 64 # the side of a translation
  crop_px: 24 # train on squares of this size; null: on whole images
  outer_kernel_px: 3 # of the generators' first and last layer
  residual_blocks: 2 # in each generator
  cycle_weight: 5.0 # of the loss for not coming back to the photo
  least_squares: true # false: the paper's logarithmic loss
  keep_outline: true # a translation fills its photo's outline, and draws nothing outside
  min_photos: 10 # a class with fewer usable objects in its photos gets no CycleGAN
  shared: true # one GAN learns from all classes, so that a rare one gets threats too

# How close the GANs' samples are to the real cut-outs.
quality:
  network: resnet18.tv_in1k # the timm model whose features FID and KID compare
  weights: imagenet # or a safetensors file, or random
  size_px: 96 # the side of what it sees
  samples: 60 # the most of each kind that are compared

# Benign training scans with threats projected into them.
synthesis:
  scans: 400 # 0: no synthetic scans
  sources: {real: 1.0, generated: 1.0, translated: 1.0} # their weights
  sampler: joint # or paper: its section 4.4, which mixes classes too often
  harmless_per_scan: 1.0 # objects that are projected the same way, without a label

# The test for blind spots.
planting:
  threats: 60 # planted in each of the validation and the test split
  aim: 0.5 # the study prefers trials that locate this share

# The study that chooses how many synthetic scans to train on.
tune:
  trials: 3 # 0: no study, and an epoch has each synthetic scan once
  max_ratio: 1.0 # synthetic scans for each real one
  warmup_steps: 100 # on real scans; every trial starts from there
  repeats: 1 # more seeds for ratio 0 and its best rival, to measure the noise
  steps: 40 # of each trial
  zoom: 1.0 # of the detector's scale; coarser trials are quicker

# The detector's network and its training.
detector:
  family: anchor_free # the kind of network
  backbone: convnext_atto.d2_in1k # a convolutional timm model, such as a ConvNeXt or a ResNet
  weights: imagenet # or a safetensors file of the backbone, or random
  fpn_channels: 96 # of the feature pyramid
  head_width: 256 # of the layers that classify a proposal
  finest_stride: 8 # pixels for each cell of the pyramid's finest level
  coarsest_stride: 16 # the backbone is cut off there
  anchor_px: 32 # on the finest stride; it doubles with each level
  anchor_ratios: [0.2, 0.5, 1.0, 2.0, 5.0] # height over width
  proposals: 28 # regions of a window that the head trains on
  scale: null # of every scan; aim for threats of 40 to 200 px after scaling
  max_side_px: 1600 # a larger crop is scaled down further
  views: 2 # a scan is looked at from this many sides, and the results are averaged
  window_px: 192 # train on squares of this size; null: on whole scans
  steps: 600 # the length of training
  epochs: null # in place of steps
  batch_size: 6 # windows in a step
  optimizer: muon  # or sgd
  learning_rate: 0.001  # at its highest
  momentum: 0.9 # for AdamW, its first beta
  weight_decay: 0.05 # of all trained weights
  schedule: plateau # of the learning rate; or constant
  benign_share: 0.3 # of the real scans in a batch
  sample_by_bag: true # a bag that was scanned 40 times counts once
  balance_classes: true # a bag with a rare class counts up to three times
  flips: true # mirror the windows
  turns: any # turn the windows by any angle; or quarter, or none
  overlay_share: 0.35 # of the windows get a faint benign bag laid over them
  mining_rounds: 1 # how often training looks for its false alarms, to learn from them
  scaling: [0.65, 1.55] # the least and the most that a window is zoomed
  validations: 1 # checkpoints that validation chooses from
  freeze_batch_norm: false # in all of a pretrained backbone; it learns slower, but suits small batches
  threat_px: 56 # scans are scaled so that the usual threat's box has this diagonal
  mosaic: 4 # a window is made of pieces of this many scans
  clear_parts: true # the threat-free parts of threat scans count among the benign ones
  stretch: 1.3 # the most that a scan gets longer one way and shorter the other
  thickness: 1.4 # the most that its matter gets thicker or thinner
  tint: 1.12 # the same, in each colour channel alone
  mixup_share: 0.2  # of the scans get another scan's threat laid over them
  pastes: {real: 1.0, modelled: 1.0} # threats that are pasted into a window, by source, with as many harmless objects
  closing_share: 0.25 # of the steps, at the end: only quarter turns, and half the overlays
  familiar_scans: 1000 # training scans from which it learns which scans it cannot clear

# Only for data that has class folders and no box.
find_boxes:
  steps: 1800 # of the first detector, which learns from photos alone
  sure_share: 0.6  # of a class's training scans: the surest, which get boxes
  rounds: 6 # how often it then searches the scans, and learns from what it finds

# After new scans, training goes on from the champion.
warm_start:
  enabled: true # false: always train from the backbone's first weights
  steps_share: 0.1 # of detector.steps, at least; it grows with the share of new scans
  new_class_share: 0.25 # the same, where there is a new class
  rate_share: 0.3 # of detector.learning_rate
