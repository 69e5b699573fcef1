"""varstack's own rules: inheritance, layering, sensitivity and grants. Pure, like the engine."""
