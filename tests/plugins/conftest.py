import pytest

from forebay.sdk import try_importer


@pytest.fixture
def tried(tmp_path):
    def run(importer, text, name="day.log", **options):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return try_importer(importer, tmp_path / name, **options)

    return run


@pytest.fixture(autouse=True)
def plugins_meet_the_process_that_was_there_before_them(own_workers):
    pass
