"""Where the videos of each dataset are. `catalogue.open_dataset` is the way in."""
