"""A threaded HTTP server with a client of its own, whose ninth request is a longer text.

The model was warmed up with one length only, so that request waits for a recompile.
"""

import argparse
import http.client
import http.server
import threading
import time

import torch
from torch import nn

LENGTHS = (8, 8, 8, 8, 8, 8, 8, 8, 30, 8)


class Scorer(nn.Module):
    def __init__(self):
        super().__init__()
        self.embedding = nn.Embedding(256, 16)
        self.head = nn.Linear(16, 1)

    def forward(self, tokens):
        return self.head(self.embedding(tokens).mean(0))


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        with torch.no_grad():
            score = self.server.model(torch.tensor(list(self.path[1:].encode())))
        self.send_response(200)
        self.end_headers()
        self.wfile.write(f"{score.item():.6f}".encode())

    def log_message(self, *_):
        pass


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--backend", default="aot_eager")
    args = parser.parse_args()

    torch.manual_seed(0)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.model = torch.compile(Scorer(), backend=args.backend)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        for length in LENGTHS:
            connection = http.client.HTTPConnection(*server.server_address)
            connection.request("GET", "/" + "a" * length)
            print(f"length {length} score {connection.getresponse().read().decode()}")
            time.sleep(0.1)
        server.shutdown()


if __name__ == "__main__":
    main()
