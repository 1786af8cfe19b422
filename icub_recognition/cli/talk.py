"""Teach and ask the running robot by typing. Takes namespace:=NS."""

from argparse import ArgumentParser, Namespace

from icub_recognition.cli import options


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("sentences", nargs="*", metavar="SENTENCE", help="say these, then end")


def run(arguments: Namespace) -> None:
    from icub_recognition.nodes.clients.talk import talk

    talk(options.given_settings(arguments).get("namespace", ""), arguments.sentences)
