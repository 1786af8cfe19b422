"""Say what is wrong with the running nodes, and what to type next. Takes namespace:=NS."""

from argparse import ArgumentParser, Namespace

from icub_recognition.cli import options


def add_arguments(parser: ArgumentParser) -> None:
    pass


def run(arguments: Namespace) -> int:
    from icub_recognition.nodes.clients.doctor import examine

    findings = examine(options.given_settings(arguments).get("namespace", ""))
    for level, text in findings:
        print(f"[{level}] {text}")
    return int(any(finding.level == "FAULT" for finding in findings))
