import pytest

from forebay.errors import UsageError
from forebay.settings import load_settings


def loaded(home, toml, **options):
    (home / "forebay.toml").write_text(toml)
    return load_settings({"home": home, **options})


def test_options_beat_variables_which_beat_the_file(tmp_path, monkeypatch):
    monkeypatch.setenv("FOREBAY_PORT", "2")
    monkeypatch.setenv("FOREBAY_WORKERS", "2")
    settings = loaded(tmp_path, 'port = 1\nworkers = 1\ndb = "x.db"', workers=3, kafka=None)
    assert (settings.db, settings.port, settings.workers) == (str(tmp_path / "x.db"), 2, 3)


def test_a_folder_has_its_own_keys_and_its_files_settings(tmp_path):
    toml = '[[folders]]\nname = "g"\npath = "g"\ninclude = "*.dat"\nyear = 2020\nunit.level = "m"'
    folder = loaded(tmp_path, toml).folder("g")
    assert (folder.path, folder.include) == (tmp_path / "g", ["*.dat"])
    assert folder.settings == {"year": "2020", "unit.level": "m"}


@pytest.mark.parametrize(
    ("toml", "words"),
    [
        ("prot = 1", "Did you mean 'port'"),
        ("port = 'high'", "port"),
        ("port = =\n", "line 1"),
        ("timezone = 'UTC'", "belongs under"),
        ("[folders]\nname = 'a'", r"\[\[folders\]\]"),
        ("[[folders]]\nname = 'a'", "path: Field required"),
        ("[[folders]]\nname = 'a'\npath = 'inbox'", "two folders"),
        ("[[folders]]\nname = 'inbox'\ntimzone = 'UTC'", "Did you mean 'timezone'"),
        ("[[folders]]\nname = 'inbox'\nbakup = 'x'", "Did you mean 'backup'"),
        ("[[folders]]\nname = 'inbox'\ntimezone = 'Mars'", "not a valid timezone"),
        ("[[folders]]\nname = 'inbox'\nbackup = 'inbox'", "must differ"),
    ],
)
def test_a_mistake_is_named(tmp_path, toml, words):
    with pytest.raises(UsageError, match=words):
        loaded(tmp_path, toml)
