"""A backend that echoes a request's body, unless that names a way to misbehave.

Usage: moody_backend.py [CERTIFICATE KEY]. It prints its port.
"""

import json
import os
import ssl
import sys
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Moody(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def answer(self, status: int, body: bytes, length: int) -> None:
        self.send_response(status)
        self.send_header("Content-Length", str(length))
        self.send_header("Location", "/")
        self.end_headers()
        self.wfile.write(body)

    def do_GET(self) -> None:
        self.answer(200, b"", 0)

    def do_POST(self) -> None:
        body = self.rfile.read(int(self.headers["Content-Length"]))
        if body == b"headers":
            headers = {name.lower(): value for name, value in self.headers.items()}
            body = json.dumps(headers | {"path": self.path}).encode()
        if body == b"silence":
            time.sleep(600)
        elif body in (b"trickle", b"flood"):
            self.answer(200, b"", 1 << 40)
            while True:
                self.wfile.write(b"x" * (1 if body == b"trickle" else 1 << 16))
                time.sleep(0.5)
        elif body == b"truncate":
            self.answer(200, b"half", 8)
            self.close_connection = True
        elif body == b"nonsense":
            os.write(self.connection.fileno(), b"220 this is neither HTTP nor TLS\r\n\r\n")
        else:
            self.answer({b"error": 500, b"redirect": 302}.get(body, 200), body, len(body))


server = ThreadingHTTPServer(("127.0.0.1", 0), Moody)
if sys.argv[1:]:
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(sys.argv[1], sys.argv[2])
    server.socket = context.wrap_socket(server.socket, server_side=True)
print(server.server_port, flush=True)
server.serve_forever()
