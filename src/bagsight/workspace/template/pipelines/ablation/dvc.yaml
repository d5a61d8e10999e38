# dvc repro pipelines/ablation/dvc.yaml
# The ${...} values come from the params.yaml beside this file.
# With metrics or cached outputs, this file would make `dvc metrics` warn and `dvc pull` fail until it has been run.
# MLflow keeps the figures and the tables.
vars:
  - code: .bagsight/code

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
        - outputs/outlines
        - outputs/plant
        - ${code}/stages/ablation_arm.py
        - ${code}/stages/fitting.py
        - ${code}/detector
        - ${code}/evaluation
        - ${code}/hardware.py
        - ${code}/weights.py
        - ${code}/scans/decoding.py
        - ${code}/scans/crop.py
        - ${code}/scans/boxes.py
        - ${code}/scans/masks.py
      params:
        - detector
        - threshold
        - classes.keep
        - pipelines/ablation/params.yaml: [steps, ratio]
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
      - ${code}/stages/ablation_tables.py
      - ${code}/detector/arms.py
      - ${code}/evaluation
      - ${code}/report
      - ${code}/scans/boxes.py
    outs:
      - outputs/ablation/tables: {cache: false}
