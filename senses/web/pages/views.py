"""What the views share."""

from collections.abc import Iterable
from typing import Any

from starlette.requests import Request
from starlette.responses import HTMLResponse

from senses.store.browsing import Synset
from senses.store.facade import Store
from senses.web.rendering import render


def view(request: Request, template: str, /, **context: Any) -> HTMLResponse:
    page = render(
        template, edit=request.app.state.settings.edit, path=request.scope["path"], **context
    )
    return HTMLResponse(page.encode(errors="replace"), headers={"Cache-Control": "no-store"})


def glossary(store: Store, names: Iterable[str | None]) -> dict[str, Synset]:
    """Fetch the words and glosses that a view shows in place of some synsets' names."""
    wanted = list(dict.fromkeys(filter(None, names)))
    return dict(zip(wanted, store.synsets(wanted), strict=True))
