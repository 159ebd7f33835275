"""Which frame to annotate (BubbleNets and beyond), and segmenting a video from it."""
