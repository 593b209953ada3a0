import json

import pytest


def test_ndbc_has_a_missing_code_for_each_column(read):
    text = (
        "#YY  MM DD hh mm WDIR WSPD   PRES  ATMP\n#yr  mo dy hr mn degT  m/s    hPa  degC\n"
        "2022 01 01 00 00   99  5.0  999.0  12.0\n2022 01 01 01 00  999 99.0 9999.0 999.0\n"
    )
    result = read(text, name="abcd1h2022.txt")
    assert result.readings == [
        ("WDIR", 99, "degT"),
        ("WSPD", 5, "m/s"),
        ("PRES", 999, "hPa"),
        ("ATMP", 12, "degC"),
    ]
    assert (result.importers, result.missing, result.warnings) == (["NDBC"], 4, "")


@pytest.mark.parametrize(
    ("text", "time"),
    [
        ("YY MM DD hh WD WSPD BAR ATMP\n98 02 03 04 10 5 1000 999", "1998-02-03 04:00"),
        ("YYYY MM DD hh WD WSPD BAR ATMP TIDE\n2000 02 03 04 10 5 1000 999", "2000-02-03 04:00"),
        ("YYYY MM DD hh mm WD WSPD BAR ATMP\n2005 02 03 04 50 10 5 1000 999", "2005-02-03 04:50"),
        ("#YY MM DD hh mm WDIR WSPD PRES ATMP\n2024 02 03 04 50 10 5 1000 MM", "2024-02-03 04:50"),
    ],
)
def test_ndbc_layouts_of_all_years_give_the_same_series(read, text, time):
    result = read(text, name="ABCD1.txt")
    assert result.readings == [("WDIR", 10, "degT"), ("WSPD", 5, "m/s"), ("PRES", 1000, "hPa")]
    assert (result.times()[0][:16], result.column("location")[0]) == (time, "abcd1")
    assert read(text, name="download.txt").column("location")[0] is None


def test_knmi_rain_is_stamped_at_the_end_of_its_day(read):
    result = read(
        "STN,YYYYMMDD,   RD,   SX,\n999,20240302,  250,  998,\n999,20240303,    4,     ,\n"
    )
    assert result.readings == [("RD", 25, "mm"), ("SX", 998, "cm"), ("RD", 0.4, "mm")]
    assert (result.times()[0], result.column("quality")[1]) == ("2024-03-02 08:00:00", "bad")
    assert json.loads(result.column("meaning")[0]) == {
        "nature": "total",
        "stamp": "end",
        "interval_seconds": 86_400,
    }


@pytest.mark.parametrize("hour", ["HH", "H"])
def test_knmi_hours_end_at_24_and_minus_one_is_a_trace_only_of_rain(read, hour):
    text = (
        f"# STN  LON  NAME\n# T : in 0.1\n# STN,YYYYMMDD,{hour},DD,T,RH\n\n 1,20001231,24,990,-1,-1"
    )
    result = read(text)
    assert result.readings == [("DD", 990, "degrees"), ("T", -0.1, "degC"), ("RH", 0, "mm")]
    assert result.column("quality") == ["bad", None, None] and result.column("reason")[2] == "trace"
    assert set(result.times()) == {"2001-01-01 00:00:00"}


def test_knmi_days_start_at_their_date_and_unknown_columns_are_named(read):
    result = read("# STN,YYYYMMDD,   TG,   RH,  NEW\n  260,20000101,   57,   11,    1\n")
    assert result.readings == [("TG", 5.7, "degC"), ("RH", 1.1, "mm")]
    assert json.loads(result.column("meaning")[1])["stamp"] == "start" and "NEW" in result.warnings


def test_dwd_changes_its_zone_in_2000(read):
    result = read(
        "STATIONS_ID;MESS_DATUM;QN;TT_10;eor\n"
        "9999;199912312350;1;2.1;eor\n9999;200001010000;1;1.9;eor\n"
    )
    assert result.times() == ["1999-12-31 22:50:00", "2000-01-01 00:00:00"]
    assert (result.importers, result.column("location")) == (["DWD"], ["9999", "9999"])


@pytest.mark.parametrize(
    ("stamp", "time"), [("1990010203", "03:00"), ("1990010203:59", "03:59"), ("19900102", "00:00")]
)
def test_dwd_values_take_the_quality_level_before_them(read, stamp, time):
    titles = "STATIONS_ID;MESS_DATUM;QN_3;  FX;  FM;QN_4; RSK;V_N_I;eor\n"
    result = read(f"{titles}  44;{stamp};10;7.5;-999;3;0.4;-999;eor\n  45;{stamp};1;;;1;;P;eor\n")
    units = ("m/s", "mm") if time == "00:00" else (None, None)
    assert result.readings == [("FX", 7.5, units[0]), ("RSK", 0.4, units[1])]
    assert (result.column("source_flag"), result.times()[0][11:16]) == (["10", "3"], time)


def test_dwd_titles_give_units_and_meanings(read):
    result = read("STATIONS_ID;MESS_DATUM;QN;R1;V_TE005;NEW;eor\n44;2024010100;3;0.4;2;7;eor\n")
    assert result.readings == [("R1", 0.4, "mm"), ("V_TE005", 2, "degC"), ("NEW", 7, None)]
    assert json.loads(result.column("meaning")[0])["nature"] == "total"


def test_ndbc_takes_no_mere_word_for_a_station(read):
    text = "#YY MM DD hh mm WSPD ATMP\n2022 01 01 00 00 5 9\n"
    assert read(text, name="buoys.txt").column("location") == [None, None]


def test_toa5_processing_says_what_a_value_means(read):
    text = "TOA5,Hill\nTIMESTAMP,a,b,c\nTS,mm,C,V\n,Tot,Avg,Smp\n2024-01-01 00:10:00,1,2,3\n"
    assert [text and json.loads(text) for text in read(text).column("meaning")] == [
        {"nature": "total", "stamp": "end"},
        {"nature": "mean", "stamp": "end"},
        None,
    ]


def test_ndbc_visibility_is_in_nautical_miles_whatever_its_label(read):
    text = "#YY MM DD hh mm WSPD ATMP VIS\n#yr mo dy hr mn m/s degC mi\n2022 01 01 00 00 5 9 1.6\n"
    assert read(text, name="abcd1h2022.txt").readings[-1] == ("VIS", 1.6, "nmi")


def test_dwd_asks_until_when_old_hourly_stamps_are_in_mez(read):
    titles = "STATIONS_ID;MESS_DATUM;QN;TT_TU;eor\n"
    assert read(f"{titles}44;2003010100;1;2;eor\n").questions == []
    text = f"{titles}44;1996093023;1;2;eor\n44;1996100100;1;2;eor\n"
    assert read(text).questions == ["zone_until"]
    assert read(text, zone_until="none").times()[0] == "1996-09-30 23:00:00"
    times = read(text, zone_until="1996-10-01").times()
    assert times == ["1996-09-30 22:00:00", "1996-10-01 00:00:00"]
