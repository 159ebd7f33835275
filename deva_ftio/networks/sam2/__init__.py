"""SAM 2.1: its weights, its layers and the tracker."""
