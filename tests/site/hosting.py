"""A loopback server that treats a site as the static hosts do."""

import gzip
import threading
from contextlib import contextmanager, suppress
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
        self.damaged = ""  # a glob of files to send as `damage` leaves them
        self.damage = lambda content: content[: len(content) // 2]
        self.falls_back_to_page = False  # as Cloudflare does, where there is no 404.html
        self.slow = ""  # a glob of files that wait for `released`
        self.trickling = ""  # a glob of files that come in thirds, one for each `drip`
        self.drip = threading.Semaphore(0)
        self.caching = "max-age=600"
        self.strips_slashes = False  # as Vercel can: "folder/" redirects to "folder"
        self.hides_html = False  # as Cloudflare does: "embed" is "embed.html"
        self.released = threading.Event()

    def find(self, name):
        path = self.folder / name
        if self.hides_html and not path.suffix:
            path = path.with_suffix(".html")
        dropped = "/_" in f"/{name}" and not (self.folder / ".nojekyll").exists()
        if path.is_file() and not dropped and not fnmatch(name, self.missing):
            return path
        return self.folder / "index.html" if self.falls_back_to_page else None


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        _, _, path, query, _ = urlsplit(self.path)
        if self.server.strips_slashes and path == SUB_PATH:
            self.send_response(307)
            self.send_header("Location", f"{SUB_PATH[:-1]}?{query}")
            self.end_headers()
            return
        if self.server.strips_slashes and f"{path}/" == SUB_PATH:
            path = SUB_PATH
        name = unquote(path.removeprefix(SUB_PATH)) or "index.html"
        self.server.requested.append(name)
        if fnmatch(name, self.server.slow):
            self.server.released.wait()
        file = self.server.find(name) if path.startswith(SUB_PATH) else None
        if file is None:
            self.send_error(404)
            return
        content = file.read_bytes()
        if fnmatch(name, self.server.damaged):
            content = self.server.damage(content)
        self.send_response(200)
        self.send_header("Content-Type", TEXT_TYPES.get(file.suffix, "application/octet-stream"))
        self.send_header("Cache-Control", self.server.caching)
        trickles = fnmatch(name, self.server.trickling)
        if file.suffix in TEXT_TYPES and not trickles:
            content = gzip.compress(content, 1)
            self.send_header("Content-Encoding", "gzip")
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        size = len(content) // 3 + 1 if trickles else len(content) + 1
        with suppress(ConnectionError):  # the page gave up
            for start in range(0, len(content), size):
                if trickles:
                    self.server.drip.acquire()
                self.wfile.write(content[start : start + size])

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
            host.drip.release(100)
            host.shutdown()
