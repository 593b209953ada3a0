"""However a file of series is damaged, it ends in rows or in a report."""

from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal

import netCDF4
import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from forebay.sdk import GridGeometry, Header, InputFile
from tests.handler.test_content_handler import imported, parser_of
from tests.importers import test_hobo, test_toa5
from tests.importers.test_pi import HOURLY, as_json, as_xml, event, series
from tests.properties.mutation import mutants
from tests.properties.parsing import parsed

PI = series(
    event(1, "2.5", flag="3", comment="ice", minValue="2"),
    event(2, "-999"),
    **HOURLY,
    type="accumulative",
    missVal="-999",
    qualifierId=["raw"],
    forecastDate=HOURLY["startDate"],
)
FILES = {
    "TOA5": test_toa5.HEADER + test_toa5.ROW + '"2024-10-27 01:30:00",8,"NAN",7999\r\n',
    "HOBO": (test_hobo.HEADER + test_hobo.ROW).replace("-05", "-04")
    + test_hobo.HEADER
    + test_hobo.ROW,
    "FEWS-CSV": "Location Names;a;b\nLocation Ids;A;B\nTime;H [m];Q\n2024-03-01 01:00:00;1,5;2\n",
    "XLE": "<Body_xle>\n<Instrument_info_data_header><Location>Well</Location>\n"
    "</Instrument_info_data_header>\n<Ch1_data_header><Identification>LEVEL</Identification>\n"
    "<Unit>m</Unit></Ch1_data_header>\n<Data>\n<Log id='1'>\n<Date>2024/05/01</Date>\n"
    "<Time>10:00:00</Time>\n<ms>125</ms>\n<ch1>1.5</ch1>\n</Log>\n</Data></Body_xle>\n",
    "USGS-RDB": "#    501       00060     Discharge, cubic feet per second\n"
    "agency_cd\tsite_no\tdatetime\ttz_cd\t501_00060\t501_00060_cd\n5s\t15s\t20d\t6s\t14n\t10s\n"
    "USGS\t01000100\t2024-11-03 01:30\tEDT\t310\tA:e\n"
    "USGS\t01000100\t2024-11-03 01:30\tEST\tIce\tP\n"
    "agency_cd\tsite_no\tpeak_dt\tpeak_tm\tpeak_va\tpeak_cd\tag_dt\tag_tm\tag_gage_ht\n"
    "5s\t15s\t10d\t6s\t8s\t33s\t10d\t6s\t8s\nUSGS\t01000200\t1936-03-00\t\t900\t2\t1936-04-01\t\t7\n",
    "ZRXP": "#SANR0412|*|CNAMEW|*|CUNITcm|*|TZUTC+1|*|RINVAL-777|*|\n"
    '#LAYOUT(timestamp,value,status,remark)|*|\n20240501100000 41.5 200 "weed cut"\n'
    "#TSPATH/a/b/Q/d|*|LAYOUT(timestamp,forecast,member,value)|*|\n202405011000 202405021000 1 2\n",
    "PI-XML": as_xml(PI, timeZone="1.0"),
    "PI-JSON": as_json(PI, timeZone="1.0"),
    "DWD": "STATIONS_ID;MESS_DATUM;QN_9;TT_TU;RF_TU;eor\n44;2024010100;3;2.1;-999;eor\n",
    "KNMI": "Legend\n# STN,YYYYMMDD,HH,DD,RH\n260,20240101,24,990,-1\n260,20240102,1,20,\n",
    "NDBC": "#YY MM DD hh mm WSPD ATMP\n#yr mo dy hr mn m/s degC\n2022 01 01 00 00 5.0 MM\n",
}


def ends_in_rows_or_a_report(content, name="41002.txt", companions=None):
    outcome = parsed(content, name, companions, timezone="Europe/London")
    remarks = outcome.remarks
    assert outcome.rows or remarks.errors or remarks.questions or remarks.warnings, content


@pytest.mark.parametrize("importer", FILES)
def test_damaged_text(importer):
    sound = parsed(FILES[importer], "41002.txt", timezone="UTC")
    assert (sound.importers, bool(sound.columns("readings", "value"))) == ([importer], True)
    for mutant in mutants(FILES[importer].encode(), 8):
        ends_in_rows_or_a_report(mutant)


def test_damaged_headers_and_values_of_a_bin():
    headers, values = as_xml(series(**HOURLY, missVal="-999")), np.float32([1, -999, 3]).tobytes()
    for mutant in mutants(headers.encode(), 5):
        ends_in_rows_or_a_report(mutant, "a.xml", {"a.bin": values})
    for mutant in mutants(values, 3):
        ends_in_rows_or_a_report(headers, "a.xml", {"a.bin": mutant})


ATTRIBUTES = {
    "time": {"units": "hours since 2024-01-01", "calendar": "standard", "bounds": "edges"},
    "H": {
        **{"units": "m", "scale_factor": 0.1, "add_offset": 1.0, "valid_range": [0, 99]},
        **{"cell_methods": "time: sum", "ancillary_variables": "flag", "missing_value": 9},
    },
    "flag": {"flag_values": [0, 1], "flag_masks": [1, 1], "flag_meanings": "good bad"},
    "station": {"cf_role": "timeseries_id"},
    "rain": {"grid_mapping": "crs"},
    "lat": {"units": "degrees_north"},
    "crs": {"grid_mapping_name": "mercator"},
}
SHAPES = {
    **{"time": ("time",), "edges": ("time", "two"), "station": ("station",)},
    **{"H": ("time", "station"), "flag": ("time", "station"), "lat": ("lat",), "lon": ("lon",)},
    **{"rain": ("time", "lat", "lon"), "crs": ()},
}
KEYS = sorted({key for some in ATTRIBUTES.values() for key in some})
KEYS += ["valid_min", "_Unsigned", "_Encoding", "sample_dimension", "instance_dimension", "axis"]
KEYS += ["coordinates", "standard_name", "epsg"]
WORDS = [*SHAPES, "", "true", "X", "Y", "days since 1-1-1", "s since 9999-12-31 23:59:99 +14:00"]
WORDS += ["forecast_period", "forecast_reference_time", "realization", "julian", "time: mean"]
NUMBERS = st.one_of(st.floats(), st.integers(-3, 3), st.sampled_from([1e300, 2.0**63, 1e-300]))
CHANGES = st.tuples(
    st.sampled_from(list(SHAPES)),
    st.sampled_from(KEYS),
    st.one_of(st.sampled_from(WORDS), NUMBERS, st.lists(NUMBERS, max_size=3)),
)


def netcdf(path, changes=(), contents=None):
    with netCDF4.Dataset(path, "w", format="NETCDF3_CLASSIC") as root:
        for name in ("time", "two", "station", "lat", "lon"):
            root.createDimension(name, 2)
        for name, dimensions in SHAPES.items():
            variable = root.createVariable(name, "i2" if name == "flag" else "f8", dimensions)
            numbers = (contents or {}).get(name, range(8))
            with np.errstate(invalid="ignore"):
                variable[...] = np.resize(numbers, variable.shape).astype(variable.dtype)
            variable.setncatts(ATTRIBUTES.get(name, {}))
        for name, key, value in changes:
            root[name].setncattr(key, value if isinstance(value, str) else np.float64(value))
    return path.read_bytes()


@given(
    st.lists(CHANGES, max_size=3),
    st.dictionaries(st.sampled_from(list(SHAPES)), st.lists(NUMBERS, min_size=1), max_size=1),
)
def test_netcdf_with_odd_attributes_and_numbers(tmp_path, changes, contents):
    ends_in_rows_or_a_report(netcdf(tmp_path / "a.nc", changes, contents), "a.nc")


def test_damaged_netcdf(tmp_path):
    content = netcdf(tmp_path / "a.nc")
    assert set(parsed(content, "a.nc").rows) == {"readings", "grids"}
    # The library would set aside 2 GB for this attribute.
    huge = content.replace(b"\0\0\0\x16hours", b"\x7f\0\0\x16hours")
    assert "header is damaged" in parsed(huge, "a.nc").remarks.errors[0].message
    for mutant in mutants(content, 8):
        ends_in_rows_or_a_report(mutant, "a.nc")


TEXTS = st.one_of(
    st.none(),
    st.text(max_size=5),
    st.sampled_from(["2024-05-01 12:00", "01/02/24", "1,5", "1e999", "9" * 40, "\ud800", "=", ","]),
)
ZONES = st.sampled_from([None, UTC, timezone(timedelta(hours=14))])
TIMES = st.one_of(
    TEXTS,
    st.floats(),
    st.dates(),
    st.datetimes(timezones=ZONES),
    st.sampled_from([np.datetime64("NaT"), date(2024, 5, 1)]),
)
VALUES = st.one_of(TEXTS, st.floats(), st.decimals(), st.integers(), st.just(10**400))
PATTERNS = st.one_of(TEXTS, st.sampled_from(["epoch", "serial", "%d/%m/%y", "%Y%j", "%H", "%Y%Y"]))
CALLS = {
    "set_time_pattern": [PATTERNS],
    "set_time_zone": [st.one_of(TEXTS, st.sampled_from(["Europe/London", "+25", "../x"]))],
    "set_decimal_mark": [TEXTS],
    "add_missing_value": [VALUES],
    "add_trace_value": [VALUES],
    "add_missing_value_range": [VALUES, VALUES],
    "set_value_resolution": [VALUES],
    "set_time_series_header": [st.one_of(TEXTS, st.builds(Header, *[TEXTS] * 5, TIMES))],
    "set_time": [TIMES, st.one_of(st.none(), PATTERNS)],
    "set_value": [VALUES],
    "set_flag": [VALUES],
    "set_comment": [TEXTS],
    "set_out_of_detection_range_flag": [TEXTS],
    "set_sample_id": [TEXTS],
    "set_coverage_values": [st.lists(VALUES, min_size=2, max_size=2)],
}
CALL = st.one_of(st.tuples(st.just(name), *arguments) for name, arguments in CALLS.items())


@given(st.lists(st.lists(CALL, max_size=3), min_size=1, max_size=3))
@example([[("set_value", 10**400)]])
@example([[("set_time", "12", "%Y%Y")]])
@example([[("set_time", "12", "%Y%m%d %I")]])
@example([[("set_value", Decimal("sNaN"))]])
@example([[("set_time", datetime(1, 1, 1, tzinfo=timezone(timedelta(hours=14))))]])
def test_whatever_a_parser_passes_on_from_its_file(tmp_path, reports):
    def parse(lines, handler):
        handler.set_geometry(GridGeometry(1, 2, 0, 1, 1, 1))
        handler.set_time_series_header(Header("A", "H"))
        for calls in reports:
            handler.set_time(datetime(2024, 5, 1, tzinfo=UTC))
            handler.set_value(1.5)
            for name, *arguments in calls:
                getattr(handler, name)(*arguments)
            handler.apply_current_fields()

    (tmp_path / "file").write_text("text\n")
    result = imported(parser_of(parse), InputFile(tmp_path / "file", "file", {"timezone": "UTC"}))
    assert result.errors or sum(map(len, result.rows.values())) == len(reports)
