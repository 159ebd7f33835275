# No proposals: only what edits= adds.
defaults:
  - /settings/source/none
