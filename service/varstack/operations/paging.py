"""Pages and their cursors. A cursor is the sort key of the last item, so writes don't shift pages."""

import base64
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import islice
from typing import Annotated, Any, TypeVar

import msgspec

from varstack.model.refusals import Code, RefusalError
from varstack.operations.views.base import Page
from varstack.scheduler import pause

T = TypeVar("T")
V = TypeVar("V")

DEFAULT_LIMIT = 100
MAX_LIMIT = 1000
# The parts of a sort key, bounded to what both databases take.
Number = Annotated[int, msgspec.Meta(ge=0, le=2**62)]
Word = Annotated[str, msgspec.Meta(pattern="^[^\0]*$")]


@dataclass(frozen=True, slots=True)
class Paging:
    limit: int = DEFAULT_LIMIT
    cursor: str | None = None

    def after(self, shape: Any, default: Any = None) -> Any:
        """The sort key that the cursor holds, which must be of the type `shape`."""
        if self.cursor is None:
            return default
        try:
            return msgspec.json.decode(base64.urlsafe_b64decode(self.cursor + "=="), type=shape)
        except (ValueError, RecursionError):
            detail = 'The parameter "cursor" is not one that this list gave. Send "next" back unchanged.'
            raise RefusalError(Code.INVALID_REQUEST, detail) from None

    @property
    def needed(self) -> int:
        """How many to fetch: one more than a page, to see whether another follows."""
        return self.limit + 1

    def page(
        self,
        candidates: Iterable[T],
        key: Callable[[T], object],
        view: Callable[[T], V],
        ends_early: Callable[[], bool] = lambda: False,
    ) -> Page[V]:
        """A page of the candidates. `ends_early` is asked after each item, so only the last can be empty."""
        items = list(islice(candidates, self.needed))
        views: list[V] = []
        for item in items[: self.limit]:
            pause()
            views.append(view(item))
            if ends_early():
                break
        if len(views) == len(items):
            return Page(views, None)
        return Page(views, cursor_of(key(items[len(views) - 1])))


def cursor_of(key: object) -> str:
    return base64.urlsafe_b64encode(msgspec.json.encode(key)).rstrip(b"=").decode()
