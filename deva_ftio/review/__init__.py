"""The local server behind the review page."""
