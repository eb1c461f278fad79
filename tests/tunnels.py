"""A proxy that leads every request to one loopback site, whatever host it names."""

import select
import socket
import socketserver
import threading
from contextlib import suppress


class _Handler(socketserver.BaseRequestHandler):
    def handle(self):
        gateway, client = self.server, self.request
        with suppress(OSError):
            first = client.recv(65536)
            gateway.heads.append(first)
            if gateway.refusals:
                client.sendall(gateway.refusals.pop(0))
                return
            with socket.create_connection(gateway.site.server_address) as server:
                if first.startswith(b"CONNECT "):
                    client.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
                else:
                    server.sendall(first)
                other = {client: server, server: client}
                while data := (source := select.select(list(other), [], [])[0][0]).recv(65536):
                    other[source].sendall(data)


class Gateway(socketserver.ThreadingTCPServer):
    """Its first connections get the bytes of `refusals`, one each, and are closed."""

    daemon_threads, block_on_close = True, False

    def __init__(self, site, refusals=()):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.site, self.refusals, self.heads = site, list(refusals), []
        self.url = f"http://127.0.0.1:{self.server_address[1]}/"
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
