"""Results in the formats of other tools. `writer.Exports` is the way in."""
