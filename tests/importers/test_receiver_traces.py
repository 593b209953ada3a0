"""The spans that GPX, NMEA, POSL and WECDIS mark, and the files that the benchmarks give them."""

import pytest

from benchmarks.workloads.receivers import FORMATS
from forebay.sdk import InputFile, input_file
from forebay.trace import Trace
from forebay_parser.importers import BUILT_IN


@pytest.fixture
def spans(tmp_path):
    def spans(name, text, lines=range(1, 100)):
        path = tmp_path / "snapshot"
        path.write_bytes(text.encode())
        file = InputFile(path, "a", {})
        (importer,) = (each() for each in BUILT_IN if each.name == name)
        trace = file.findings.trace = Trace(lines)
        trace.may_skip = importer.independent_lines
        list(importer.read(file))
        assert file.findings.error_count == 0
        texts = text.removeprefix("\ufeff").splitlines()
        for span in trace.spans:
            assert texts[span.line - 1][span.start : span.end] == span.text
        return [(span.line, span.text, span.field, span.value) for span in sorted(trace.spans)]

    return spans


def test_gpx_marks_attributes_and_texts_however_they_are_laid_out(spans):
    text = (
        "\ufeff<gpx><trk><name><![CDATA[HÉRON]]></name><trkseg><trkpt xlat='9>' lon='2.0'\r\n"
        ' lat = "2.0"><ele>\r\n  7 </ele><time>2024-05-01T13:00:00+01:00</time></trkpt>'
        "</trkseg></trk></gpx>"
    )
    assert spans("GPX", text) == [
        (1, "HÉRON", "platform", "HÉRON"),
        (1, "2.0", "longitude", "2°"),
        (2, "2.0", "latitude", "2°"),
        (3, "7", "elevation", "7 m"),
        (3, "2024-05-01T13:00:00+01:00", "time", "2024-05-01 12:00:00+00:00"),
    ]


def test_nmea_marks_what_a_sentence_gives(spans):
    marked = spans("NMEA", "12 $GPRMC,120000,A,5030.0,N,00415.0,W,0,90,010524,,")
    assert [span[1:] for span in marked] == [
        ("120000", "time", "12:00:00"),
        ("A", "status", "A"),
        ("5030.0", "latitude", "50.5°"),
        ("N", "latitude", "50.5°"),
        ("00415.0", "longitude", "-4.25°"),
        ("W", "longitude", "-4.25°"),
        ("0", "speed", "0 m/s"),
        ("90", "course", "90°"),
        ("010524", "date", "2024-05-01"),
    ]


def test_lines_that_only_set_a_value_are_marked(spans):
    assert spans("WECDIS", "$POSL,VNM,HERON*5C\n$POSL,HDG2,200*00\n$POSL,PDS,10,FT*00") == [
        (1, "HERON", "platform", "HERON"),
        (2, "200", "heading", "200°"),
        (3, "10", "depth", "-3.048 m"),
        (3, "FT", "depth", "-3.048 m"),
    ]


@pytest.mark.parametrize("name", FORMATS)
def test_a_late_page_has_the_spans_that_a_trace_of_all_gives(spans, tmp_path, monkeypatch, name):
    monkeypatch.setattr(input_file, "CHUNK_CHARACTERS", 20_011)
    path = tmp_path / "workload"
    FORMATS[name][1](700, path, 1)
    page = range(1301, 1321)
    whole = [span for span in spans(name, path.read_text(), range(1, 1400)) if span[0] in page]
    assert whole
    assert spans(name, path.read_text(), page) == whole


@pytest.mark.parametrize("name", FORMATS)
def test_a_workload_gives_the_rows_that_it_promises(run, tmp_path, name):
    file_name, write = FORMATS[name]
    promised = write(3, tmp_path / "workload", 1)
    result = run((tmp_path / "workload").read_bytes(), file_name)
    assert (result.importers, result.errors) == ([name], [])
    assert sum(map(len, result.rows.values())) == promised
