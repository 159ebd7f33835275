"""The commands: the only code that knows Hydra, printing and exit codes."""
