"""Functions from `Tracks` to `Tracks`, and the methods that chain them."""
