"""Writes the site's pages to target/pages: the manual, the README, the changelog and the examples."""

from __future__ import annotations

import re
import shutil
from pathlib import Path

ROOT = Path(__file__).parents[1]
PAGES = ROOT / "target" / "pages"
LANGUAGES = {".py": "python", ".yaml": "yaml", ".json": "json"}


def for_site(markdown: str) -> str:
    markdown = re.sub(r"\]\((?:\.\./)?(examples/[\w.]+)\)", r"](\1.md)", markdown)
    markdown = re.sub(r"\]\((?:\.\./)?CHANGELOG", "](changelog", markdown).replace("](docs/", "](")
    markdown = markdown.replace("```python\n>>>", "```pycon\n>>>")
    # GitHub needs a bar escaped in a table even inside code, where the site would show the backslash.
    return re.sub(r"`[^`\n]*`", lambda code: code[0].replace("\\|", "|"), markdown)


def with_signatures(reference: str) -> str:
    """After each table, has mkdocstrings describe the names in its first column."""
    module, parts = "", []
    for part in reference.rstrip().split("\n\n"):
        module = part.removeprefix("## ") if part.startswith("## ") else module
        names = re.findall(r"`(\w+)[^`]*`", " ".join(re.findall(r"^\| (`.*?) \|", part, re.M)))
        parts += [part, *(f"::: {module}.{name}" for name in names)]
    return "\n\n".join(parts)


def main() -> None:
    shutil.rmtree(PAGES, ignore_errors=True)
    (PAGES / "examples").mkdir(parents=True)
    shutil.copy(ROOT / "docs" / "speed.svg", PAGES)
    sources = {page.name: page for page in (ROOT / "docs").glob("*.md")}
    sources |= {"index.md": ROOT / "README.md", "changelog.md": ROOT / "CHANGELOG.md"}
    pages = {name: for_site(source.read_text("utf-8")) for name, source in sources.items()}
    pages["api.md"] = with_signatures(pages["api.md"])
    for example in (ROOT / "examples").iterdir():
        if language := LANGUAGES.get(example.suffix):
            code = f"````{language}\n{example.read_text('utf-8')}````"
            pages[f"examples/{example.name}.md"] = f"# {example.name}\n\n{code}\n"
    for name, text in pages.items():
        (PAGES / name).write_text(text, "utf-8")


if __name__ == "__main__":
    main()
