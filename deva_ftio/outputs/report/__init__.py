"""`report.html`: one page about a run, which opens offline."""
