"""Hands each sentence to the open question, or to the part of the dialogue that obeys it."""

from collections.abc import Awaitable, Callable

from icub_recognition.errors import Error, InputError
from icub_recognition.teaching.dialogue.answers import Answers
from icub_recognition.teaching.dialogue.echoes import Echoes
from icub_recognition.teaching.dialogue.edits import Edits
from icub_recognition.teaching.dialogue.instruction import Instruction
from icub_recognition.teaching.dialogue.questions import (
    LEFT_AS_IS,
    Action,
    Question,
    Questions,
    Turn,
)
from icub_recognition.teaching.dialogue.robot import Robot
from icub_recognition.teaching.language.commands import MAX_UTTERANCE, Command, Intent

_WORTH_A_REPLY = 0.5  # a confidence; speech that has less is taken for talk in the room
_EXAMPLE = 'Try "this is a mug", "what is this?" or "help".'
# It has no examples, since a person who repeated one would be taken for the robot's echo.
_SPOKEN_HELP = (
    "Show me an object and tell me its name, or correct me. Ask me about the things in view, or for "
    "the place of one. I can also rename, merge and forget objects, and take changes back."
)
_HELP = (
    'Show me an object, and say "this is a mug". If I name it wrongly, say "no, it\'s a bowl". '
    'Among several, click one, or say "the left one is a cup". Ask me "what is this?", "what\'s on '
    'the table?", "is there a cup?", "where is the mug?" or "what do you know?". I also follow '
    '"rename the mug to tea mug", "the mug is a kind of cup", "merge the mug into the cup", '
    '"forget the mug", "undo" and "stop". Put an unusual name in quotes.'
)


class Dialogue:
    """No reply holds a "yes", since the robot may hear itself say it."""

    def __init__(self, robot: Robot) -> None:
        self.echoes = Echoes()
        self._robot = robot
        self._questions = questions = Questions(robot.say)
        self._instruction = instruction = Instruction(robot, questions)
        answers, edits = Answers(robot, questions, instruction), Edits(robot, questions)
        self._handlers: dict[Intent, Callable[[Command, Turn], Awaitable[None]]] = {
            Intent.TEACH: instruction.teach,
            Intent.RECORD: instruction.teach,
            Intent.CORRECT: instruction.correct,
            Intent.DENY: instruction.deny,
            Intent.BACKGROUND: instruction.ignore,
            Intent.WHAT_IS_THIS: answers.what_is_this,
            Intent.IS_THIS: answers.is_this,
            Intent.IS_THERE: answers.where,
            Intent.WHERE: answers.where,
            Intent.HOW_MANY: answers.how_many,
            Intent.WHAT_IS_IN_VIEW: answers.what_is_in_view,
            Intent.WHAT_DO_YOU_KNOW: answers.what_do_you_know,
            Intent.RENAME: edits.rename,
            Intent.SET_CATEGORY: edits.set_category,
            Intent.MERGE: edits.merge,
            Intent.FORGET: edits.forget,
            Intent.FORGET_EVERYTHING: edits.forget_everything,
            Intent.RESTORE: edits.restore,
            Intent.UNDO: edits.undo,
            Intent.REDO: edits.redo,
        }

    async def hear(self, sentence: str, now: float, spoken: bool) -> None:
        if sentence.strip():
            await self._saying_errors(self._follow(Turn(now, spoken, sentence)))

    async def point_at(self, track_id: int, now: float) -> None:
        """A click on an object answers the question "which one do you mean?"."""
        turn = Turn(now, spoken=False)
        question = self._questions.open_at(turn)
        if track_id and question and question.on_click and (action := question.on_click(track_id)):
            self._questions.close()
            await self._saying_errors(self._follow_click(action, turn))

    async def _follow_click(self, action: Action, turn: Turn) -> None:
        self._robot.use_choice()
        await action(turn)

    async def _saying_errors(self, work: Awaitable[None]) -> None:
        try:
            await work
        except Error as error:
            self._robot.say(str(error))

    async def _follow(self, turn: Turn) -> None:
        if len(turn.sentence) > MAX_UTTERANCE:
            raise InputError(f"I cannot follow more than {MAX_UTTERANCE} characters at once.")
        if turn.sentence.strip(" .!").lower() == "stop":  # it must not wait for the network
            self._stop(turn)
            return
        command = await self._robot.understand(turn.sentence)
        self._questions.require_no_stop_since(turn)
        question = self._questions.open_at(turn)
        if self._is_echo(turn, question):
            return
        if question and (action := question.on_answer(command)):
            self._questions.close()
            await action(turn)
        elif command.intent is Intent.STOP or (
            command.intent is Intent.UNDO and question and question.is_proposal
        ):
            self._stop(turn)
        elif command.intent is Intent.UNDO and self._instruction.stop():
            self._questions.close()  # the take says how it ended
        elif turn.spoken and command.confidence < _WORTH_A_REPLY:
            self._questions.stop_listening()
        elif handler := self._handlers.get(command.intent):
            self._questions.close()
            await handler(command, turn)
        else:
            self._reply_to_the_rest(command, question, turn)

    def _is_echo(self, turn: Turn, question: Question | None) -> bool:
        # "Left", or an object's name, is a part of the question that it answers.
        may_be_choice = question and question.on_click and len(turn.sentence.split()) <= 2
        return turn.spoken and not may_be_choice and self.echoes.is_echo(turn.sentence, turn.now)

    def _stop(self, turn: Turn) -> None:
        question = self._questions.open_at(turn)
        self._questions.stop(turn)
        if self._instruction.stop():
            return  # the take says how it ended
        if question:
            self._robot.say(LEFT_AS_IS)
        elif not turn.spoken:
            self._robot.say("I am not learning anything.")

    def _reply_to_the_rest(self, command: Command, question: Question | None, turn: Turn) -> None:
        say = self._robot.say
        if command.intent is Intent.HELP:
            say(_SPOKEN_HELP if turn.spoken else _HELP)
        elif command.intent is Intent.SEVERAL:
            say('Please name one object at a time, as in "the left one is a mug".')
        elif question and command.intent is Intent.NO:
            self._questions.close()
            say(LEFT_AS_IS)
        elif question and (question.on_click or not turn.spoken):
            say(f"Sorry, I did not understand. {question.reminder}")
        elif turn.spoken:  # other talk in the room is not meant for the robot
            self._questions.stop_listening()
        elif command.intent in (Intent.YES, Intent.NO):
            say("I have no question open.")
        else:
            say(f"Sorry, I did not understand. {_EXAMPLE}")
