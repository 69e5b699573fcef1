"""Final values: tfvars, reports, statuses and comparisons."""
