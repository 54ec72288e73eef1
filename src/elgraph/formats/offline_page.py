"""An HTML page in one file, which loads nothing.

Users' text reaches the page only as JSON, and its scripts only ever insert that as text nodes. The page's
content security policy allows nothing but those scripts and its style sheet.
"""

import base64
import hashlib
import json
from html import escape
from importlib.resources import files

_PAGE = """<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="{policy}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="referrer" content="no-referrer">
<link rel="icon" href="data:,">
<title>{title}</title>
<style>{style}</style>
</head>
<body>
{body}
<script type="application/json" id="data">{data}</script>
<script type="module">{script}</script>
</body>
</html>
"""


def offline_page(
    title: str, body: str, data: object, *, style: str, script: str, calls_server: bool = False
) -> str:
    """All but `data` is trusted."""
    policy = (
        f"default-src 'none'; script-src {_digest(script)}; style-src {_digest(style)}; img-src data:; "
        "base-uri 'none'; form-action 'none'" + "; connect-src 'self'" * calls_server
    )
    encoded = json.dumps(data, separators=(",", ":")).replace("<", r"\u003c")
    return _PAGE.format(policy=policy, title=title, style=style, script=script, body=body, data=encoded)


def framed(page: str) -> str:
    """The page in a sandboxed frame, where it can neither restyle nor reach a notebook."""
    return (
        '<iframe title="elgraph" sandbox="allow-scripts allow-popups allow-popups-to-escape-sandbox" '
        'style="width: 100%; height: 640px; border: 1px solid #8884; border-radius: 8px" '
        f'srcdoc="{escape(page)}"></iframe>'
    )


def assets(*names: str) -> str:
    folder = files("elgraph.formats") / "html_assets"
    return "".join((folder / name).read_text(encoding="utf-8") for name in names)


def _digest(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
