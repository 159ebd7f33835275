defaults:
  - /settings/source/sam2
