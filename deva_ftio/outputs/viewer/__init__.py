"""One viewer in the browser, for `report.html`, the review page and notebooks."""
