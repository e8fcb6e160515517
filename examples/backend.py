"""A backend for `velu serve --forward http://127.0.0.1:8000/`. Usage: backend.py [PORT]"""

import sys
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote


class Readings(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        user = unquote(self.headers["Velu-User"])
        reading = self.rfile.read(int(self.headers["Content-Length"]))
        print(f"{user!r} reads {reading!r}", flush=True)
        self.send_response(200)
        self.end_headers()
        self.wfile.write(b"stored " + reading)


# Whoever can reach this port can claim any name, so it is not open to other machines.
server = ThreadingHTTPServer(("127.0.0.1", int(sys.argv[1]) if sys.argv[1:] else 8000), Readings)
print(f"listening on http://127.0.0.1:{server.server_port}/", flush=True)
server.serve_forever()
