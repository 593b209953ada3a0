from urllib.parse import urlsplit

import pytest
import trustme

from forebay.databases.postgres import opened
from forebay.errors import FileError, OutageError, UsageError
from forebay.settings import load_settings
from forebay_cli.assembly import open_database

IS_ENCRYPTED = "SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()"


@pytest.fixture
def database(tmp_path):
    # A patient caller would wait for ever if a refusal were taken for an outage.
    return lambda db: open_database(load_settings({"home": tmp_path, "db": db}), patient=True)


@pytest.fixture
def other_ca(tmp_path):
    trustme.CA().cert_pem.write_to_path(tmp_path / "other.pem")
    return tmp_path / "other.pem"


async def test_tls_from_a_url_or_an_ini_file(
    postgres_server, postgres_url, database, other_ca, tmp_path
):
    url = urlsplit(postgres_url)
    with postgres_server.offering_tls() as ca:
        verified = f"{postgres_url}?sslmode=verify-full&sslrootcert={ca}"
        (tmp_path / "db.ini").write_text(
            f"[main]\nhost={url.hostname}\nport={url.port}\ndatabase={url.path[1:]}\n"
            f"user={url.username}\npassword={url.password}\nsslmode=verify-full\nsslrootcert={ca}\n"
        )
        for target in (verified, str(tmp_path / "db.ini")):
            async with database(target) as db:
                assert await db.read(IS_ENCRYPTED) == [{"ssl": True}]

        for target, words in [
            (verified.replace(url.password, "hunter2"), "password authentication failed"),
            (verified.replace("127.0.0.1", "127.1"), "not trusted.*mismatch"),
            (verified.replace(str(ca), str(other_ca)), "certificate is not trusted"),
            (f"{postgres_url}?sslrootcert={other_ca}", "certificate is not trusted"),
            (f"{postgres_url}?sslrootcert={tmp_path}/none.pem", "sslrootcert cannot be read"),
            (f"{postgres_url}?sslrootcert={tmp_path}/db.ini", "see sslrootcert"),
            (f"{postgres_url}?sslmode=verify", "must be one of"),
        ]:
            with pytest.raises(UsageError, match=words) as refusal:
                async with database(target):
                    pass
            assert not {"hunter2", url.password} & set(str(refusal.value).split())

        async with database(verified) as db:
            ca.write_bytes(other_ca.read_bytes())
            # The one connection that is open is in use, so the query needs another.
            async with db.transaction():
                with pytest.raises(OutageError, match="certificate is not trusted"):
                    await db.read("SELECT 1")

    with pytest.raises(UsageError, match="does not offer TLS"):
        async with database(verified):
            pass


def test_a_source_checks_its_server_too(postgres_server, other_ca):
    with (
        postgres_server.offering_tls(),
        pytest.raises(FileError, match="certificate verify failed"),
        opened(f"{postgres_server.url}?sslrootcert={other_ca}", None, None),
    ):
        pass
