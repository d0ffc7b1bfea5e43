"""Every relative link in the Markdown files leads to a file, and to a heading if it names one."""

import re
from collections import Counter
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[1]
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), *ROOT.glob("examples/*/*.md")])


def parse(page):
    return MarkdownIt().enable("table").parse(page.read_text(encoding="utf-8"))


def anchors(page):
    """The anchors that GitHub gives a page's headings. A repeated heading gets a number."""
    tokens = parse(page)
    titles = [
        tokens[index + 1].children for index, token in enumerate(tokens) if token.type == "heading_open"
    ]
    texts = ["".join(part.content for part in title) for title in titles]
    counts = Counter(re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in texts)
    return {f"{name}-{n}" if n else name for name, count in counts.items() for n in range(count)}


def resolves(link, page):
    url = urlsplit(link)
    if url.scheme:
        return True
    target = page.parent / unquote(url.path) if url.path else page
    if url.fragment and target.suffix == ".md":
        return target.exists() and unquote(url.fragment) in anchors(target)
    return target.exists()


def broken_links(page):
    parts = [part for token in parse(page) for part in token.children or []]
    links = [part.attrGet("href") or part.attrGet("src") for part in parts]
    return [link for link in links if link and not resolves(link, page)]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_relative_links_resolve(page):
    assert broken_links(page) == []


def test_a_missing_file_or_heading_is_noticed(tmp_path):
    (tmp_path / "other.md").write_text("# A run's `folder`\n\n```sh\n# comment\n```\n")
    page = tmp_path / "page.md"
    page.write_text(
        "# Top\n\n[a](#top) [b](other.md#a-runs-folder) [c](https://docs.test/x.md) `[d](code.md)`\n"
        "[e](gone.md) [f](other.md#comment) [g](#bottom) ![h](gone.png)\n"
    )
    assert broken_links(page) == ["gone.md", "other.md#comment", "#bottom", "gone.png"]
