"""Wraps a page's body as one HTML file that can load nothing else."""

import base64
import hashlib
from importlib.resources import files

from markupsafe import Markup

from linkgauge.report.markup import tag


def document(title: str, name: str, *body: str) -> str:
    """`name` is that of the page's style sheet and its script."""
    style, script = (
        Markup(files(__package__).joinpath(f"{name}.{x}").read_text("utf-8")) for x in ("css", "js")
    )
    policy = (
        f"default-src 'none'; style-src {_digest(style)}; script-src {_digest(script)}; "
        "base-uri 'none'; form-action 'none'"
    )
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", http_equiv="Content-Security-Policy", content=policy),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("title", title),
        tag("style", style),
    )
    return f"<!doctype html>\n{tag('html', head, tag('body', *body, tag('script', script)), lang='en')}\n"


def _digest(content: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(content.encode()).digest()).decode()}'"
