defaults:
  - /source/sam2
