# deva-ftio-score
defaults:
  - settings
  - dataset: davis17_val
  - _self_
  - override hydra/hydra_logging: none
  - override hydra/job_logging: none

hydra:
  output_subdir: null  # run.json has the config
  job:
    name: deva-ftio-score
