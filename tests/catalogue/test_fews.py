import pytest

from forebay.catalogue.fews.imports import FORMATS
from forebay.catalogue.id_map import SeriesName
from forebay.errors import UsageError
from forebay_parser.matching import check_format


def xml(root, body):
    namespaces = 'xmlns="http://www.wldelft.nl/fews" xmlns:xsi="http://example.org/xsi"'
    return f'<{root} {namespaces} xsi:schemaLocation="x" version="1.1">\n{body}\n</{root}>'


def series_set(parameter="H", where="<locationSetId>Gauges</locationSetId>", step="nonequidistant"):
    return (
        "<timeSeriesSet><moduleInstanceId>Import</moduleInstanceId><valueType>scalar</valueType>"
        f'<parameterId>{parameter}</parameterId>{where}<timeStep unit="{step}"/>'
        "<readWriteMode>add originals</readWriteMode></timeSeriesSet>"
    )


def import_run(general="", rest="", kind="PI", folder="<folder>$IN$/agency</folder>"):
    general = f"<general><importType>{kind}</importType>{folder}{general}</general>"
    return xml("timeSeriesImportRun", f"<import>{general}{rest}</import>")


REGION = {
    "sa_global.properties": "# Where files arrive\nIN = %REGION_HOME%/in\n",
    "Config/Locations.xml": xml(
        "locations",
        '<geoDatum>WGS 1984</geoDatum><location id="weir" name="Weir"><x>1</x><y>2</y><z>10</z>'
        '<attribute id="CODE"><text>001</text></attribute></location>',
    ),
    "Config/Maps/gauges.csv": "ID;Zero;Code;Top\nH_mill;20.5;002;3\nH_ford;;;\n",
    "Config/LocationSets.xml": xml(
        "locationSets",
        '<locationSet id="Gauges"><locationId>weir</locationId>'
        "<locationSetId>Listed</locationSetId></locationSet>\n"
        '<locationSet id="Listed"><csvFile><file>Gauges</file><id>%ID%</id><z>%ZERO%</z>'
        '<attribute id="CODE"><text>%Code%</text></attribute>'
        '<attribute id="TOP"><number>%Top%</number></attribute></csvFile></locationSet>\n'
        '<locationSet id="Coded"><locationSetId>Gauges</locationSetId><constraints>'
        '<attributeExists id="CODE"/><not><idStartsWith prefix="w"/></not>'
        "</constraints></locationSet>",
    ),
    "Config/Parameters.xml": xml(
        "parameters",
        '<parameterGroups><parameterGroup id="Level"><parameterType>instantaneous</parameterType>'
        '<unit>m</unit><usesDatum>true</usesDatum><parameter id="H"><shortName>H</shortName>'
        '<attribute id="THEIRS"><text>stage</text></attribute></parameter>'
        "</parameterGroup></parameterGroups>",
    ),
}


@pytest.fixture
def fews(home):
    def configure(files, toml="", region=REGION):
        for name, text in (
            region | {f"Config/{name}": each for name, each in files.items()}
        ).items():
            (path := home.path / "region" / name).parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
        return home.declare(f'fews = "region/Config"\n{toml}').catalogue

    return configure


def test_an_import_is_a_folder_whose_files_are_mapped_converted_and_snapped(home, fews):
    general = (
        "<failedFolder>$IN$/failed</failedFolder><backupFolder>done</backupFolder>"
        "<fileNamePatternFilter>*.txt</fileNamePatternFilter><table>"
        '<locationColumn name="site"/><dateTimeColumn name="at" pattern="dd.MM.yyyy\'T\'HHmm"/>'
        '<flagColumn name="q"/><valueColumn name="Höhe" unit="cmNN" parameterId="stage"/></table>'
        "<idMapId>Ids</idMapId><unitConversionsId>Units</unitConversionsId>"
        "<flagConversionsId>Flags</flagConversionsId><missingValue>-77</missingValue>"
        "<importTimeZone><timeZoneOffset>+01:00</timeZoneOffset></importTimeZone>"
        "<dataFeedId>Agency</dataFeedId>"
    )
    rest = (
        '<tolerance locationId="weir" parameterId="H" timeUnit="minute" unitCount="2"/>'
        '<properties><string key="sheet" value="a b"/></properties>' + series_set(step="hour")
    )
    catalogue = fews(
        {
            "Import/Agency.xml": import_run(general, rest, "generalCSV"),
            "Ids 1.01 default.xml": xml(
                "idMap",
                '<parameter internal="H" external="stage"/><locationIdFunction'
                ' internalLocationSet="Gauges" externalLocationFunction="G@CODE@"/>',
            ),
            "Units.xml": xml(
                "unitConversions",
                "<unitConversion><inputUnitType>cmNN</inputUnitType><outputUnitType>m"
                "</outputUnitType><multiplier>0.01</multiplier><incrementer>0</incrementer>"
                "<convertDatum>true</convertDatum></unitConversion>",
            ),
            "Flags.xml": xml(
                "flagConversions",
                "<flagConversion><inputFlag><value>ok</value></inputFlag><outputFlag><name>x</name>"
                "<value>0</value></outputFlag></flagConversion><defaultOuputFlag><value>3</value>"
                "</defaultOuputFlag><missingValueFlag><value>9</value></missingValueFlag>",
            ),
        }
    )
    assert catalogue.notices == []
    folder, region = home.settings.folder("Agency"), home.path / "region"
    assert (folder.path, folder.include) == (region / "in/agency", ["*.txt"])
    assert (folder.backup, folder.failed) == (region / "done", region / "in/failed")
    assert (folder.settings["feed"], folder.settings["property.sheet"]) == ("Agency", "a b")
    assert catalogue.wanted_series(folder.settings) == [
        SeriesName("G001", "stage"),
        SeriesName("G002", "stage"),
    ]

    text = (
        "site,at,Höhe,q\nG001,01.05.2024T1259,1120,ok\nG002,01.05.2024T1259,2150,ice\n"
        "G001,01.05.2024T1400,-77,ok\nG001,01.05.2024T1500,-999,ok\nG003,01.05.2024T1300,1,ok\n"
    ).encode("latin-1")
    for outcome in (home.parse(text, folder="Agency"), home.parse(text, fews_import="Agency")):
        assert outcome.columns("location", "variable", "time", "value", "unit", "quality") == [
            ("weir", "H", "12:00", 1.2, "m", "good"),
            ("H_mill", "H", "11:59", 1.0, "m", "doubtful"),
        ]
        assert (outcome.remarks.unmapped, outcome.manifest.declared.missing) == (["G003"], 2)


@pytest.mark.parametrize(
    ("entries", "external", "internal"),
    [
        ('<location internal="weir" external="A"/>', ("A", "x"), [("weir", "x")]),
        ('<location internal="weir" external="A"/>', ("B", "x"), []),
        (
            '<location internal="weir" external="A"/><enableOneToOneMapping/>',
            ("B", "x"),
            [("B", "x")],
        ),
        (
            '<parameter internal="H" external="x"/><enableCaseInsensitivity/>',
            ("B", "X"),
            [("B", "H")],
        ),
        (
            '<parameter internal="H" internalQualifier="top" external="x" externalQualifier1="m"/>',
            ("B", "x", ("m", "raw")),
            [("B", "H", ("raw", "top"))],
        ),
        (
            '<map internalLocation="a" internalParameter="H" externalLocation="A"'
            ' externalParameter="x3" internalEnsembleMemberId="3"/>',
            ("A", "x3"),
            [("a", "H", (), "3")],
        ),
        (
            '<function internalLocationSet="Gauges" internalParameter="H"'
            ' externalLocationFunction="@CODE@" externalParameterFunction="h_@CODE@"/>',
            ("002", "h_002"),
            [("H_mill", "H")],
        ),
        (
            '<locationIdPattern internalLocationSet="Gauges" internalLocationPattern="H_*"'
            ' externalLocationPattern="*.1"/>',
            ("ford.1", "x"),
            [("H_ford", "x")],
        ),
        (
            '<parameterIdFunction externalParameterFunction="@THEIRS@"/>',
            ("B", "stage"),
            [("B", "H")],
        ),
        (
            '<qualifierIdFunction externalQualifierFunction="@THEIRS@"/>',
            ("B", "x", ("MX",)),
            [("B", "x", ("max",))],
        ),
    ],
)
def test_each_form_of_id_map(fews, entries, external, internal):
    qualifier = '<qualifier id="max"><attribute id="THEIRS"><text>MX</text></attribute></qualifier>'
    catalogue = fews({"Ids.xml": xml("idMap", entries), "Q.xml": xml("qualifiers", qualifier)})
    assert catalogue.notices == []
    assert catalogue.id_maps["Ids"].mapped(SeriesName(*external)) == [
        SeriesName(*each) for each in internal
    ]


def test_ids_whose_entry_is_left_out_do_not_pass_under_their_own_names(fews):
    entries = (
        '<parameter internal="H" external="x"/>\n'
        '<locationIdFunction internalLocationSet="Nowhere" externalLocationFunction="@CODE@"/>'
    )
    catalogue = fews({"Ids.xml": xml("idMap", entries)})
    assert catalogue.id_maps["Ids"].mapped(SeriesName("001", "x")) == []
    assert catalogue.notices == [
        "Ids.xml, line 3, <locationIdFunction>: the location set 'Nowhere' is not known, so the"
        " entry is left out."
    ]


def test_location_sets_and_what_forebay_toml_adds(fews):
    catalogue = fews({}, '[locations.weir]\ntimezone = "+01:00"\n[variables.H]\nmaximum = 2')
    assert catalogue.location_sets["Gauges"] == ["weir", "H_mill", "H_ford"]
    assert catalogue.location_sets["Coded"] == ["H_mill"]
    assert (catalogue.locations["weir"].gauge_zero, catalogue.timezone_of("weir")) == (10, "+01:00")
    assert (catalogue.variables["H"].unit, catalogue.rules_for("x", "H")[0].maximum) == ("m", 2)


RULES = """<validationRuleSet validationRuleSetId="a" timeZone="GMT">
<extremeValues><hardMin constantLimit="-1"/><softMax><monthLimit july="4"/></softMax>
</extremeValues><rateOfChange><rateOfRise constantLimit="0.1"/><rateOfFall constantLimit="-0.2"/>
</rateOfChange><sameReading><sameReadingDeviation constantLimit="0.01"/>
<sameReadingPeriod constantLimit="600"/>
</sameReading><temporaryShift><rateOfTemporaryShift constantLimit="0.5"/>
<temporaryShiftPeriod constantLimit="900"/></temporaryShift>
<oscillation/>{}</validationRuleSet>"""


def test_validation_rule_sets_apply_to_their_locations(fews):
    by_attribute = (
        '<extremeValuesFunctions><hardMax constantLimit="@TOP@"/></extremeValuesFunctions>'
    )
    sets = RULES.format(series_set()) + f"<validationRuleSet>{by_attribute}{series_set('Q')}"
    catalogue = fews({"Rules.xml": xml("validationRuleSets", sets + "</validationRuleSet>")})
    assert [
        rule.model_dump(exclude_defaults=True) for rule in catalogue.rules_for("weir", "H")
    ] == [
        {"rule": "hard_limits", "minimum": -1},
        {"rule": "soft_limits", "maximum": [None] * 6 + [4] + [None] * 5},
        {"rule": "rate_of_change", "rise": 0.1, "fall": 0.2},
        {"rule": "same_reading", "band": 0.02, "seconds": 600},
        {"rule": "temporary_shift", "rate": 0.5, "seconds": 900},
    ]
    assert catalogue.rules_for("elsewhere", "H") == catalogue.rules_for("H_ford", "Q") == []
    assert [rule.maximum for rule in catalogue.rules_for("H_mill", "Q")] == [3]
    assert catalogue.notices == ["Rules.xml, line 9, <oscillation>: this element is not supported."]


def rules_of(fews, rules, qualifier=""):
    series = series_set().replace("</timeSeriesSet>", f"{qualifier}</timeSeriesSet>")
    rule_set = f"<validationRuleSet>{rules}{series}</validationRuleSet>"
    catalogue = fews({"Rules.xml": xml("validationRuleSets", rule_set)})
    return catalogue.rules_for("weir", "H"), " ".join(catalogue.notices)


def test_monthly_limits_go_before_the_constant_one(fews):
    limit = '<hardMax constantLimit="2"><monthLimit january="5"/></hardMax>'
    (rule,), _ = rules_of(fews, f"<extremeValues>{limit}</extremeValues>")
    assert rule.maximum == [5] + [2] * 11


def test_qualifiers_of_a_rule_set_count_only_if_it_says_so(fews):
    limits = '<extremeValues><hardMax constantLimit="2"/></extremeValues>'
    raw = "<qualifierId>raw</qualifierId>"
    assert len(rules_of(fews, limits, raw)[0]) == 1
    rules, notices = rules_of(fews, f"<considerQualifiers>true</considerQualifiers>{limits}", raw)
    assert not rules
    assert "so the series is left out" in notices


def test_a_rule_with_an_unknown_part_is_left_out(fews):
    parts = '<rateOfRise constantLimit="2"/><timeSpan unit="hour"/>'
    rules, notices = rules_of(fews, f"<rateOfChange>{parts}</rateOfChange>")
    assert not rules
    assert "<timeSpan>: this element is not supported, so the rule is" in notices


def test_an_id_map_tells_ensembles_apart(fews):
    entry = '<parameter internal="Q" external="q" externalEnsemble="a" internalEnsemble="A"/>'
    id_map = fews({"Ids.xml": xml("idMap", entry)}).id_maps["Ids"]
    (name,) = id_map.mapped(SeriesName("weir", "q", ("ensemble=a",), "1"))
    assert name == ("weir", "Q", ("ensemble=A",), "1")
    assert id_map.mapped(SeriesName("weir", "q", ("ensemble=b",), "1")) == []


def test_without_any_location_sets_a_rule_set_is_for_every_location(fews):
    catalogue = fews(
        {"Rules.xml": xml("validationRuleSets", RULES.format(series_set()))}, region={}
    )
    assert len(catalogue.rules_for("anywhere", "H")) == 5
    assert "'Gauges' is every location" in " ".join(catalogue.notices)


@pytest.mark.parametrize(
    ("run", "notice", "is_watched", "is_usable"),
    [
        (import_run('<expiryTime unit="day"/>'), "<expiryTime>: this element is not", True, True),
        (import_run("<newThing/>"), "<newThing>: this element is not supported, so", False, False),
        (
            import_run(rest=series_set(step="hour").replace("unit=", 'odd="1" unit=')),
            "attribute odd",
            True,
            True,
        ),
        (import_run("<idMapId>Lost</idMapId>"), "'Lost' is not known", False, False),
        (import_run(folder="<folder>$LOST$</folder>"), "$LOST$ has no value", False, True),
        (import_run(folder="<folder>ftp://host/a</folder>"), "no local folder", False, True),
        (import_run(folder="<serverUrl>$X$</serverUrl>"), "fews_import=Run", False, True),
        (import_run(kind="Odd"), "'Odd' is no format", True, True),
        (xml("workflow", "<cut"), "<workflow>: this kind of file is not read", False, False),
    ],
)
def test_what_is_not_supported_is_named_and_stops_an_import_that_it_could_change(
    home, fews, run, notice, is_watched, is_usable
):
    catalogue = fews({"Run.xml": run})
    [found] = catalogue.notices
    assert found.startswith("Run.xml, line ") and notice in found
    assert ("Run" in [folder.name for folder in home.settings.folders]) == is_watched
    assert ("Run" in catalogue.fews_imports) == is_usable


def test_each_import_type_leads_to_a_format():
    assert [check_format(name, []) for name in FORMATS.values()] == [None] * len(FORMATS)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("<idMap>\n<parameter></idMap>", "line 2: the XML is malformed"),
        ('<!DOCTYPE a [<!ENTITY e SYSTEM "other.xml">]><idMap>&e;</idMap>', "line 1: the entity e"),
        (xml("idMap", '<parameter internal="H"/>'), "line 2, <parameter>: it needs external"),
        (xml("locations", '<location id="a"><z>high</z></location>'), "line 2.*'high' is not a"),
        (xml("idMap", "<a>" * 70), "line 2.*nested"),
    ],
)
def test_a_mistake_names_its_file_and_line(fews, text, words):
    with pytest.raises(UsageError, match=f"^Bad.xml, {words}"):
        fews({"Bad.xml": text})


def test_series_that_fews_files_apart_stay_apart_and_rain_is_a_total(home, fews):
    def run(module, ensemble="", where="<locationId>weir</locationId>"):
        wanted = series_set("P", where + ensemble).replace(">Import<", f">{module}<")
        return import_run(rest=wanted, kind="Table", folder="")

    rain = "<parameterType>accumulative</parameterType><unit>mm</unit><parameter id='P'/>"
    fews(
        {
            "Rain.xml": xml("parameters", f"<parameterGroup id='Rain'>{rain}</parameterGroup>"),
            "Raw.xml": run("Telemetry"),
            "Checked.xml": run("Archive"),
            "Spread.xml": run("Model", "<ensembleId>EPS</ensembleId>"),
            "Elsewhere.xml": run("Other", where="<locationId>mill</locationId>"),
        }
    )
    text = "time,location,P\n2024-05-01T00:00Z,weir,1\n2024-05-01T00:00Z,mill,2\n"
    expected = {
        "Raw": "module=Telemetry",
        "Checked": "module=Archive",
        "Spread": "ensemble=EPS",
        "Elsewhere": None,
    }
    for name, qualifiers in expected.items():
        outcome = home.parse(text, fews_import=name)
        assert outcome.columns("qualifiers", "meaning") == [(qualifiers, '{"nature":"total"}')]


def test_a_table_of_locations_is_read_as_a_spreadsheet_saves_it(fews):
    table = "sep=;\nOur gauges;;;\nID;Zero;Code;Top\nMu\u0308hle;20,5;1,2;3,5\n"
    mill = fews({"Maps/gauges.csv": table}).locations["Mühle"]
    assert (mill.gauge_zero, mill.attributes) == (20.5, {"CODE": "1,2", "TOP": "3.5"})


def test_a_sum_or_a_fence_in_a_table_of_locations_is_no_location(fews):
    table = "ID,Zero,Code,Top\nweir,1,a,2\n"
    plain = fews({"Maps/gauges.csv": table})
    pasted = fews({"Maps/gauges.csv": f"```csv\n{table}Total,1,,2\n```\n"})
    assert pasted.locations == plain.locations
    assert "'Total' of Gauges" in " ".join(pasted.notices)
