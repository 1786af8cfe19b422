"""What a teacher's sentence asks for. One parser serves speech, the terminal and the page."""

import re
from dataclasses import dataclass
from enum import Enum, auto

MAX_UTTERANCE = 500  # characters


class Verb(Enum):
    TEACH = auto()
    CORRECT = auto()
    NOTHING = auto()
    WHAT = auto()
    WHERE = auto()
    LIST = auto()
    FORGET = auto()
    FORGET_ALL = auto()
    RESTORE = auto()
    RECORD = auto()
    UNDO = auto()
    REDO = auto()
    STOP = auto()
    YES = auto()
    NO = auto()


@dataclass(frozen=True)
class Command:
    verb: Verb
    label: str = ""
    category: str = ""
    old_label: str = ""  # the name that a correction denies


_GAP = r"[\s,.;:!?…–—-]+"
_OPENING = (
    rf"(?:(?:hey|hi|hello|ok|okay|so|now|and|well|um|uh|look|please|robot|i ?cub|ergo ?cub"
    rf"|(?:can|could|would) you|tell me){_GAP})*"
)
_CLOSING = rf"(?:{_GAP}(?:please|thanks|thank you))*(?:[,]\s*(?:robot|i ?cub))?"
_IS = r"(?: is|'s|s)"
_THING = r"(?:this|that|it|here)(?: (?:one|object|thing|here))?"
_IT_IS = rf"(?:{_THING}{_IS}|these are|those are|i(?: am|'m) (?:holding|showing you))"
_NO = rf"(?:(?:no|nope|wrong|actually|not quite|sorry|that{_IS} (?:wrong|not right)){_GAP})+"
_NAME = r"(?P<name>.+?)"
_KIND = rf"(?:{_GAP}(?:(?:and |which )?(?:it|that|which){_IS} )?(?:a )?(?:kind|type|sort) of (?P<kind>.+?))?"
_NAMING = (
    rf"(?:(?:{_IT_IS}(?: (?:called|named))?|(?:we |i )?call (?:this|it|that)|(?:its|the) name is"
    rf"|(?:learn|remember) (?:this|it|that)(?: (?:one|object))? as|learn)[,:]? {_NAME}){_KIND}"
)
_ALL = (
    r"(?:everything|all|it all|them all|all (?:of )?(?:the |your )?objects)(?: (?:that )?you know)?"
)
_FORGET = r"(?:forget|delete|remove|unlearn|erase)(?: about)?"
_PATTERNS = {  # the first that fits decides
    Verb.YES: r"(?:yes|yeah|yep|yup|sure|correct|exactly|y|do it|go ahead)"
    rf"(?:{_GAP}(?:yes|i did|it is|do it|go ahead|correct|forget it|that{_IS} (?:right|correct|it)))*"
    rf"|that{_IS} (?:right|correct)",
    Verb.NO: rf"(?:no|nope|n|wrong|that{_IS} wrong|do not|don't)(?:{_GAP}(?:no|don't|do not|keep it))*",
    Verb.STOP: r"stop(?: (?:it|that|now|learning|teaching|recording))?|cancel(?: (?:it|that))?|abort"
    rf"|never ?mind|(?:that{_IS} )?enough|forget it",
    Verb.UNDO: r"undo(?: (?:it|that|this|the last \w+))?|take (?:that|it) back",
    Verb.REDO: r"redo(?: (?:it|that|this))?",
    Verb.NOTHING: rf"(?:{_NO})?(?:(?:{_IT_IS}|there{_IS}) (?:nothing(?: t?here)?|not an object"
    r"|(?:just |only )?(?:the )?background)|ignore (?:this|that|it))",
    Verb.LIST: r"(?:what|which)(?: objects| things)? (?:do you know|you know|have you learn(?:t|ed)"
    r"|can you recogni[sz]e)(?: so far)?|list(?: (?:the|your|all))?(?: objects)?",
    Verb.WHAT: rf"(?:do you know )?(?:what{_IS} {_THING}(?: called)?|what {_THING} is|what are these"
    r"|what (?:do|can) you see|what am i (?:holding|showing you)|(?:what|which) object is (?:this|that)"
    r"|what do you think (?:this|that|it) is)|do you (?:know|recogni[sz]e) (?:this|that|it)(?: one)?",
    Verb.WHERE: rf"(?:do you know )?(?:where(?:{_IS}| are)?|find|locate|look for|(?:do you )?see)"
    rf" {_NAME}(?: is)?",
    Verb.FORGET_ALL: rf"{_FORGET} {_ALL}",
    Verb.FORGET: rf"{_FORGET} {_NAME}",
    Verb.RESTORE: rf"(?:restore|bring back) {_NAME}",
    Verb.RECORD: rf"record {_NAME}{_KIND}",
    Verb.CORRECT: rf"{_NO}(?:{_IT_IS} not (?P<old>.+?){_GAP})?{_NAMING}",
    Verb.TEACH: _NAMING,
}
_GRAMMAR = {
    verb: re.compile(rf"{_OPENING}(?:{pattern}){_CLOSING}", re.IGNORECASE)
    for verb, pattern in _PATTERNS.items()
}
_ANSWER = re.compile(rf"{_OPENING}{_NAME}{_KIND}{_CLOSING}", re.IGNORECASE)
_ARTICLE = re.compile(r"(?:an?|the|my|our|your|some|another)\s+(?=\S)", re.IGNORECASE)
_QUOTED = re.compile(r"[\"'“‘](.+?)[.,]?[\"'”]")
# Many remarks also start with "this is". A name without an article cannot start with these words.
_NO_NAME = re.compile(
    r"(?:an?|the|not|no|so|very|really|too|just|quite|pretty|all|it|this|that|what|why|how|where|when"
    r"|who|for|from|to|in|on|at|about|like|because|i|you|we|me|mine|yours|going|getting|taking|working"
    r"|been|great|good|bad|fine|nice|cool|fun|funny|true|okay|ok|easy|hard|weird|strange|amazing|late"
    r"|boring|interesting|important|ridiculous|impossible|awesome|terrible|better|time|raining"
    r"|something|anything|everything|nothing|thanks|thank|hello|hi|never|don't)(?:\s|$)",
    re.IGNORECASE,
)
_ABSTRACT = re.compile(
    r"\b(?:problem|mess|joke|idea|mistake|disaster|shame|pity|question|point|issue|waste|nightmare"
    r"|surprise|reason|way|thing|time|day|situation|lot|story|plan|end|test|deal|start)\b",
    re.IGNORECASE,
)


def parse(sentence: str) -> Command | None:
    text = _tidy(sentence)
    for verb, grammar in _GRAMMAR.items():
        if match := grammar.fullmatch(text):
            return _command(verb, match)
    return None


def parse_name(sentence: str) -> Command | None:
    """Parses the answer to "what do you call it?", which may be just the name."""
    match = _ANSWER.fullmatch(_tidy(sentence))
    is_short = match and len(match["name"].split()) <= 4
    return _command(Verb.TEACH, match) if match and is_short else None


def sounds_like_talk(label: str) -> bool:
    """Whether an overheard "this is LABEL" is more likely a remark than a lesson."""
    return bool(_ABSTRACT.search(label)) or len(label.split()) > 5


def _tidy(sentence: str) -> str:
    text = " ".join(sentence[:MAX_UTTERANCE].replace("’", "'").split()).strip(" ,.;:!?…–—-")
    return text.lower() if text.isupper() else text


def _command(verb: Verb, match: re.Match[str]) -> Command | None:
    name, kind, old = (match.groupdict().get(group) or "" for group in ("name", "kind", "old"))
    if verb in (Verb.TEACH, Verb.CORRECT) and _NO_NAME.match(_ARTICLE.sub("x", name, count=1)):
        return None
    return Command(verb, _bare(name), _bare(kind), _bare(old))


def _bare(name: str) -> str:
    if article := _ARTICLE.match(name):
        name = name[article.end() :]
    quoted = _QUOTED.fullmatch(name)
    return quoted[1] if quoted else name.rstrip(" ,.;:!?")
