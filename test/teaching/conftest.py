import asyncio
from functools import partial

import pytest

from icub_recognition.camera.frame import SECOND
from icub_recognition.memory import changes, history
from icub_recognition.teaching.dialogue import Dialogue
from icub_recognition.teaching.dialogue.robot import Located, Seen, guess_of
from icub_recognition.teaching.language.parser import Parser
from icub_recognition.teaching.lessons import Lesson, Lessons
from icub_recognition.teaching.recent import RecentViews
from icub_recognition.teaching.takes import Take
from icub_recognition.views import Box, TrackedObject


class LocalRobot:
    """The dialogue on the real recogniser, with a list of views for a camera and no ROS between."""

    def __init__(self, recognizer, parser):
        self.parser, self.remembered = parser, []
        self.recognizer, self.lessons = recognizer, Lessons(recognizer)
        self.dialogue, self.recent = Dialogue(self), RecentViews()
        self.replies, self.now, self.clicked, self.frames = [], 0.0, 0, []

    @property
    def known(self):
        return self.recognizer.labels

    def show(self, *tracks, first_id=1):
        """Each track is a list of views, 0.2 s apart. The tracks stand side by side."""
        self.frames = [
            [
                TrackedObject(first_id + n, Box(200 * n, 0, 99, 99), view)
                for n, view in enumerate(views)
            ]
            for views in zip(*tracks, strict=True)
        ]
        self.play(self.recent.add)

    def play(self, offer):
        for objects in self.frames:
            self.now += 0.2
            offer(round(self.now * SECOND), objects, self.now)

    def hear(self, *sentences, spoken=False, after=0.3):
        for sentence in sentences:
            self.now += after
            self.recent.add(0, self.frames[-1], self.now)
            asyncio.run(self.dialogue.hear(sentence, self.now, spoken))
        return self.replies[-1] if self.replies else None

    def learn(self, take, **fields):
        request = take.request
        lesson = Lesson(take.id, request.label, request.category, take.views, take.frames, **fields)
        outcome = self.lessons.learn(lesson)
        self.recognizer.finish_learning()
        self.recent.note_take(take)
        return outcome

    # The methods of teaching.dialogue.robot.Robot

    def say(self, text):
        self.dialogue.echoes.note_reply(text, self.now)
        self.replies.append(text)

    async def understand(self, sentence):
        return self.parser.parse(sentence)

    def in_view(self):
        return list(filter(None, map(self.last_answer, self.frames[-1])))

    async def locate(self, search):
        ids = {known.label: known.id for known in self.recognizer.objects}
        seen = [one.label for one in self.in_view() if one.label]
        return [Located(ids[label], label, True, "", 0) for label in seen] + self.remembered

    def snapshot(self):
        return self.recent.snapshot(self.now)

    def last_answer(self, tracked):
        answer = self.recognizer.name(tracked.view)
        guess = guess_of(answer.label, answer.confidence, answer.candidates)
        return (
            None
            if answer.is_background
            else Seen(tracked, answer.label or "", answer.category or "", guess)
        )

    def use_choice(self):
        clicked, self.clicked = self.clicked, 0
        return clicked

    def stop(self):
        return False

    async def objects(self, forgotten=False):
        return (
            self.recognizer.store.objects(True) if forgotten else self.recognizer.classifier.objects
        )

    async def last_change(self):
        return history.next_to_undo(self.recognizer.store)

    def require_idle(self):
        pass

    async def run_take(self, request, on_hint):
        take = Take(request, self.now)
        self.play(lambda *frame: (self.recent.add(*frame), take.offer(*frame)))
        return self.learn(take)

    async def correct(self, correction):
        return self.learn(
            correction.take, is_correction=True, followed_takes=correction.followed_takes
        )

    async def change(self, function, *arguments):
        return self.recognizer.change(function, *arguments)

    def __getattr__(self, name):
        """The other methods are the changes of the same names."""
        return partial(self.change, getattr(changes, name))


@pytest.fixture(scope="session")
def parser():
    return Parser()


@pytest.fixture
def local_robot(recognizer, parser):
    return LocalRobot(recognizer, parser)
