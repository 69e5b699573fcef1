"""Whether two uploads are of the same content, though one holds more of it than the other."""

import posixpath

from varstack.engine.bundle.dialects import is_configuration
from varstack.engine.bundle.manifest import PathSpan
from varstack.engine.bundle.view import BundleView


def same_content(one: BundleView, other: BundleView) -> bool:
    """Whether two bundles match: no file differs, and neither has one that the other knows is absent."""
    if any(one[name] != other[name] for name in one if name in other):
        return False
    return not (_adds_to(one, other) or _adds_to(other, one))


def _adds_to(one: BundleView, other: BundleView) -> bool:
    # A link out of the root's folder may not have been followed before, but for the root's own configuration.
    linked = {name for name in one.manifest.linked if name not in one.configuration(".")}
    for name in one.keys() - other.keys() - linked:
        if other.has_all(PathSpan(name)):
            return True
        if is_configuration(name, one.dialect) and other.configuration(posixpath.dirname(name) or "."):
            return True
    return False
