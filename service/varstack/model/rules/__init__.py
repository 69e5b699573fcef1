"""A company's own rules over final values."""
