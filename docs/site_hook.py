"""A MkDocs hook that adds the README, the changelog and the examples to the site, with working links."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files

ROOT = Path(__file__).parents[1]
LANGUAGES = {".py": "python", ".yaml": "yaml", ".json": "json"}


def on_files(files: Files, config: MkDocsConfig) -> Files:
    for source, name in {"README.md": "index.md", "CHANGELOG.md": "changelog.md"}.items():
        text = (
            (ROOT / source).read_text("utf-8").replace("](docs/", "](").replace("](CHANGELOG", "](changelog")
        )
        files.append(File.generated(config, name, content=text))
    for example in (ROOT / "examples").iterdir():
        if language := LANGUAGES.get(example.suffix):
            page = f"# {example.name}\n\n````{language}\n{example.read_text('utf-8')}````\n"
            files.append(File.generated(config, f"examples/{example.name}.md", content=page))
    return files


def on_page_markdown(markdown: str, **_: Any) -> str:
    markdown = re.sub(r"\]\((?:\.\./)?(examples/[\w.]+)\)", r"](\1.md)", markdown)
    markdown = markdown.replace("](../README.md", "](index.md").replace("](../CHANGELOG", "](changelog")
    markdown = markdown.replace("```python\n>>>", "```pycon\n>>>")
    # GitHub needs a bar escaped in a table even inside code, where MkDocs would show the backslash.
    return re.sub(r"`[^`\n]*`", lambda code: code[0].replace("\\|", "|"), markdown)
