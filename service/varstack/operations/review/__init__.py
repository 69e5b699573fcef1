"""Reading, assessing and deciding proposals. `changes/review.py` enforces review on a write."""
