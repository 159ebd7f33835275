"""One-shot segmentation after OSVOS (Caelles et al., CVPR 2017)."""
