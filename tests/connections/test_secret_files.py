import pytest

from forebay.errors import UsageError
from forebay.settings import load_settings


def test_a_variable_can_come_from_a_file(tmp_path, monkeypatch):
    (tmp_path / "secret").write_text(" pass word \n")
    monkeypatch.setenv("FOREBAY_KAFKA_PASSWORD_FILE", str(tmp_path / "secret"))
    assert load_settings({"home": tmp_path}).kafka_password == " pass word "
    monkeypatch.setenv("FOREBAY_KAFKA_PASSWORD", "another")
    with pytest.raises(UsageError, match="not both"):
        load_settings({"home": tmp_path})


@pytest.mark.parametrize(
    ("content", "words"), [(None, "cannot be read"), (b"\n", "is empty"), (b"\xff", "not UTF-8")]
)
def test_a_bad_file_is_no_reason_to_use_the_default(tmp_path, monkeypatch, content, words):
    if content:
        (tmp_path / "db").write_bytes(content)
    monkeypatch.setenv("FOREBAY_DB_FILE", str(tmp_path / "db"))
    with pytest.raises(UsageError, match=f"FOREBAY_DB_FILE.*{words}"):
        load_settings({"home": tmp_path})
