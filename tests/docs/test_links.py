import re
from itertools import pairwise
from pathlib import Path
from urllib.parse import urlsplit

from markdown_it import MarkdownIt

REPOSITORY = Path(__file__).resolve().parents[2]
PAGES = {*REPOSITORY.glob("*.md"), *REPOSITORY.glob("docs/**/*.md")}


def anchors_and_links(page):
    """A heading's anchor is made as GitHub makes it."""
    anchors, links = {""}, []
    blocks = MarkdownIt("commonmark").enable("table").parse(page.read_text(encoding="utf-8"))
    for before, block in pairwise(blocks):
        if before.type == "heading_open":
            anchors.add(re.sub(r"[^\w -]", "", block.content.lower()).replace(" ", "-"))
        for part in block.children or []:
            address = urlsplit(part.attrGet("href") or part.attrGet("src") or "")
            if not address.scheme and (address.path or address.fragment):
                target = (page.parent / address.path).resolve() if address.path else page
                links.append((target, address.fragment))
    return anchors, links


def test_every_link_resolves_and_every_page_is_reached_from_the_readme():
    anchors, links = {}, {}
    for page in PAGES:
        anchors[page], links[page] = anchors_and_links(page)
    broken = [
        f"{page.name}: {target.name}#{anchor}"
        for page in sorted(PAGES)
        for target, anchor in links[page]
        if not target.exists() or anchor not in anchors.get(target, {""})
    ]
    assert broken == []

    reached = [REPOSITORY / "README.md"]
    for page in reached:
        reached += ({target for target, _ in links[page]} & PAGES).difference(reached)
    assert PAGES.difference(reached) == set()
