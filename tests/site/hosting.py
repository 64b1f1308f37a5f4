"""A loopback server that treats a site as the static hosts do."""

import gzip
import threading
from contextlib import contextmanager
from fnmatch import fnmatch
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

SUB_PATH = "/some%20user/project/"
TEXT_TYPES = {
    ".html": "text/html",
    ".js": "text/javascript",
    ".css": "text/css",
    ".json": "application/json",
}


class Host(ThreadingHTTPServer):
    """Serves from a sub-path, with a ten-minute cache and no custom headers. Only text is
    compressed, and all else has the wrong type. Without `.nojekyll`, `_names` are dropped."""

    def __init__(self, folder):
        super().__init__(("127.0.0.1", 0), Handler)
        self.folder = folder
        self.url = f"http://127.0.0.1:{self.server_port}{SUB_PATH}"
        self.requested = []
        self.missing = ""  # a glob of files to withhold
        self.falls_back_to_page = False  # as Cloudflare does, where there is no 404.html
        self.slow = ""  # a glob of files that wait for `released`
        self.released = threading.Event()

    def find(self, name):
        path = self.folder / name
        dropped = "/_" in f"/{name}" and not (self.folder / ".nojekyll").exists()
        if path.is_file() and not dropped and not fnmatch(name, self.missing):
            return path
        return self.folder / "index.html" if self.falls_back_to_page else None


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        path = urlsplit(self.path).path
        name = unquote(path.removeprefix(SUB_PATH)) or "index.html"
        self.server.requested.append(name)
        if fnmatch(name, self.server.slow):
            self.server.released.wait()
        file = self.server.find(name) if path.startswith(SUB_PATH) else None
        if file is None:
            self.send_error(404)
            return
        content = file.read_bytes()
        self.send_response(200)
        self.send_header("Content-Type", TEXT_TYPES.get(file.suffix, "application/octet-stream"))
        self.send_header("Cache-Control", "max-age=600")
        if file.suffix in TEXT_TYPES:
            content = gzip.compress(content, 1)
            self.send_header("Content-Encoding", "gzip")
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass


@contextmanager
def hosting(folder):
    with Host(folder) as host:
        threading.Thread(target=host.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield host
        finally:
            host.released.set()
            host.shutdown()
