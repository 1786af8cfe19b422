"""The console's HTTP server: what it refuses, and where it listens."""

import json
import socket
from http.client import HTTPConnection

import pytest

from benchmarks.system import running


@pytest.mark.parametrize(
    ("headers", "status"), [({}, 413), ({"Origin": "http://other.example"}, 403)]
)
def test_an_upload_past_the_limit_is_refused_before_it_is_read(robot, headers, status):
    connection = HTTPConnection("127.0.0.1", robot.system.console_port)
    headers |= {"Content-Type": "application/json", "Content-Length": 10**8}
    connection.request("POST", "/api/upload_photos", headers=headers)
    assert connection.getresponse().status == status


@pytest.mark.parametrize(
    ("headers", "body", "status"),
    [
        ({}, {}, 200),
        ({"Host": "localhost:9000", "Origin": "http://localhost:9000"}, {}, 200),
        ({"Origin": "http://other.example"}, {}, 403),
        ({"Origin": "http://127.0.0.1:1"}, {}, 403),
        ({"Host": "other.example", "Origin": "http://other.example"}, {}, 403),
        ({"Content-Type": "text/plain"}, {}, 403),
        ({}, {"text": "x" * 20_000}, 413),
        ({}, ["not", "fields"], 400),
    ],
)
def test_only_its_own_page_is_answered(robot, headers, body, status):
    connection = HTTPConnection("127.0.0.1", robot.system.console_port)
    connection.request(
        "POST", "/api/objects", json.dumps(body), {"Content-Type": "application/json"} | headers
    )
    response = connection.getresponse()
    assert response.status == status
    assert response.getheader("Access-Control-Allow-Origin") is None


@pytest.mark.parametrize("label", [5, None, "\ud800"])
def test_a_field_of_the_wrong_type_does_no_harm(robot, label):
    robot.show("red book")
    book = robot.learn("book", duration=0.5).object_id
    status, answer = robot.system.post("rename", object_id=book, new_label=label)
    assert status in (400, 409)
    assert answer["error"]
    assert [known["label"] for known in robot.system.post("objects")[1]["objects"]] == ["book"]


def test_it_takes_a_free_port_when_its_own_is_busy():
    with socket.create_server(("127.0.0.1", 0)) as busy:
        port = busy.getsockname()[1]
        with running(nodes="console", console_port=port) as system:
            assert system.console_port != port
