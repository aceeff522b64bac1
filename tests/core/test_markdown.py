from django.template import Context, Template
from lxml import html

from core.markdown import as_plain_text


def test_headings_get_anchors_that_no_other_text_or_part_of_the_page_has():
    texts = {"a": '# Key *dates*\n## Año "1"\n## Data\n## ?', "b": "# Key dates\n<h2 id='x'>"}
    page = html.fromstring(Template("<div>{% written a %}{% written b %}</div>").render(Context(texts)))
    ids = ["key-dates", "año-1", "data-1", "section", "key-dates-1"]
    assert page.xpath("//@id") == ids and page.xpath("//a/@href") == [f"#{name}" for name in ids]


def test_mail_has_no_marks_and_whole_addresses():
    text = """\
## New **data**

See [the rules](pages/rules/#dates), [all](/), <https://example.org> and <a@example.org>: a\\_b &amp; `c`.

2. ![A plot](plot.png)
   - inner

| Run | F1 |
|---|--:|
| hybrid | 0.96 |
"""
    assert as_plain_text(text, "https://host.example/tasks/t/", "/tasks/t/images/").split("\n") == [
        "New data",
        "",
        "See the rules <https://host.example/tasks/t/pages/rules/#dates>, all <https://host.example/>, "
        "https://example.org and a@example.org: a_b & c.",
        "",
        "2. A plot <https://host.example/tasks/t/images/plot.png>",
        "   • inner",
        "",
        "Run      F1",
        "hybrid   0.96",
    ]
