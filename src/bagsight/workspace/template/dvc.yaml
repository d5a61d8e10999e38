# `check` makes .bagsight/code a link to the installed package. The stages depend on the code through it,
# so an edit or an upgrade reruns those that it affects.
vars:
  - code: .bagsight/code

stages:
  check:
    cmd: bagsight stage check
    deps:
      - params.yaml
    outs:
      - .bagsight/checked: {cache: false, persist: true}
      - mlruns/.checked: {cache: false, persist: true}

  ingest:
    cmd: bagsight stage ingest
    deps:
      - .bagsight/checked
      - ${data.root}
      - ${code}/stages/ingest.py
      - ${code}/scans
      - ${code}/simulation
      - ${code}/report/charts.py
    params: [data, classes]
    outs:
      - outputs/ingest
    metrics:
      - metrics/ingest.json: {cache: false}
    plots:
      - plots/ingest

  group:
    cmd: bagsight stage group
    deps:
      - outputs/ingest
      - ${code}/stages/group.py
      - ${code}/scans/twins
      - ${code}/scans/decoding.py
      - ${code}/scans/crop.py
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
      - ${code}/stages/inspect.py
      - ${code}/report
      - ${code}/evaluation
      - ${code}/scans
    outs:
      - outputs/inspect
    metrics:
      - metrics/inspect.json: {cache: false}

  split:
    cmd: bagsight stage split
    deps:
      - outputs/ingest
      - outputs/group
      - ${code}/stages/split.py
      - ${code}/scans/split.py
      - ${code}/report/charts.py
    params: [split]
    outs:
      - outputs/split
      - split-ledger.json: {cache: false, persist: true}
    metrics:
      - metrics/split.json: {cache: false}
    plots:
      - plots/split

  validate:
    cmd: bagsight stage validate
    deps:
      - outputs/split
      - outputs/inspect/summary.json
      - ${code}/stages/validate.py
      - ${code}/stages/verdicts.py
      - ${code}/validation
      - ${code}/evaluation/intervals.py
    params: [validation, classes.keep, split.by]
    outs:
      - outputs/validate
      - accepted.json: {cache: false, persist: true}
    metrics:
      - metrics/validate.json: {cache: false}

  cutouts:
    cmd: bagsight stage cutouts
    deps:
      - outputs/validate
      - outputs/split
      - ${code}/stages/cutouts.py
      - ${code}/synthesis/cutouts.py
      - ${code}/synthesis/harmless.py
      - ${code}/synthesis/patches.py
      - ${code}/synthesis/lifting.py
      - ${code}/synthesis/doubts.py
      - ${code}/synthesis/alignment.py
      - ${code}/synthesis/likeness.py
      - ${code}/synthesis/canvas.py
      - ${code}/synthesis/sprites.py
      - ${code}/synthesis/matter.py
      - ${code}/synthesis/colour_table.py
      - ${code}/synthesis/segmentation
      - ${code}/hardware.py
      - ${code}/scans/masks.py
      - ${code}/scans/boxes.py
      - ${code}/scans/decoding.py
      - ${code}/scans/crop.py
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
      - .bagsight/checked
      - ${code}/stages/feature_network.py
      - ${code}/synthesis/quality/features.py
      - ${code}/weights.py
    params: [seed, quality.network, quality.weights]
    outs:
      - outputs/feature_network

  dcgan:
    foreach: ${classes.keep}
    do:
      cmd: bagsight stage dcgan '${item}'
      deps:
        - outputs/cutouts
        - outputs/feature_network
        - ${code}/stages/dcgan.py
        - ${code}/synthesis/dcgan.py
        - ${code}/synthesis/generation.py
        - ${code}/stages/gans.py
        - ${code}/synthesis/quality
        - ${code}/synthesis/adversarial.py
        - ${code}/synthesis/screening.py
        - ${code}/synthesis/likeness.py
        - ${code}/synthesis/canvas.py
        - ${code}/synthesis/sprites.py
        - ${code}/synthesis/lifting.py
        - ${code}/synthesis/matter.py
        - ${code}/synthesis/colour_table.py
        - ${code}/hardware.py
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
        - ${code}/stages/cyclegan.py
        - ${code}/synthesis/cyclegan.py
        - ${code}/synthesis/translation.py
        - ${code}/synthesis/photos.py
        - ${code}/synthesis/alignment.py
        - ${code}/stages/gans.py
        - ${code}/synthesis/quality
        - ${code}/synthesis/adversarial.py
        - ${code}/synthesis/screening.py
        - ${code}/synthesis/likeness.py
        - ${code}/synthesis/canvas.py
        - ${code}/synthesis/sprites.py
        - ${code}/synthesis/lifting.py
        - ${code}/synthesis/matter.py
        - ${code}/synthesis/colour_table.py
        - ${code}/hardware.py
        - ${code}/scans/decoding.py
      params: [seed, cyclegan, quality]
      outs:
        - outputs/cyclegan/${item}
      metrics:
        - metrics/cyclegan/${item}.json:
            cache: false
      plots:
        - plots/cyclegan/${item}: {x: step, y: cycle_loss}

  synthesize:
    cmd: bagsight stage synthesize
    deps:
      - outputs/split
      - outputs/cutouts
      - outputs/dcgan
      - outputs/cyclegan
      - ${code}/stages/synthesize.py
      - ${code}/synthesis/image_synthesis.py
      - ${code}/synthesis/count_sampler.py
      - ${code}/synthesis/stock.py
      - ${code}/synthesis/packing.py
      - ${code}/synthesis/placement.py
      - ${code}/synthesis/projection.py
      - ${code}/synthesis/finish.py
      - ${code}/synthesis/sprites.py
      - ${code}/synthesis/matter.py
      - ${code}/synthesis/colour_table.py
      - ${code}/scans/masks.py
      - ${code}/scans/boxes.py
      - ${code}/scans/decoding.py
      - ${code}/scans/crop.py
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
      - ${code}/stages/validate_synthetic.py
      - ${code}/stages/verdicts.py
      - ${code}/validation
      - ${code}/evaluation/intervals.py
      - ${code}/synthesis/placement.py
      - ${code}/synthesis/sprites.py
      - ${code}/scans/masks.py
      - ${code}/scans/boxes.py
      - ${code}/scans/decoding.py
      - ${code}/scans/crop.py
    params: [validation, synthesis.sampler]
    outs:
      - outputs/validate_synthetic
    metrics:
      - metrics/validate_synthetic.json: {cache: false}

  outlines:
    cmd: bagsight stage outlines
    deps:
      - outputs/split
      - outputs/cutouts
      - ${code}/stages/outlines.py
      - ${code}/detector/outlines.py
      - ${code}/synthesis/patches.py
      - ${code}/synthesis/lifting.py
      - ${code}/synthesis/matter.py
      - ${code}/synthesis/segmentation
      - ${code}/hardware.py
      - ${code}/scans/masks.py
      - ${code}/scans/decoding.py
      - ${code}/scans/crop.py
      - ${code}/scans/boxes.py
    outs:
      - outputs/outlines
    metrics:
      - metrics/outlines.json: {cache: false}

  plant:
    cmd: bagsight stage plant
    deps:
      - outputs/split
      - outputs/cutouts
      - ${code}/stages/plant.py
      - ${code}/synthesis/planting.py
      - ${code}/synthesis/cutouts.py
      - ${code}/synthesis/harmless.py
      - ${code}/synthesis/doubts.py
      - ${code}/synthesis/alignment.py
      - ${code}/synthesis/likeness.py
      - ${code}/synthesis/canvas.py
      - ${code}/synthesis/sprites.py
      - ${code}/synthesis/colour_table.py
      - ${code}/synthesis/packing.py
      - ${code}/synthesis/placement.py
      - ${code}/synthesis/projection.py
      - ${code}/synthesis/finish.py
      - ${code}/synthesis/patches.py
      - ${code}/synthesis/lifting.py
      - ${code}/synthesis/matter.py
      - ${code}/synthesis/segmentation
      - ${code}/hardware.py
      - ${code}/scans/masks.py
      - ${code}/evaluation/intervals.py
      - ${code}/scans/decoding.py
      - ${code}/scans/crop.py
      - ${code}/scans/boxes.py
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
      - ${code}/stages/neighbours.py
      - ${code}/scans/twins
      - ${code}/scans/decoding.py
      - ${code}/scans/crop.py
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
      - outputs/plant
      - ${code}/stages/tune.py
      - ${code}/stages/trials.py
      - ${code}/tuning
      - ${code}/stages/fitting.py
      - ${code}/detector
      - ${code}/evaluation/measures.py
      - ${code}/evaluation/matching.py
      - ${code}/evaluation/average_precision.py
      - ${code}/evaluation/operating_point.py
      - ${code}/hardware.py
      - ${code}/weights.py
      - ${code}/scans/decoding.py
      - ${code}/scans/crop.py
      - ${code}/scans/boxes.py
      - ${code}/scans/masks.py
      - ${code}/evaluation/planted.py
      - ${code}/evaluation/intervals.py
    params: [seed, tune, detector, threshold, planting.aim, classes.keep]
    outs:
      - outputs/tune
    metrics:
      - metrics/tune.json: {cache: false}
    plots:
      - plots/tune: {x: ratio, y: objective, template: scatter}

  train:
    cmd: bagsight stage train
    deps:
      - outputs/tune/choice.json
      - outputs/split
      - outputs/synthesize
      - outputs/outlines
      - ${code}/stages/train.py
      - ${code}/stages/fitting.py
      - ${code}/detector
      - ${code}/evaluation/measures.py
      - ${code}/evaluation/matching.py
      - ${code}/evaluation/average_precision.py
      - ${code}/evaluation/operating_point.py
      - ${code}/hardware.py
      - ${code}/weights.py
      - ${code}/scans/decoding.py
      - ${code}/scans/crop.py
      - ${code}/scans/boxes.py
      - ${code}/scans/masks.py
      - ${code}/scans/scanners.py
      - ${code}/scans/palette.py
      - ${code}/scans/seen.py
    params: [seed, detector, classes.keep]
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
      - ${code}/stages/compile.py
      - ${code}/stages/fitting.py
      - ${code}/detector
      - ${code}/evaluation/measures.py
      - ${code}/evaluation/matching.py
      - ${code}/evaluation/average_precision.py
      - ${code}/evaluation/operating_point.py
      - ${code}/hardware.py
      - ${code}/scans/decoding.py
      - ${code}/scans/crop.py
      - ${code}/scans/boxes.py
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
      - ${code}/stages/evaluate.py
      - ${code}/detector
      - ${code}/evaluation
      - ${code}/report/charts.py
      - ${code}/hardware.py
      - ${code}/scans/decoding.py
      - ${code}/scans/crop.py
      - ${code}/scans/boxes.py
      - ${code}/scans/masks.py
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
      - ${code}/stages/promote.py
      - ${code}/tracking
      - ${code}/detector
      - ${code}/evaluation
      - ${code}/hardware.py
      - ${code}/scans/decoding.py
      - ${code}/scans/crop.py
      - ${code}/scans/boxes.py
      - ${code}/scans/masks.py
      - ${code}/scans/seen.py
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
      - outputs/tune
      - plots/tune
      - outputs/split
      - outputs/plant
      - outputs/neighbours
      - outputs/validate
      - outputs/validate_synthetic
      - outputs/inspect/summary.json
      - metrics/dcgan
      - metrics/cyclegan
      - ${code}/stages/report.py
      - ${code}/report
      - ${code}/evaluation
      - ${code}/scans/boxes.py
    outs:
      - outputs/report
    metrics:
      - metrics/report.json: {cache: false, persist: true}
