"""The figures that the FTIO paper prints, by the experiment that stands for each row."""

Figures = tuple[float | None, ...]  # J&F, J, F

# Table 1. DEVA's row is the paper's own run of DEVA's code, of which it gives J&F alone.
METHODS: dict[str, dict[str, Figures]] = {
    "val": {"deva_cut": (74.3, None, None), "os": (75.6, 72.8, 78.3), "ftio": (75.9, 73.2, 78.7)},
    "test-dev": {
        "deva_cut": (62.9, None, None),
        "os": (67.7, 61.7, 73.7),
        "ftio": (67.7, 61.7, 73.7),
    },
}

# Table 2: what temporal consistency adds to J and F.
OBJECTS = {
    "gold-fish_5": (13.3, 6.3),
    "india_4": (-2.5, -2.6),
    "india_5": (0.5, 1.7),
    "india_6": (1.3, -4.1),
    "india_8": (-2.4, -2.4),
    "lab-coat_5": (0.8, 1.1),
    "loading_2": (4.4, 0.7),
    "loading_3": (5.7, 5.5),
    "paragliding-launch_1": (0.0, 3.8),
    "shooting_3": (1.8, 1.6),
    "soapbox_3": (7.7, 13.2),
}

# Table 3, on the validation set.
ABLATIONS: dict[str, Figures] = {
    "count_only": (73.87, 71.08, 76.66),
    "size_only": (76.33, 73.63, 79.04),
    "alpha_1": (74.21, 71.40, 77.01),
    "alpha_3": (75.86, 73.19, 78.53),
    "alpha_5": (75.94, 73.24, 78.65),
    "alpha_13": (75.90, 73.20, 78.60),
    "alpha_50": (75.88, 73.16, 78.59),
    "no_refining": (75.85, 73.15, 78.55),
    "not_use_all_objects": (75.76, 72.98, 78.55),
    "propagation_1": (75.58, 72.83, 78.32),
    "propagation_5": (75.76, 73.06, 78.47),
    "propagation_10": (75.88, 73.17, 78.58),
}

# Table 4: seconds a frame, on a machine with an NVIDIA L40.
SECONDS = {
    "val": {"source": 0.31, "os": 0.05, "ftio": 6.77},
    "test-dev": {"source": 0.45, "os": 0.05, "ftio": 7.10},
}

VIDEOS = 30  # in each of the two sets
