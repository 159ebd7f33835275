# The faulty tracks that come with the demo clip.
defaults:
  - /settings/source/demo
