# `check` hashes the code that each stage imports, and any file of weights, into .bagsight/fingerprints/.
# So a stage reruns when its code changes. Stages that you add here stay through `bagsight upgrade`.
stages:
  check:
    cmd: bagsight stage check
    always_changed: true
    outs:
      - .bagsight/fingerprints: {cache: false, persist: true}

  ingest:
    cmd: bagsight stage ingest
    deps:
      - ${data.root}
      - .bagsight/fingerprints/linked-data
      - .bagsight/fingerprints/model-labelled
      - .bagsight/fingerprints/ingest
    params: [data, classes]
    outs:
      - outputs/ingest
    metrics:
      - metrics/ingest.json: {cache: false}

  group:
    cmd: bagsight stage group
    deps:
      - outputs/ingest
      - .bagsight/fingerprints/group
    outs:
      - outputs/group
    metrics:
      - metrics/group.json: {cache: false}
    plots:
      - plots/group: {x: scans, y: bags, template: scatter}

  inspect:
    cmd: bagsight stage inspect
    deps:
      - outputs/ingest
      - outputs/group
      - .bagsight/fingerprints/inspect
    outs:
      - outputs/inspect
    metrics:
      - metrics/inspect.json: {cache: false}
    plots:
      - plots/inspect

  split:
    cmd: bagsight stage split
    deps:
      - outputs/ingest
      - outputs/group
      - .bagsight/fingerprints/split
    params: [split]
    outs:
      - outputs/split
      - split-ledger.json: {cache: false, persist: true}
    metrics:
      - metrics/split.json: {cache: false}

  validate:
    cmd: bagsight stage validate
    deps:
      - outputs/split
      - outputs/inspect/summary.json
      - .bagsight/fingerprints/validate
    params: [validation, classes.keep, split.by]
    outs:
      - outputs/validate
      - accepted.json: {cache: false, persist: true}
    metrics:
      - metrics/validate.json: {cache: false}

  find_boxes:
    cmd: bagsight stage find_boxes
    deps:
      - outputs/validate
      - outputs/split
      - .bagsight/fingerprints/find_boxes
      - .bagsight/fingerprints/detector.weights
    params: [seed, find_boxes, detector, classes.keep]
    outs:
      - outputs/find_boxes
    metrics:
      - metrics/find_boxes.json: {cache: false}
    plots:
      - plots/find_boxes

  warm_start:
    cmd: bagsight stage warm_start
    deps:
      - outputs/validate
      - outputs/split
      - outputs/find_boxes
      - .bagsight/fingerprints/warm_start
      - .bagsight/fingerprints/detector.weights
    params: [warm_start, seed, classes.keep, find_boxes, cutouts, dcgan, cyclegan, synthesis, tune, detector]
    outs:
      - outputs/warm_start
    metrics:
      - metrics/warm_start.json: {cache: false}

  cutouts:
    cmd: bagsight stage cutouts
    deps:
      - outputs/warm_start
      - outputs/validate
      - outputs/split
      - outputs/find_boxes
      - .bagsight/fingerprints/cutouts
    params: [seed, cutouts, classes.keep]
    outs:
      - outputs/cutouts
    metrics:
      - metrics/cutouts.json: {cache: false}
    plots:
      - plots/cutouts

  feature_network:
    cmd: bagsight stage feature_network
    deps:
      - .bagsight/fingerprints/feature_network
      - .bagsight/fingerprints/quality.weights
    params: [seed, quality.network, quality.weights, dcgan.iterations, cyclegan.iterations, cyclegan.epochs]
    outs:
      - outputs/feature_network

  shared_gan:
    foreach: [dcgan, cyclegan]
    do:
      cmd: bagsight stage shared_gan ${item}
      deps:
        - outputs/split
        - outputs/cutouts
        - outputs/warm_start
        - outputs/find_boxes
        - .bagsight/fingerprints/shared_gan
      params: [seed, classes.keep, "${item}"]
      outs:
        - outputs/shared_gan/${item}
      metrics:
        - metrics/shared_gan/${item}.json:
            cache: false
      plots:
        - plots/shared_gan/${item}: {x: step, y: generator_loss}

  dcgan:
    foreach: ${classes.keep}
    do:
      cmd: bagsight stage dcgan '${item}'
      deps:
        - outputs/cutouts
        - outputs/feature_network
        - outputs/warm_start
        - outputs/shared_gan/dcgan
        - .bagsight/fingerprints/dcgan
      params: [seed, dcgan, quality]
      outs:
        - outputs/dcgan/${item}
      metrics:
        - metrics/dcgan/${item}.json:
            cache: false
      plots:
        - plots/dcgan/${item}: {x: step, y: generator_loss}

  cyclegan:
    foreach: ${classes.keep}
    do:
      cmd: bagsight stage cyclegan '${item}'
      deps:
        - outputs/split
        - outputs/cutouts
        - outputs/feature_network
        - outputs/warm_start
        - outputs/find_boxes
        - outputs/shared_gan/cyclegan
        - .bagsight/fingerprints/cyclegan
      params: [seed, cyclegan, quality]
      outs:
        - outputs/cyclegan/${item}
      metrics:
        - metrics/cyclegan/${item}.json:
            cache: false
      plots:
        - plots/cyclegan/${item}: {x: step, y: cycle_loss}

  outlines:
    cmd: bagsight stage outlines
    deps:
      - outputs/split
      - outputs/cutouts
      - outputs/find_boxes
      - .bagsight/fingerprints/outlines
    outs:
      - outputs/outlines
    metrics:
      - metrics/outlines.json: {cache: false}

  photos:
    cmd: bagsight stage photos
    deps:
      - outputs/split
      - outputs/cutouts
      - .bagsight/fingerprints/photos
    params: [seed, classes.keep, detector.pastes]
    outs:
      - outputs/photos
    metrics:
      - metrics/photos.json: {cache: false}
    plots:
      - plots/photos

  synthesize:
    cmd: bagsight stage synthesize
    deps:
      - outputs/split
      - outputs/cutouts
      - outputs/outlines
      - outputs/dcgan
      - outputs/cyclegan
      - outputs/find_boxes
      - .bagsight/fingerprints/synthesize
    params: [seed, synthesis, classes.keep]
    outs:
      - outputs/synthesize
    metrics:
      - metrics/synthesize.json: {cache: false}
    plots:
      - plots/synthesize

  validate_synthetic:
    cmd: bagsight stage validate_synthetic
    deps:
      - outputs/split
      - outputs/cutouts
      - outputs/synthesize
      - outputs/find_boxes
      - .bagsight/fingerprints/validate_synthetic
    params: [validation, synthesis.sampler]
    outs:
      - outputs/validate_synthetic
    metrics:
      - metrics/validate_synthetic.json: {cache: false}

  plant:
    cmd: bagsight stage plant
    deps:
      - outputs/split
      - outputs/cutouts
      - .bagsight/fingerprints/plant
    params: [planting.threats, split.seed]
    outs:
      - outputs/plant
    metrics:
      - metrics/plant.json: {cache: false}
    plots:
      - plots/plant

  neighbours:
    cmd: bagsight stage neighbours
    deps:
      - outputs/validate
      - outputs/split
      - .bagsight/fingerprints/neighbours
    outs:
      - outputs/neighbours
    metrics:
      - metrics/neighbours.json: {cache: false}

  tune:
    cmd: bagsight stage tune
    deps:
      - outputs/validate_synthetic
      - outputs/split
      - outputs/synthesize
      - outputs/outlines
      - outputs/cutouts
      - outputs/photos
      - outputs/dcgan
      - outputs/cyclegan
      - outputs/plant
      - outputs/find_boxes
      - outputs/warm_start
      - .bagsight/fingerprints/tune
      - .bagsight/fingerprints/detector.weights
    params: [seed, tune, detector, planting.aim, classes.keep]
    outs:
      - outputs/tune
    metrics:
      - metrics/tune.json: {cache: false}
    plots:
      - plots/tune/trials.csv: {x: ratio, y: objective, template: scatter}

  train:
    cmd: bagsight stage train
    deps:
      - outputs/tune/choice.json
      - outputs/split
      - outputs/synthesize
      - outputs/outlines
      - outputs/cutouts
      - outputs/photos
      - outputs/dcgan
      - outputs/cyclegan
      - outputs/find_boxes
      - outputs/warm_start
      - .bagsight/fingerprints/train
      - .bagsight/fingerprints/detector.weights
    params: [seed, classes.keep, find_boxes, cutouts, dcgan, cyclegan, synthesis, tune, detector]
    outs:
      - outputs/train
    metrics:
      - metrics/train.json: {cache: false}
    plots:
      - plots/train: {x: step, y: loss}

  compile:
    cmd: bagsight stage compile
    deps:
      - outputs/train
      - outputs/split
      - .bagsight/fingerprints/compile
    params: [serving, threshold]
    outs:
      - outputs/compile
    metrics:
      - metrics/compile.json: {cache: false}

  evaluate:
    cmd: bagsight stage evaluate
    deps:
      - outputs/compile
      - outputs/split
      - outputs/plant
      - outputs/neighbours
      - .bagsight/fingerprints/evaluate
    outs:
      - outputs/evaluate
    metrics:
      - metrics/evaluate.json: {cache: false}
    plots:
      - plots/evaluate: {x: fpr, y: tpr}

  # `persist` keeps the last two stages out of DVC's run cache, which would restore their files without the registry.
  promote:
    cmd: bagsight stage promote
    deps:
      - outputs/evaluate
      - outputs/compile
      - outputs/split
      - outputs/plant
      - outputs/inspect/summary.json
      - outputs/cutouts
      - outputs/dcgan
      - outputs/cyclegan
      - .bagsight/fingerprints/promote
    params: [gate, threshold]
    outs:
      - outputs/promote
    metrics:
      - metrics/promote.json: {cache: false, persist: true}

  report:
    cmd: bagsight stage report
    deps:
      - outputs/promote
      - outputs/evaluate
      - outputs/compile
      - metrics/train.json
      - metrics/warm_start.json
      - outputs/tune
      - metrics/tune.json
      - outputs/synthesize
      - outputs/split
      - metrics/split.json
      - outputs/plant
      - outputs/neighbours
      - outputs/validate
      - outputs/validate_synthetic
      - outputs/inspect/summary.json
      - metrics/dcgan
      - metrics/cyclegan
      - .bagsight/fingerprints/report
    params: [planting.aim]
    outs:
      - outputs/report
    metrics:
      - metrics/report.json: {cache: false, persist: true}
    plots:
      - plots/report
      - plots/tune/study.png
