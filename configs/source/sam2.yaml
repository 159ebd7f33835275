# SAM 2.1, with no prompts: docs/sam2.md.
defaults:
  - /settings/source/sam2
