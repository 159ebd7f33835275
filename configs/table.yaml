# deva-ftio-table takes what deva-ftio takes, and runs each row's experiment with it.
defaults:
  - config
  - _self_

report: false
overlay: false
youtube_vis: false

hydra:
  job:
    name: deva-ftio-table
