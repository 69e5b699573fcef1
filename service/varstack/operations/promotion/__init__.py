"""Making one environment's final values those of another."""
