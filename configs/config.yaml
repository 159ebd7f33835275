# deva-ftio. `settings` stands for every key with its default, which the settings classes hold:
# --help prints them, and docs/keys.md explains them.
defaults:
  - settings
  - dataset: demo
  - source: default/${dataset}
  - optional preset: ${dataset}  # the other defaults that a dataset changes
  - experiment: null
  - _self_
  - override hydra/hydra_logging: none
  - override hydra/job_logging: none

hydra:
  output_subdir: null  # run.json has the config
  job:
    name: deva-ftio
