"""What organizers write in Markdown, as safe HTML for a page and as plain text for mail."""

from functools import cache
from itertools import count, pairwise
from urllib.parse import urljoin

import nh3
from django.utils.safestring import SafeString, mark_safe
from django.utils.text import slugify
from markdown_it import MarkdownIt
from markdown_it.token import Token
from markdown_it.tree import SyntaxTreeNode

HEADINGS = [f"h{level}" for level in range(1, 7)]
# Users' HTML is escaped, so only the parser and this module write attributes.
ATTRIBUTES = (
    nh3.ALLOWED_ATTRIBUTES
    | {heading: {"id"} for heading in HEADINGS}
    | {"a": {"href", "class", "aria-hidden", "tabindex"}, "div": {"class", "tabindex"}}
)


@cache
def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"html": False}).enable("table")
    parser.add_render_rule("table_open", lambda *_: '<div class="scroll written-table" tabindex="0"><table>')
    parser.add_render_rule("table_close", lambda *_: "</table></div>")
    return parser


def _image_address(source: str, images_url: str) -> str:
    return source if "/" in source else images_url + source


def _add_anchors(tokens: list[Token], taken: set[str]) -> None:
    for opening, inline in pairwise(tokens):
        if opening.type == "heading_open" and inline.children:
            words = "".join(child.content for child in inline.children)
            slug = slugify(words, allow_unicode=True) or "section"
            numbered = (f"{slug}-{number}" if number else slug for number in count())
            taken.add(name := next(it for it in numbered if it not in taken))
            opening.attrSet("id", name)
            link = f'<a class="anchor" href="#{name}" aria-hidden="true" tabindex="-1"></a>'
            inline.children.append(Token("html_inline", "", 0, content=link))


def as_html(text: str, images_url: str = "", taken_ids: set[str] | None = None) -> SafeString:
    """Markdown as safe HTML. An image with a bare file name is looked for under `images_url`.

    Given the ids that the page has taken, each heading gets a new one from its words, and adds it to them.
    """

    def placed(tag: str, attribute: str, value: str) -> str:
        return _image_address(value, images_url) if (tag, attribute) == ("img", "src") else value

    parser = _parser()
    tokens = parser.parse(text)
    if taken_ids is not None:
        _add_anchors(tokens, taken_ids)
    written = parser.renderer.render(tokens, parser.options, {})
    return mark_safe(nh3.clean(written, attributes=ATTRIBUTES, attribute_filter=placed))


def as_plain_text(text: str, page_url: str, images_url: str) -> str:
    """Markdown without its marks, and with each link's whole address, as it leads from `page_url`."""

    def with_address(words: str, target: object) -> str:
        try:
            address = urljoin(page_url, str(target))
        except ValueError:
            address = str(target)
        return (
            f"{words} <{address}>"
            if words not in ("", target, address.removeprefix("mailto:"))
            else words or address
        )

    def plain(node: SyntaxTreeNode) -> str:
        if node.type == "table":
            return _columns(
                [list(map(plain, row.children)) for part in node.children for row in part.children]
            )
        parts = list(map(plain, node.children))
        match node.type:
            case "root":
                return "\n\n".join(filter(None, parts))
            case "blockquote":
                return _hanging("> ", "\n\n".join(parts), "> ")
            case "bullet_list":
                return "\n".join(_hanging("• ", part, "  ") for part in parts)
            case "ordered_list":
                numbered = enumerate(parts, int(node.attrs.get("start", 1)))
                return "\n".join(_hanging(f"{number}. ", part, "   ") for number, part in numbered)
            case "list_item":
                return "\n".join(parts)
            case "fence" | "code_block":
                return _hanging("    ", node.content.rstrip("\n"), "    ")
            case "softbreak" | "hardbreak":
                return "\n"
            case "link":
                return with_address("".join(parts), node.attrs["href"])
            case "image":
                return with_address("".join(parts), _image_address(str(node.attrs["src"]), images_url))
        return "".join(parts) if parts else node.content

    return plain(SyntaxTreeNode(_parser().parse(text)))


def _hanging(first: str, text: str, others: str) -> str:
    return first + text.replace("\n", "\n" + others)


def _columns(rows: list[list[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join("   ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
