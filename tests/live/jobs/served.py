"""Records each way of serving, and a long loop, into a folder of its name below argv[1]."""

import http.client
import http.server
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import torch

from compilescope._recorder import start

CLIENTS = 4
PAUSE = 0.05  # Between the requests of one client.


def slowly(graph, inputs):
    """A backend that lets other threads run for a while."""
    time.sleep(0.3)
    return graph.forward


def serve(model, clients):
    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            with torch.no_grad():
                model(torch.ones(int(self.path[1:])))
            self.send_response(204)
            self.end_headers()

        def log_message(self, *_):
            pass

    def ask(size):
        connection = http.client.HTTPConnection(*server.server_address)
        connection.request("GET", f"/{size}")
        assert connection.getresponse().status == 204
        connection.close()

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        clients(ask)
        server.shutdown()


def one_client():
    activate = torch.compile(lambda x: x.tanh(), backend="eager", dynamic=False)

    def clients(ask):
        for size in (2, 2, 3, 2, 2, 2, 2, 2, 4, 2):
            ask(size)
            time.sleep(PAUSE)

    serve(lambda x: [activate(x) for _ in range(5)], clients)


def many_clients():
    def clients(ask):
        with ThreadPoolExecutor(CLIENTS) as pool:
            # Requests that need no compile pass those that wait for theirs.
            list(pool.map(ask, [2] * CLIENTS + [3] + [2] * 30))
            list(pool.map(ask, [2] * 30))
            list(pool.map(ask, [5] + [2] * 30))

    serve(torch.compile(lambda x: x.sin(), backend=slowly, dynamic=False), clients)


def generate():
    import transformers

    sizes = {"vocab_size": 16, "hidden_size": 8, "intermediate_size": 8, "num_attention_heads": 1}
    config = transformers.LlamaConfig(**sizes, num_hidden_layers=1, eos_token_id=None)
    model = transformers.LlamaForCausalLM(config).eval()
    model.model.layers[0].mlp.compile(backend="eager", dynamic=False)
    for length in (3, 4, 4, 4, 4, 5):
        tokens = torch.ones(1, length, dtype=torch.long)
        model.generate(tokens, attention_mask=tokens, max_new_tokens=8, do_sample=False)


def long_loop():
    add = torch.compile(lambda x: x + 1, backend="eager", dynamic=False)
    usual, rare = torch.ones(2), torch.ones(3)
    for step in range(30_000):
        add(rare if step == 20_000 else usual)
        if step == 25_000:
            time.sleep(0.5)


def accumulation():
    weight = torch.nn.Parameter(torch.ones(2))
    torch.optim.SGD([weight], lr=0.1)
    square = torch.compile(lambda x: (weight * x).sum(), backend="eager", dynamic=False)
    for size in (2, 2, 2, 2, 2, 2, 1):
        square(torch.ones(size)).backward()


for name in sys.argv[2:]:
    torch._dynamo.reset()
    recorder = start(Path(sys.argv[1]) / name)
    globals()[name]()
    recorder.stop()
