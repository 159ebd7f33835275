"""Which frame to annotate: by cues that need no labels, or by BubbleNets."""
