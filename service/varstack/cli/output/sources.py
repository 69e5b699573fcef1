"""Where a value came from, in words."""

from varstack.cli.api_types import SourceView


def describe_source(source: SourceView) -> str:
    """The source in full, such as "set prod/network, revision 41, changed by deploy"."""
    parts = [name_source(source)]
    if "argument" in source:
        parts.append(f"the {_ordinal(source['argument'])} argument")
    if "revision" in source:
        parts.append(f"revision {source['revision']}")
    if "actor" in source:
        parts.append(f"changed by {source['actor']}")
    return ", ".join(parts)


def name_source(source: SourceView) -> str:
    """The source alone, such as "set prod/network"."""
    name = source.get("name", "")
    place = f"{name}:{source['line']}" if "line" in source else name
    tier = source.get("tier", "normal")
    kept = (
        f" ({source['file']}{f':{line}' if (line := source.get('line')) else ''})" if "file" in source else ""
    )
    return {
        "default": f"the default at {place}" if place else "the default",
        "set": f"{'' if tier == 'normal' else f'{tier} '}set {source.get('environment')}/{name}{kept}",
        "output": f"{name} in {source.get('environment')}",
        "var": "-var",
        "values": "the request's values",
    }.get(source["kind"], place or source["kind"])


def _ordinal(number: int) -> str:
    endings = {} if number % 100 in (11, 12, 13) else {1: "st", 2: "nd", 3: "rd"}
    return f"{number}{endings.get(number % 10, 'th')}"
