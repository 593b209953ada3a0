"""The spans that PI, FEWS CSV and XLE mark, and the files that the benchmarks give them."""

import json

import pytest

from benchmarks.workloads.fews import FORMATS
from forebay.sdk import InputFile, input_file
from forebay.trace import Trace
from forebay_parser.importers import BUILT_IN

TIME = "2024-01-01 00:00:00+00:00"


@pytest.fixture
def spans(tmp_path):
    def spans(name, text, lines=range(1, 100)):
        path = tmp_path / "snapshot"
        path.write_bytes(text.encode())
        file = InputFile(path, "a", {"timezone": "UTC"})
        (importer,) = (each() for each in BUILT_IN if each.name == name)
        trace = file.findings.trace = Trace(lines)
        list(importer.read(file))
        assert file.findings.error_count == 0
        texts = text.splitlines()
        for span in trace.spans:
            assert texts[span.line - 1][span.start : span.end] == span.text
        return [(span.line, span.text, span.field, span.value) for span in sorted(set(trace.spans))]

    return spans


PI_XML = """<TimeSeries><timeZone>1.0</timeZone><series><header><locationId>É</locationId>
<qualifierId>b</qualifierId><qualifierId>a</qualifierId>
<forecastDate date="2024-01-01" time="01:00:00"/></header>
<event date="2024-01-01" time="01:00:00"
  value="2.50" flag="3"/></series></TimeSeries>"""
STAMP = {"date": "2024-01-01", "time": "01:00:00"}
HEADER = {"locationId": "É", "qualifierId": ["b", "a"], "forecastDate": STAMP}
SERIES = {"header": HEADER, "events": [STAMP | {"value": "2.50", "flag": 3}]}
PI_JSON = {"timeZone": 1.0, "timeSeries": [SERIES]}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("PI-XML", PI_XML),
        ("PI-JSON", json.dumps(PI_JSON, ensure_ascii=False)),
        ("PI-JSON", json.dumps(PI_JSON, ensure_ascii=False, indent=2)),
    ],
)
def test_pi_marks_the_zone_the_header_and_the_events(spans, name, text):
    assert [span[1:] for span in spans(name, text)] == [
        ("1.0", "time zone", "+01:00"),
        ("É", "location", "É"),
        ("b", "qualifiers", "a,b"),
        ("a", "qualifiers", "a,b"),
        ("2024-01-01", "forecastDate", TIME),
        ("01:00:00", "forecastDate", TIME),
        ("2024-01-01", "time", TIME),
        ("01:00:00", "time", TIME),
        ("2.50", "value", "2.5"),
        ("3", "quality", "doubtful"),
    ]


def test_xle_marks_its_names_times_and_values(spans):
    text = (
        "<Body_xle><Instrument_info_data_header><Location>W</Location>"
        "</Instrument_info_data_header>\n<Ch1_data_header><Identification>T</Identification>"
        "<Unit>°C</Unit></Ch1_data_header><Data>\n"
        "<Log><Date>2024/01/01</Date><Time>00:00:00</Time><ch1>8,4</ch1></Log></Data></Body_xle>"
    )
    assert spans("XLE", text) == [
        (1, "W", "location", "W"),
        (2, "T", "variable", "T"),
        (2, "°C", "unit", "°C"),
        (3, "2024/01/01", "time", TIME),
        (3, "00:00:00", "time", TIME),
        (3, "8,4", "T", "8.4 °C"),
    ]


@pytest.mark.parametrize(
    ("name", "rows"), [("PI-XML", 1600), ("PI-JSON", 300), ("XLE", 500), ("FEWS-CSV", 14_000)]
)
def test_a_late_page_has_the_spans_that_a_longer_trace_gives(
    spans, tmp_path, monkeypatch, name, rows
):
    monkeypatch.setattr(input_file, "CHUNK_CHARACTERS", 5003)
    FORMATS[name][1](rows, path := tmp_path / "workload", 1)
    page, text = range(1301, 1321), path.read_text()
    whole = [span for span in spans(name, text, range(1, 1400)) if span[0] in page]
    assert whole
    assert spans(name, text, page) == whole


@pytest.mark.parametrize("name", FORMATS)
def test_a_workload_gives_the_rows_that_it_promises(run, tmp_path, name):
    file_name, write = FORMATS[name]
    promised = write(3, tmp_path / "workload", 1)
    result = run((tmp_path / "workload").read_bytes(), file_name, timezone="UTC")
    assert (result.importers, result.errors) == ([name.split()[0]], [])
    assert sum(map(len, result.rows.values())) == promised
