"""A module's final values in an environment, and varstack's verdict on them."""
