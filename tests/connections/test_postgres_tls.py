from urllib.parse import urlsplit

import pytest
import trustme

from forebay.databases.postgres import opened
from forebay.errors import FileError, OutageError, UsageError
from forebay.postgres_tls import implied_mode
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
        pytest.raises(FileError, match="certificate is not trusted"),
        opened(f"{postgres_server.url}?sslrootcert={other_ca}", None, None),
    ):
        pass


async def test_a_server_with_a_public_name_is_checked_unless_a_mode_is_given(
    postgres_server, postgres_url, database
):
    # It leads to the same server, but is written as no private name or address is.
    far = postgres_url.replace("127.0.0.1", "127.1")
    with pytest.raises(UsageError, match="sslmode=disable"):
        async with database(far):
            pass
    with postgres_server.offering_tls():
        with pytest.raises(UsageError, match="certificate is not trusted"):
            async with database(far):
                pass
        async with database(f"{far}?sslmode=require") as db:
            assert await db.read(IS_ENCRYPTED) == [{"ssl": True}]


def test_which_hosts_are_on_a_private_network():
    near = ["", "u:p@postgres:5432/db", "10.1.2.3", "[::1]:5/db", "%2Frun%2Fa.b", "db.internal"]
    near += ["?host=%2Frun%2Fa.b", "?host=localhost&password=a%40b.example"]
    far = ["u:p@db.example.org:5432/db", "localhost,db.example.org", "?host=db.example.org"]
    assert [one for one in near + far if implied_mode(f"postgresql://{one}")] == far
