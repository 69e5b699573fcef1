"""The outputs that modules publish, and that other modules' expressions read."""
