"""range_server.py: serves the current folder on 127.0.0.1, as an object store would.

It prints its port, and then the bytes that it sends for each request.
"""
import http.server
import os
import re


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def answer(self):
        with open(os.path.basename(self.path), "rb") as file:
            content = file.read()

        wanted = re.fullmatch(r"bytes=(\d+)-(\d*)", self.headers.get("Range", ""))
        first = int(wanted[1]) if wanted else 0
        part = content[first:int(wanted[2]) + 1] if wanted and wanted[2] else content[first:]

        self.send_response(206 if wanted else 200)
        if wanted:
            last = first + len(part) - 1
            self.send_header("Content-Range", f"bytes {first}-{last}/{len(content)}")
        self.send_header("Content-Length", str(len(part)))
        self.end_headers()
        return part

    def do_HEAD(self):
        self.answer()

    def do_GET(self):
        part = self.answer()
        print(len(part), flush=True)
        self.wfile.write(part)

    def log_message(self, *_):
        pass


server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
print(server.server_port, flush=True)
server.serve_forever()
