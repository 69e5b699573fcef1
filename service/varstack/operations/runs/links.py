"""The addresses of a run's job and commit, on GitHub or GitLab."""

from typing import NamedTuple
from urllib.parse import quote, urlsplit

from varstack.model.repositories.modules import module_keeper
from varstack.model.runs.run import Run
from varstack.operations.context import RequestContext
from varstack.store.state.records import ISSUERS
from varstack.store.state.syncs import all_repositories

_GITHUB_ISSUER = "token.actions.githubusercontent.com"
# The paths of a job and of a commit, by how a job's subject begins.
_PATHS = {"repo": ("actions/runs", "commit"), "project_path": ("-/pipelines", "-/commit")}


class RunLinks(NamedTuple):
    job_url: str | None
    commit_url: str | None


def links_of(context: RequestContext, run: Run) -> RunLinks:
    """From a job's verified claims. Without them, only the commit has one, in the module's repository."""
    claims = run.author.claims or {}
    paths = _PATHS.get(claims.get("subject", "").partition(":")[0])
    issuer = ISSUERS.get(context.snapshot, run.author.name.partition(":")[0])
    if paths and issuer and "repository" in claims:
        origin = urlsplit(issuer.settings.issuer)
        host = "github.com" if origin.netloc == _GITHUB_ISSUER else origin.netloc
        repository = f"{origin.scheme}://{host}/{quote(claims['repository'])}"
        return RunLinks(
            _link(repository, paths[0], claims.get("run")), _link(repository, paths[1], run.commit)
        )
    keeper = module_keeper(context.snapshot, all_repositories(context.store), run.module) or ""
    return RunLinks(None, _link(keeper.removesuffix(".git"), "commit", run.commit))


def _link(repository: str, path: str, name: str | None) -> str | None:
    return (
        f"{repository}/{path}/{quote(name, safe='')}" if name and repository.startswith("https://") else None
    )
