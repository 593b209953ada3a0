"""An FTP or FTPS server on loopback."""

import errno
import io
import threading
from pathlib import Path

from pyftpdlib.authorizers import DummyAuthorizer
from pyftpdlib.filesystems import AbstractedFS
from pyftpdlib.handlers import FTPHandler, TLS_FTPHandler
from pyftpdlib.ioloop import IOLoop
from pyftpdlib.servers import FTPServer

from tests.servers.folder import HOST, PASSWORD, USERNAME, DiskServer


class FtpServer(DiskServer):
    """`without` names commands that it does not know. `certificate` is a PEM file with its key."""

    def __init__(self, root, *, without=(), certificate=None):
        super().__init__(root)
        #: Lines that every listing has too.
        self.extra_lines = []
        #: Whether a cut download is reported as complete.
        self.hides_cuts = False
        self._loop = IOLoop()
        self._server = FTPServer((HOST, 0), _handler(self, without, certificate), self._loop)
        url = f"{'ftps' if certificate else 'ftp'}://{HOST}:{self._server.address[1]}/data"
        self.keys = {"url": url, "username": USERNAME, "password": PASSWORD}
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._thread.start()

    def _serve(self):
        while not self._stopping.is_set():
            self._loop.loop(0.01, blocking=False)
        self._server.close_all()

    def stop(self):
        self._stopping.set()
        self._thread.join()


def _handler(server, without, pem):
    base = TLS_FTPHandler if pem else FTPHandler

    class Files(AbstractedFS):
        def open(self, filename, mode):
            self._check(filename)
            content = Path(filename).read_bytes()
            if server.begin_download(server.name_of(filename)):
                content = content[: len(content) // 2]
                self.cmd_channel.is_cut = not server.hides_cuts
            file = io.BytesIO(content)
            file.name = filename
            return file

        def chdir(self, path):
            # The original changes the directory of the whole process.
            self._check(path)
            if not Path(path).is_dir():
                raise OSError(errno.ENOENT, "No such directory")
            self.cwd = self.fs2ftp(path)

        def format_list(self, *arguments, **options):
            yield from super().format_list(*arguments, **options)
            yield from server.extra_lines

        def format_mlsx(self, *arguments, **options):
            yield from super().format_mlsx(*arguments, **options)
            yield from server.extra_lines

        def _check(self, path):
            if server.name_of(path) in server.forbidden:
                raise OSError(errno.EACCES, "Permission denied")

    class Handler(base):
        abstracted_fs = Files
        authorizer = DummyAuthorizer()
        auth_failed_timeout = 0
        use_sendfile = False
        certfile = pem and str(pem)
        ssl_context = None
        tls_control_required = tls_data_required = True
        is_cut = False

        def on_connect(self):
            server.connections += 1

        def handle_auth_failed(self, msg, password):
            # `on_login_failed` comes after the reply, when a test may already have looked.
            server.refused_logins += 1
            super().handle_auth_failed(msg, password)

        def pre_process_command(self, line, cmd, arg):
            server.requests.append(cmd)
            super().pre_process_command(line, cmd, arg)

        def respond(self, resp, *arguments, **options):
            if self.is_cut and resp.startswith("226"):
                self.close()
            else:
                super().respond(resp, *arguments, **options)

    Handler.proto_cmds = {name: one for name, one in base.proto_cmds.items() if name not in without}
    Handler.authorizer.add_user(USERNAME, PASSWORD, str(server.root))
    Handler.authorizer.add_anonymous(str(server.root))
    return Handler
