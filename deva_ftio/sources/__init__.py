"""Where proposals come from. Each source turns a video into `Tracks`."""
