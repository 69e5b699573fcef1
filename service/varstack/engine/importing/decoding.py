"""A file's bytes as text."""


def decode_text(filename: str, data: bytes) -> str:
    raise NotImplementedError
