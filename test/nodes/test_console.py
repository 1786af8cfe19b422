import select
import shutil
import socket
import threading
from contextlib import contextmanager, suppress
from dataclasses import replace
from socketserver import ThreadingTCPServer

import cv2
import numpy as np
import pytest

from icub_recognition.simulation.props import object_faces
from icub_recognition.simulation.simulator import laid_table
from icub_recognition.srv import ForgetObject, LearnObject, RenameObject
from support import RGBD, view_of

NASTY = "<img src=x onerror=alert(1)>"
LOOKING_DOWN = replace(RGBD, tilt=-0.35)


@contextmanager
def open_page(robot, port=None, **device):
    playwright = pytest.importorskip("playwright.sync_api")
    if not shutil.which("chromium"):
        pytest.skip("chromium is not installed")
    with playwright.sync_playwright() as driver:
        tabs = driver.chromium.launch(executable_path=shutil.which("chromium")).new_context(
            **device
        )
        address, faults = f"http://127.0.0.1:{port or robot.system.console_port}/", []
        tabs.on("weberror", lambda error: faults.append(error.error))
        tabs.on(
            "console", lambda line: "Content Security" in line.text and faults.append(line.text)
        )
        tabs.on(
            "request",
            lambda r: r.url.startswith((address, "blob:", "data:")) or faults.append(r.url),
        )
        page = tabs.new_page()
        page.goto(address)
        yield page
        assert not faults


class Tunnel(ThreadingTCPServer):
    """Forwards a port as `ssh -L` does, and can be cut."""

    daemon_threads = True

    def __init__(self, port):
        super().__init__(("127.0.0.1", 0), None)
        self.target, self.is_cut = ("127.0.0.1", port), False
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def finish_request(self, near, _):
        with suppress(OSError), socket.create_connection(self.target) as far:
            while not self.is_cut:
                ready = select.select([near, far], [], [])[0][0]
                if not (data := ready.recv(65536)):
                    return
                (far if ready is near else near).sendall(data)

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


def say(page, text):
    page.get_by_label("Say something").fill(text)
    page.keyboard.press("Enter")


@pytest.fixture
def page(robot):
    with open_page(robot) as opened:
        yield opened


def test_teach_and_manage_an_object_by_keyboard(robot, page):
    robot.show("red book")
    picture = page.get_by_alt_text("What the robot sees")
    robot.wait_for(lambda: picture.evaluate("image => image.naturalWidth") == 320, "the picture")
    page.get_by_role("button", name="Choose the unknown object").press("Enter")
    page.keyboard.type(NASTY)
    page.keyboard.press("Enter")
    page.get_by_role("log").get_by_text(f"I learnt {NASTY}").wait_for()
    page.get_by_text("frames/s").wait_for()
    views = robot.known()[NASTY].views

    page.locator("#objects button").press("Enter")
    page.get_by_role("button", name="Delete this view").first.press("Enter")
    robot.wait_for(lambda: robot.known()[NASTY].views == views - 1, "one view fewer")
    page.get_by_role("dialog").get_by_label("Name").fill("novel")
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Choose novel").wait_for()

    page.get_by_label("Say something").fill("what is this?")
    page.keyboard.press("Enter")
    page.get_by_role("log").get_by_text("I see novel.").wait_for()

    page.on("dialog", lambda question: question.accept())
    page.locator("#objects button", has_text="novel").press("Enter")
    page.get_by_role("button", name="Forget", exact=True).press("Enter")
    page.get_by_role("button", name="Restore novel").press("Enter")
    page.locator("#objects button", has_text="novel").wait_for()


def test_an_open_editor_stays_with_its_object_and_the_history_undoes(robot, page):
    page.get_by_text("This is a scratch memory").wait_for()
    for name, label in (("red book", "atlas"), ("blue can", "can")):
        robot.show(name)
        robot.learn(label)
    page.locator("#objects button", has_text="atlas").click()
    robot.call(RenameObject, "rename_object", label="atlas", new_label="novel")
    robot.call(RenameObject, "rename_object", label="can", new_label="atlas")
    page.on("dialog", lambda question: question.accept())
    page.get_by_role("button", name="Forget", exact=True).click()
    undo = page.locator("#history").get_by_role("button", name="Undo forgetting novel")
    undo.wait_for()
    assert list(robot.known()) == ["atlas"]
    undo.dblclick()
    page.locator("#objects button", has_text="novel").click()
    assert list(robot.known()) == ["atlas", "novel"]
    page.get_by_label("Is the same object as").select_option(label="atlas")
    page.get_by_role("button", name="Merge", exact=True).click()
    page.locator("#notice", has_text="Merged 'novel' into 'atlas'.").wait_for()


@contextmanager
def page_on_a_table(start_robot):
    """On a slow CPU, the first searches take longer than the browser would wait."""
    with start_robot(console=True, scene="table", take_duration=1) as robot:
        robot.frame_shown = LOOKING_DOWN.frame(laid_table(("red book", "blue can")), 0)
        robot.wait_for(lambda: len(robot.answers[-1].objects) == 2, "both objects", 120)
        with open_page(robot) as page:
            yield robot, page


@pytest.mark.long
def test_a_typed_lesson_is_about_the_clicked_object(start_robot):
    with page_on_a_table(start_robot) as (robot, page):
        page.get_by_role("button", name="Choose the unknown object").nth(1).click()
        _, less_prominent = robot.answers[-1].objects
        page.get_by_label("Say something").fill("this is a prize")
        page.keyboard.press("Enter")
        robot.hears("I learnt prize")
        robot.wait_for(
            lambda: [one.label for one in robot.answers[-1].objects] == ["", "prize"], "its name"
        )
        assert robot.answers[-1].objects[1].track_id == less_prominent.track_id


@pytest.mark.long
def test_no_other_object_is_taught_in_place_of_a_clicked_one_that_has_gone(start_robot):
    with page_on_a_table(start_robot) as (robot, page):
        targets = page.get_by_role("button", name="Choose the unknown object")
        targets.nth(1).wait_for()
        max(targets.all(), key=lambda target: target.bounding_box()["x"]).click()
        page.get_by_role("button", name="Choose the unknown object", pressed=True).wait_for()
        can = object_faces("blue can")[0].owner
        faces = laid_table(("red book", "blue can"))
        robot.frame_shown = LOOKING_DOWN.frame([face for face in faces if face.owner != can], 0)
        page.locator("#take-text", has_text="is lost").wait_for()
        page.keyboard.type("prize")
        page.keyboard.press("Enter")
        page.locator("#notice", has_text="choose it again").wait_for()
        assert not robot.known()
        targets.click()
        page.keyboard.press("Enter")
        robot.hears("I learnt prize")


@pytest.mark.long
def test_a_box_dragged_over_the_picture_chooses_what_no_scene_proposed(start_robot):
    with start_robot(console=True, take_duration=1) as robot, open_page(robot) as page:
        drag_around_the_teachers_head(robot, page)
        page.get_by_role("button", name="Choose the unknown object", pressed=True).wait_for()
        page.keyboard.type("teacher")
        page.keyboard.press("Enter")
        robot.hears("I learnt teacher")
        robot.names("teacher")


def drag_around_the_teachers_head(robot, page):
    picture = page.get_by_alt_text("What the robot sees")
    robot.wait_for(lambda: picture.evaluate("image => image.naturalWidth") == 320, "the picture")
    place = picture.bounding_box()
    page.mouse.move(place["x"] + 0.2 * place["width"], place["y"] + 0.12 * place["height"])
    page.mouse.down()
    page.mouse.move(place["x"] + 0.4 * place["width"], place["y"] + 0.4 * place["height"])
    page.mouse.up()


def test_a_late_answer_does_not_take_the_keyboard_away(robot, page):
    robot.show("red book")
    views, held = robot.learn("book", duration=2.0).views, []
    page.route("**/api/delete_view", lambda route: held.append(route))
    page.locator("#objects button").press("Enter")
    delete = page.get_by_role("button", name="Delete this view")
    delete.first.press("Enter")
    page.keyboard.press("Enter")  # an impatient second press
    page.get_by_role("dialog").get_by_label("Name").fill("novel")
    while not held:
        page.wait_for_timeout(20)
    held[0].continue_()
    delete.nth(views - 1).wait_for(state="detached")
    page.keyboard.press("Enter")
    page.locator("#objects button", has_text="novel").wait_for()
    assert (len(held), robot.known()["novel"].views) == (1, views - 1)


def test_a_refresh_of_the_lists_leaves_the_focus_where_it_is(robot, page):
    robot.show("red book")
    for label in ("atlas", "diary"):
        robot.learn(label)
    robot.call(ForgetObject, "forget_object", label="diary")
    page.get_by_role("button", name="Restore diary").focus()
    robot.call(ForgetObject, "forget_object", label="atlas")
    page.get_by_role("button", name="Restore atlas").wait_for()
    page.keyboard.press("Enter")
    page.locator("#objects button", has_text="diary").wait_for()


def test_two_tabs_through_a_forwarded_port_follow_drops_and_restarts(robot):
    with (
        Tunnel(robot.system.console_port) as tunnel,
        open_page(robot, tunnel.server_address[1]) as page,
    ):
        (other := page.context.new_page()).goto(page.url)
        robot.show("red book")
        views = robot.learn("Arla Standard Milk", duration=2.0).views
        for tab in (page, other):
            tab.locator("#objects button").click()
        page.get_by_role("button", name="Delete this view").first.dblclick(delay=150)
        other.locator("#views li").nth(views - 1).wait_for(state="detached")
        assert other.locator("#views li").count() == views - 1
        other.get_by_role("dialog").get_by_role("button", name="Undo").click()
        page.locator("#views li").nth(views - 1).wait_for()
        page.get_by_role("button", name="Enlarge this view").first.click()
        assert page.locator("#large-view .mask").bounding_box()["width"] > 320
        for _ in range(2):
            page.keyboard.press("Escape")
        page.get_by_label("Filter").fill("milk arla")
        page.locator("#objects button", has_text="in view").wait_for()
        page.get_by_label("Filter").fill("oat")
        page.get_by_text("No known object matches").wait_for()

        lines = page.locator("#lines li").count()
        tunnel.is_cut = True
        page.get_by_text("Not connected").wait_for()
        say(page, "what do you know?")
        page.locator("#notice.failed").wait_for()
        tunnel.is_cut = False
        page.get_by_text("frames/s").wait_for()
        assert page.locator("#lines li").count() == lines
        assert page.get_by_label("Say something").input_value() == "what do you know?"

        robot.system.launcher.processes["console"].kill()
        robot.wait_for(lambda: robot.system.log().count("The console is at") == 2, "a restart")
        page.get_by_text("frames/s").wait_for()
        page.keyboard.press("Enter")
        for tab in (page, other):
            tab.locator("#lines li", has_text="I know Arla Standard Milk.").wait_for()


def test_photos_export_import_and_findings(robot, page, tmp_path):
    view = view_of("blue can", 0)
    cut_out = cv2.imencode(".png", np.dstack([view.image[..., ::-1], view.mask]))[1].tobytes()
    photo = {"name": "../can.png", "mimeType": "image/png", "buffer": cut_out}
    for label in ("can", "湯のみ"):
        page.locator("#teach").get_by_label("Name").fill(label)
        page.locator("#photos").set_input_files([photo | {"buffer": b"no picture"}])
        page.locator("#notice.failed", has_text="can.png").wait_for()
        page.locator("#photos").set_input_files([photo])
        page.locator("#objects button", has_text=label).wait_for()
    page.once("dialog", lambda question: question.accept("many"))
    page.locator("#photos").set_input_files([photo] * 51)
    page.locator("#notice.failed", has_text="50 files").wait_for()

    robot.show("blue can")
    page.get_by_text("Why these names?").click()
    page.locator("#reasons li", has_text="Runner-up").locator(".mask").wait_for()
    page.get_by_text("Check the memory").click()
    page.get_by_role("button", name="Merge them").click()
    page.locator("#objects button", has_text="2 views").wait_for()

    with page.expect_download() as download:
        page.get_by_role("button", name="Export").click()
    download.value.save_as(tmp_path / "objects.zip")
    robot.call(ForgetObject, "forget_object", everything=True)
    page.get_by_text("Nothing has been taught yet.", exact=True).wait_for()
    page.locator("#import").set_input_files(tmp_path / "objects.zip")
    page.locator("#objects button", has_text="2 views").wait_for()


def test_on_a_phone_a_take_shows_its_sides_and_nothing_scrolls_sideways(robot):
    phone = {"viewport": {"width": 360, "height": 740}, "has_touch": True, "is_mobile": True}
    with open_page(robot, **phone) as page:
        robot.show("red book")
        call = robot.client.start_call(LearnObject, "learn_object", label="w" * 100, duration=60.0)
        page.locator("#sides .mask").nth(1).wait_for()
        page.get_by_role("button", name="Stop").tap()
        assert not robot.wait_for(call.result, "the take's end").success
        robot.learn("w" * 100)
        page.locator("#objects button").wait_for()
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        assert page.locator("#teach").get_by_label("Name").bounding_box()["width"] > 150
