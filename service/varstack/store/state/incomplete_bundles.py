"""Reading the module versions that the command line of the release a80419d uploaded.

It left out each link that led outside the root's folder and named no dialect, so a sound child can seem
broken. The files are encrypted and covered by the audit chain, so they stay as they are. They are turned
into an ordinary bundle when a worker loads them, and the engine knows of no other kind.
"""

import posixpath
from contextlib import suppress

import msgspec

from varstack.engine.bundle.dialects import Dialect, configuration_files, is_configuration
from varstack.engine.bundle.files import Bundle
from varstack.engine.bundle.manifest import MANIFEST
from varstack.engine.bundle.reach import find_reach
from varstack.engine.codes import DiagnosticCode
from varstack.engine.diagnostics import DiagnosticError
from varstack.engine.limits import Limits
from varstack.engine.module.loading import load_module
from varstack.engine.module.module import Module
from varstack.model.modules.versions import ModuleVersion


def is_incomplete(version: ModuleVersion, bundle: Bundle) -> bool:
    """Whether a80419d uploaded it. Its service stored no dialect, and 8c56415 marked the manifest."""
    manifest = msgspec.json.decode(bundle.files.get(posixpath.join(bundle.path, MANIFEST), b"{}"))
    return version.dialect is None or bool(manifest.get("partial"))


def load_incomplete(bundle: Bundle, limits: Limits, dialect: Dialect) -> Module:
    """Loads the module with its children if they all seem whole, and otherwise the root alone."""
    bundle = _with_gaps_listed(Bundle(bundle.files, path=bundle.path, dialect=dialect), limits)
    if configuration_files(bundle.files, dialect) == configuration_files(bundle.files, Dialect.OPENTOFU):
        with suppress(DiagnosticError):
            module = load_module(bundle.files, limits, path=bundle.path, dialect=dialect)
            if _seems_whole(module):
                return module
    root_files = {
        name: content
        for name, content in bundle.files.items()
        if posixpath.dirname(name) == bundle.path or not is_configuration(name, Dialect.OPENTOFU)
    }
    return load_module(root_files, limits, path=bundle.path, dialect=dialect)


def _with_gaps_listed(bundle: Bundle, limits: Limits) -> Bundle:
    """A file that may have been a link is listed as unread, so that it is unknown to a rule, not missing."""
    view = bundle.view()
    reach = find_reach(view, limits)
    child_folders = {f"{folder}/" for folder in reach.folders - {"."}}
    absent_files = {span.prefix for span in reach.spans if span.suffix is None and span.prefix not in view}
    unread = tuple(sorted({*view.manifest.unread, *child_folders, *absent_files}))
    return bundle.with_manifest(msgspec.structs.replace(view.manifest, unread=unread))


def _seems_whole(module: Module) -> bool:
    """A child whose source is computed can't be looked at in advance."""
    return not (
        module.graph.sources
        or any(node.errors for node in module.graph.nodes)
        or any(warning.code is DiagnosticCode.UNKNOWN_FUNCTION for warning in module.diagnostics)
    )
