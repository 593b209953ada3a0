"""An S3 server on loopback: moto, behind a check of each request's signature."""

import os
import re
import socket
import threading
import uuid
from urllib.parse import unquote

import pytest
from botocore.auth import S3SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials
from moto.core import DEFAULT_ACCOUNT_ID
from moto.moto_server.werkzeug_app import create_backend_app
from moto.s3.models import s3_backends
from werkzeug.serving import WSGIRequestHandler, make_server
from werkzeug.wrappers import Request, Response

from tests.servers.folder import HOST, PASSWORD, FolderServer

KEY_ID = "AKIAFOREBAYTESTS0001"
REGION = "us-east-1"
_AUTHORIZATION = re.compile(r"Credential=([^/]+)/\d+/([^/]+)/.*Headers=([^,]+), ?Signature=(\w+)")


class S3Server(FolderServer):
    """It has one empty `bucket`. While it runs, the machine's own AWS settings are out of sight."""

    def __init__(self, *, certificate=None):
        super().__init__()
        self.is_public = False
        #: Given a request, says whether to answer it with "slow down".
        self.throttles = lambda request: False
        self._patch = pytest.MonkeyPatch()
        for name in [name for name in os.environ if name.startswith("AWS_")]:
            self._patch.delenv(name)
        self._patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        for name in ("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "BOTO_CONFIG"):
            self._patch.setenv(name, os.devnull)
        self._patch.setenv("no_proxy", HOST)
        self.bucket = f"bucket-{uuid.uuid4().hex[:12]}"
        self._backend = s3_backends[DEFAULT_ACCOUNT_ID]["aws"]
        self._backend.create_bucket(self.bucket, REGION)
        self._moto = create_backend_app("s3")
        tls = certificate and (str(certificate), None)
        self._server = make_server(
            HOST, 0, self._answer, threaded=True, request_handler=_Quiet, ssl_context=tls
        )
        self.endpoint = f"{'https' if tls else 'http'}://{HOST}:{self._server.port}"
        self.keys = {
            "url": f"s3://{self.bucket}/data",
            "endpoint": self.endpoint,
            "username": KEY_ID,
            "password": PASSWORD,
        }
        threading.Thread(target=self._server.serve_forever, args=[0.01], daemon=True).start()

    def put(self, name, content, written=None):
        self._backend.put_object(self.bucket, f"data/{name}", content)

    def hold_blobs(self):
        """Sets AWS's variables to this server, and returns the setting `blobs`."""
        self._patch.setenv("AWS_ENDPOINT_URL", self.endpoint)
        self._patch.setenv("AWS_DEFAULT_REGION", REGION)
        self._patch.setenv("AWS_ACCESS_KEY_ID", KEY_ID)
        self._patch.setenv("AWS_SECRET_ACCESS_KEY", PASSWORD)
        self._patch.setenv("AWS_MAX_ATTEMPTS", "1")
        return self.keys["url"]

    def stored(self):
        keys = self._backend.get_bucket(self.bucket).keys
        return sorted(key.removeprefix("data/") for key in list(keys))

    def stop(self):
        self._server.shutdown()
        self._server.server_close()
        self._patch.undo()

    def _answer(self, environ, start_response):
        request = Request(environ)
        self.requests.append(request.method)
        if self.throttles(request):
            request.get_data()
            return Response("<Error><Code>SlowDown</Code></Error>", 503)(environ, start_response)
        name = unquote(environ["RAW_URI"]).removeprefix(f"/{self.bucket}/data/")
        if code := self._refusal(request):
            self.refused_logins += 1
        elif name in self.forbidden:
            code = "AccessDenied"
        if code:
            body = f"<Error><Code>{code}</Code><Message>Refused.</Message></Error>"
            return Response(body, 403)(environ, start_response)
        if self.is_public:
            # Or moto would look for a bucket policy.
            environ.setdefault("HTTP_AUTHORIZATION", "public")
        is_download = request.method == "GET" and not name.startswith("/")
        cut = is_download and self.begin_download(name)
        body = self._moto(environ, start_response)
        return _half_of(b"".join(body), environ["werkzeug.socket"]) if cut else body

    def _refusal(self, request):
        # Moto's own check fails on a query with an escaped slash, as every prefix has.
        if not (given := _AUTHORIZATION.search(request.headers.get("Authorization", ""))):
            return None if self.is_public else "AccessDenied"
        key_id, region, names, signature = given.groups()
        if key_id != KEY_ID:
            return "InvalidAccessKeyId"
        headers = {name: request.headers[name] for name in names.split(";")}
        signed = AWSRequest(request.method, self.endpoint + request.environ["RAW_URI"], headers)
        signed.context["timestamp"] = request.headers["X-Amz-Date"]
        signer = S3SigV4Auth(Credentials(KEY_ID, PASSWORD), "s3", region)
        text = signer.string_to_sign(signed, signer.canonical_request(signed))
        return None if signer.signature(text, signed) == signature else "SignatureDoesNotMatch"


def _half_of(content, connection):
    yield content[: len(content) // 2]
    connection.shutdown(socket.SHUT_RDWR)


class _Quiet(WSGIRequestHandler):
    def log(self, *arguments):
        pass


@pytest.fixture
def s3_server():
    with S3Server() as server:
        yield server
