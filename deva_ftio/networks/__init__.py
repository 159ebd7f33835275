"""The pretrained networks, each loaded in one place, and the device that they run on."""
