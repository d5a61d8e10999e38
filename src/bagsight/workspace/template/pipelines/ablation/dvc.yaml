# dvc repro pipelines/ablation/dvc.yaml
# The ${...} values come from the params.yaml beside this file.
# With metrics or cached outputs, this file would make `dvc metrics` warn and `dvc pull` fail until it has been run.
# MLflow keeps the figures and the tables.
stages:
  arm:
    matrix:
      arm: ${arms}
      seed: ${seeds}
    <<: &arm
      wdir: ../..
      cmd: bagsight stage ablation_arm '${item.arm}' '${item.seed}'
      deps:
        - outputs/tune/choice.json
        - outputs/split
        - outputs/synthesize
        - outputs/find_boxes
        - outputs/outlines
        - outputs/cutouts
        - outputs/photos
        - outputs/dcgan
        - outputs/cyclegan
        - outputs/plant
        - .bagsight/fingerprints/ablation_arm
        - .bagsight/fingerprints/detector.weights
      params:
        - detector
        - threshold
        - classes.keep
        - pipelines/ablation/params.yaml: [family, steps, ratio]
      outs:
        - outputs/ablation/arms/${item.arm}-${item.seed}:
            cache: false

  repeat:
    matrix:
      arm: ${repeated_arms}
      seed: ${more_seeds}
    <<: *arm

  tables:
    wdir: ../..
    cmd: bagsight stage ablation_tables
    deps:
      - outputs/ablation/arms
      - outputs/split
      - outputs/plant
      - pipelines/ablation/params.yaml
      - .bagsight/fingerprints/ablation_tables
    outs:
      - outputs/ablation/tables: {cache: false}
