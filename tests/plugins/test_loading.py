"""The guide's examples, as plug-ins of a running Forebay."""

import sys
import textwrap

import pytest

from forebay import plugins
from forebay.errors import SetupError, UsageError
from forebay.file_settings import check_file_settings
from forebay.processes.plugin_loading import load_plugins
from forebay.sdk import InputFile, try_importer
from forebay.settings import load_settings
from forebay_cli.work.embedded import check_formats
from forebay_parser.matching import importers_for
from forebay_parser.request import FileRequest
from tests.harness import embedded, track
from tests.plugins.authoring import (
    BUOY_LOG,
    COLUMN_IMPORTER,
    IMPORTER,
    MORE_ROWS,
    THREE_LINES,
    VALIDATORS,
    faults,
)


def importers_in(folder, **settings):
    request = FileRequest(
        name="a.rep", path=folder / "none", plugins=[folder], formats=folder, settings=settings
    )
    return importers_for(InputFile(request.path, request.name, settings), request)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    (tmp_path / "plugins").mkdir()
    yield tmp_path / "plugins"
    sys.modules.pop("buoy_importer", None)


def names(classes):
    return [plugin.__name__ for plugin in classes]


def test_the_guides_three_lines_pass(folder, monkeypatch):
    (folder / "buoy_importer.py").write_text(IMPORTER)
    (folder / "north.buoy").write_text(BUOY_LOG)
    monkeypatch.chdir(folder)
    monkeypatch.syspath_prepend(folder)
    exec(THREE_LINES, {})
    with pytest.raises(AssertionError):
        exec(THREE_LINES.replace("88", "90"), {})


async def test_plugins_take_effect_by_being_there(folder):
    async with embedded(folder.parent) as forebay:
        unknown = await forebay.ingest("a.snd", "240501 120000 Heron 3.5\n")
        assert unknown.status == "unmatched"
        (folder / "soundings.py").write_text(COLUMN_IMPORTER)
        (folder / "buoy.py").write_text(IMPORTER)
        assert (await forebay.retry(unknown)).status == "committed"
        assert await forebay.depths() == [(720, 3.5)]
        buoy = await forebay.ingest("a.buoy", BUOY_LOG)
        assert (buoy.importers, buoy.counts["states"]) == (["Buoy"], 2)

        (folder / "checks.py").write_text(VALIDATORS)
        fast = await forebay.ingest("fast.buoy", BUOY_LOG.replace("4.6", "41"))
        assert faults(fast) == [(3, "SpeedLimit")]
        silence = track((0, 1)) + track((1, 1), platform="WREN") + track((1441, 1))
        assert faults(await forebay.ingest("a.rep", silence)) == [(3, "NoLongSilence")]
        assert (await forebay.ingest("b.rep", silence, validation="basic")).status == "committed"

        (folder / "checks.py").write_text(VALIDATORS.replace("speed > 40", "speed.oops > 40"))
        (crash,) = (await forebay.retry(fast)).errors
        where = "raised AttributeError in checks.py, line 10, at line 2 of the file"
        assert where in crash.message

        (folder / "checks.py").write_text("import not_installed\n")
        failed = await forebay.retry(fast)
        assert failed.status == "failed"
        assert "checks.py cannot be loaded at line 1" in failed.errors[0].message
        (folder / "checks.py").unlink()
        assert (await forebay.retry(fast)).status == "committed"
    assert not [module for module in sys.modules.values() if str(folder) in repr(module)]


def test_a_plugins_settings_and_format_are_known_and_misspellings_are_not(tmp_path):
    (tmp_path / "ours").mkdir()
    declaring = IMPORTER.replace("(Importer):\n", '(Importer):\n    settings = ["depth_unit"]\n')
    (tmp_path / "ours" / "buoy.py").write_text(declaring)
    written = 'plugins = "ours"\n[[folders]]\nname = "inbox"\ndepth_unit = "ft"\nanswer.year = 1\n'
    (tmp_path / "forebay.toml").write_text(written)
    settings = load_settings({"home": tmp_path})
    assert settings.folder("inbox").settings == {"depth_unit": "ft", "answer.year": "1"}
    assert check_file_settings({"depth_unit": "m"}) == {"depth_unit": "m"}
    check_formats([{"format": "buoy"}])
    with pytest.raises(UsageError, match="Did you mean 'depth_unit'"):
        check_file_settings({"depth_units": "m"})
    with pytest.raises(UsageError, match="no format 'bouy'"):
        check_formats([{"format": "bouy"}])
    load_settings({"home": tmp_path / "another"})
    with pytest.raises(UsageError, match="no setting 'depth_unit'"):
        check_file_settings({"depth_unit": "m"})


def test_the_format_setting_runs_a_plugin_alone(folder):
    (folder / "buoy.py").write_text(IMPORTER)
    chosen = importers_in(folder, format="Buoy")
    assert [importer.name for importer in chosen] == ["Buoy"]


def test_installed_packages_add_plugins(folder, tmp_path, request):
    (tmp_path / "buoy_importer.py").write_text(IMPORTER + VALIDATORS)
    (info := tmp_path / "buoys-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: buoys\nVersion: 1\n")
    points = "[forebay.plugins]\nall = buoy_importer\none = buoy_importer:SpeedLimit\n"
    (info / "entry_points.txt").write_text(points)
    sys.path.append(str(tmp_path))
    plugins.entry_points.cache_clear()
    request.addfinalizer(plugins.entry_points.cache_clear)
    found = load_plugins([folder])
    assert names(found.importers) == ["BuoyImporter"]
    assert names(found.basic_validators) == ["SpeedLimit"]
    assert names(found.enhanced_validators) == ["NoLongSilence"]


def test_private_files_can_be_imported_and_tests_are_not_run(folder):
    (folder / "test_buoy.py").write_text("raise RuntimeError")
    (folder / "buoy.py").write_text(IMPORTER + "from _buoy_names import BuoyImporter as B\n")
    (folder / "_buoy_names.py").write_text(IMPORTER)
    assert names(load_plugins([folder]).importers) == ["BuoyImporter"]
    (folder / "_buoy_names.py").write_text("1 / 0")
    with pytest.raises(SetupError, match="ZeroDivisionError"):
        load_plugins([folder])


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        ("def broken(:\n", "SyntaxError"),
        ("raise SystemExit(3)", "SystemExit"),
        (IMPORTER.replace("can_load_this_header", "can_load"), "lacks can_load_this_header"),
        (IMPORTER.replace("_load_this_line", "load_line"), "lacks _load_this_line"),
        (IMPORTER.replace("__init__(self)", "__init__(self, a)"), "required positional"),
        (IMPORTER.replace('"Buoy")', '"rep")'), "already named 'rep'"),
        (VALIDATORS.replace(", prev_object)", ")"), "2 or 4 arguments"),
    ],
    ids=lambda value: value[:24],
)
def test_a_plugin_that_could_not_run_is_named(folder, source, reason):
    (folder / "faulty.py").write_text(source)
    with pytest.raises(SetupError, match=rf"faulty\.py cannot be loaded.*{reason}"):
        importers_in(folder)


def test_a_configured_folder_that_is_missing_is_a_fault(tmp_path):
    assert not plugins.any_plugins([tmp_path / "plugins"])
    with pytest.raises(SetupError, match="unmounted"):
        plugins.any_plugins([tmp_path / "plugins", tmp_path / "unmounted"])


def test_the_guides_contact_and_comment_are_made(tmp_path):
    (tmp_path / "north.buoy").write_text(BUOY_LOG)
    exec(IMPORTER + textwrap.indent(MORE_ROWS, " " * 8), defined := {})
    trial = try_importer(defined["BuoyImporter"], tmp_path / "north.buoy")
    made = [trial.contacts[0][name] for name in ("bearing_deg", "range_m", "latitude", "longitude")]
    assert made == pytest.approx([45, 1828.8, 50.11, -1.18])
    assert trial.comments[0]["text"] == "Contact held"
