import pytest

HEAD = '<html>\n<head>\n<style type="text/css">\nspan.msgcontent {}\n</style>\n</head>\n<body>\n'


def message(stamp="22092744A", text="Ready", sender="HERN_OP"):
    return (
        f'<div id="7">\n<tt><font>[{stamp}]</font></tt><b><a href=""><font>{sender}</font></a></b>'
        f'<span class="msgcontent"><font><i>{text}</i></font></span>\n</div>\n'
    )


@pytest.fixture
def chat(run):
    def chat(*parts, **settings):
        return run(HEAD + "".join(parts), "room", **{"year": 2021, "month": 12, **settings})

    return chat


def test_a_message_is_a_comment_of_the_senders_quadgraph(chat):
    imported = chat(message())
    assert imported.importers == ["JChat"]
    assert imported.times("comments") == ["2021-12-22 08:27:44"]
    columns = ("line", "platform", "quadgraph", "comment_type", "text")
    (row,) = imported.rows["comments"]
    assert [row[name] for name in columns] == [8, "HERN", "HERN", "JChat", "Ready"]


def test_a_lower_day_moves_on_a_month_before_the_zone_is_applied(chat):
    imported = chat(*map(message, ("31230000Y", "01003000M", "01003000K", "01003000Z")))
    assert imported.times("comments") == [
        "2022-01-01 11:00:00",
        "2021-12-31 12:30:00",
        "2021-12-31 14:30:00",
        "2022-01-01 00:30:00",
    ]


def test_year_and_month_are_asked_and_no_stand_in_makes_an_error(run):
    imported = run(HEAD + "".join(message(f"{day}120000Z") for day in (31, 30, 31, 30, 31)), "room")
    assert (imported.errors, imported.questions) == ([], ["year", "month", "row_order"])


def test_a_year_before_1990_is_refused(chat):
    assert chat(message(), year=21).errors == [(None, "year", "time")]


def test_text_keeps_every_character_and_its_no_break_spaces(chat):
    imported = chat(message(text=" Σ&#61514;&amp;<br>a <br/> b&nbsp; <font>c</font> d\ne<br>"))
    assert imported.column("text", "comments") == ["Σ\uf04a& a b\u00a0 c de"]


def test_misnested_and_unclosed_tags_are_forgiven(chat):
    start = '<div msgid="1"><font><tt>[22092744Z]</tt></font><font><b><a href="">HERN_X</a></font>'
    imported = chat(f"{start}</b><font>One\n", f"{start}</b><font>Two</font></body>")
    assert (imported.errors, imported.column("text", "comments")) == ([], ["One", "Two"])


def test_notices_and_markers_are_counted(chat):
    imported = chat("<div>-- reconnected --<br></div>", message(), '<div id="MARKER"><hr></div>')
    assert (imported.errors, imported.column("text", "comments")) == ([], ["Ready"])
    assert "notice (1), marker (1)" in imported.warnings


def test_each_bad_message_is_reported_with_its_line(chat):
    parts = [message("22092744J"), message(text=" <br>"), message(sender=""), message("31000000Z")]
    assert chat(*parts, '<div id="2"><b><a>HERN</a></b><font>x</font></div>', month=4).errors == [
        (9, "time", "time"),
        (11, "text", "fields"),
        (14, "sender", "fields"),
        (18, "time", "time"),
        (20, "time", "fields"),
    ]


@pytest.mark.parametrize("rest", [message()[:-30], "<!-- \n" + message(), "<![x]>\n" + message()])
def test_html_that_would_hide_or_shorten_a_message_is_an_error(chat, rest):
    assert chat(message(), rest).errors == [(11, None, "html")]


def test_other_html_is_not_claimed(run):
    assert run("<html>\n<head>\n<style>p {}</style>\n<body>Hello", "page.html").importers == []


def test_comments_scripts_and_quoted_brackets_are_no_tags(chat):
    hidden = f"<!-- {message()} --><script>{message()}</script>"
    imported = chat(hidden, message(text='1 < 2<a title="a>b"></a><![if x]>!'))
    assert (imported.errors, imported.column("text", "comments")) == ([], ["1 < 2!"])


def test_a_message_past_the_limit_is_refused(chat, monkeypatch):
    monkeypatch.setattr("forebay.sdk.input_file.CHUNK_CHARACTERS", 100)
    monkeypatch.setattr("forebay_parser.importers.tracks.jchat_html.MAX_LINE_CHARACTERS", 200)
    assert chat(message(text="word\n" * 100)).errors == [(8, None, "limit")]


@pytest.mark.parametrize("late", ["22235958Z", "22190500R"])
def test_a_message_from_the_other_side_of_midnight_starts_no_month(chat, late):
    imported = chat(*map(message, ("23000001Z", late, "23001000Z")))
    assert {time.month for time in imported.column("time", "comments")} == {12}


@pytest.mark.parametrize(
    ("days", "unsorted", "in_order"),
    [
        ((22, 25, 23, 26), [12, 12, 12, 12], [12, 12, 1, 1]),
        ((28, 3, 28, 3), [12, 1, 12, 1], [12, 1, 1, 2]),
    ],
)
def test_logs_that_may_overlap_are_asked_about(chat, days, unsorted, in_order):
    messages = [message(f"{day:02}120000Z") for day in days]
    assert chat(*messages).questions == ["row_order"]
    for answer, months in (("unsorted", unsorted), ("sorted", in_order)):
        times = chat(*messages, row_order=answer).column("time", "comments")
        assert [time.month for time in times] == months
