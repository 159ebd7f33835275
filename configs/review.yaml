# deva-ftio-review
defaults:
  - settings
  - _self_
  - override hydra/hydra_logging: none
  - override hydra/job_logging: none

hydra:
  output_subdir: null
  job:
    name: deva-ftio-review
