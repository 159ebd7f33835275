"""PNG masks on disk. `reader` is the way in, for proposals, truth, results and drawings."""
