"""range_server.py [LATENCY_S [BYTES_PER_S]]: serves the current folder on 127.0.0.1, as an object
store would. Each answer waits for the latency, and for its bytes at that rate.

It prints its port, and then the bytes that it sends for each request: 0 for a HEAD.
"""
import http.server
import os
import re
import sys
import time

LATENCY_S = float(sys.argv[1]) if len(sys.argv) > 1 else 0
BYTES_PER_S = float(sys.argv[2]) if len(sys.argv) > 2 else float("inf")


class Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def answer(self, with_body):
        begun = time.perf_counter()
        path = os.path.basename(self.path)
        size = os.path.getsize(path)

        wanted = re.fullmatch(r"bytes=(\d+)-(\d*)", self.headers.get("Range", ""))
        first = int(wanted[1]) if wanted else 0
        end = min(size, int(wanted[2]) + 1) if wanted and wanted[2] else size
        with open(path, "rb") as file:
            file.seek(first)
            body = file.read(end - first) if with_body else b""

        print(len(body), flush=True)
        time.sleep(max(0, begun + LATENCY_S + len(body) / BYTES_PER_S - time.perf_counter()))

        self.send_response(206 if wanted else 200)
        if wanted:
            self.send_header("Content-Range", f"bytes {first}-{end - 1}/{size}")
        self.send_header("Content-Length", str(end - first))
        self.end_headers()
        self.wfile.write(body)

    def do_HEAD(self):
        self.answer(with_body=False)

    def do_GET(self):
        self.answer(with_body=True)

    def log_message(self, *_):
        pass


server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
print(server.server_port, flush=True)
server.serve_forever()
