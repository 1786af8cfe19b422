"""The first download, from a mirror of the hub on loopback."""

import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

FETCH = """
from icub_recognition.networks.hub import find_weights
from icub_recognition.networks.specs import MOBILENET
print(find_weights(MOBILENET.weights, None).read_text())
"""


class Mirror(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.send_response(200)
        self.send_header("X-Repo-Commit", self.path.split("/")[4])
        self.send_header("ETag", '"abc"')
        self.send_header("Content-Length", "7")
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        self.wfile.write(b"weights")


def test_the_timeout_that_mirrors_advise_does_not_stop_a_download(tmp_path):
    with HTTPServer(("127.0.0.1", 0), Mirror) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        environment = os.environ | {
            "HF_ENDPOINT": f"http://localhost:{server.server_port}",
            "HF_HOME": str(tmp_path),
            "HF_HUB_ETAG_TIMEOUT": "1500000000",
        }
        said = subprocess.check_output([sys.executable, "-c", FETCH], env=environment, text=True)
        server.shutdown()
    assert said == "weights\n"
