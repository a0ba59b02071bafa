"""Queues the messages for the user, the most pressing first."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, get_args

from PySide6.QtCore import QObject, Signal

from kmeans_core.base.notices import Fix, Notice, UserError
from kmeans_core.tables.inputs import Input
from kmeans_gui.document.notice_ranks import rank_of

MessageLevel = Literal["error", "done", "info"]

# What a message is about. A newer message on a topic replaces the older ones.
Topic = Literal["event", "recovery", "work", "fit", "table", "result", "verdict", "backup"]
_ORDER: tuple[Topic, ...] = get_args(Topic)
# The messages on these topics are ranked together, after those that answer what the user just did.
_RANKED: tuple[Topic, ...] = ("table", "result", "verdict", "backup")
_ABOUT_THE_APP: tuple[Topic, ...] = ("recovery", "backup")


@dataclass(frozen=True)
class Message:
    notice: Notice
    level: MessageLevel = "info"
    # The file that the message's buttons would read again, if it is not the open one.
    input: Input | None = None


class Messages(QObject):
    changed = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._topics: dict[Topic, list[Message]] = {}
        self._dismissed: set[str] = set()

    @property
    def all(self) -> list[Message]:
        return self.on(_ORDER)

    def on(self, topics: Iterable[Topic]) -> list[Message]:
        """Return the messages on these topics that were not dismissed, the most pressing first."""
        ranked = [
            (rank_of(message.notice.name) if topic in _RANKED else -1, message)
            for topic in topics
            for message in self._topics.get(topic, [])
        ]
        waiting = (message for _, message in sorted(ranked, key=lambda pair: pair[0]))
        return [message for message in waiting if message.notice.text not in self._dismissed]

    def tell(self, topic: Topic, notices: Iterable[Notice] = ()) -> None:
        self._put(topic, [Message(notice) for notice in notices])

    def add(self, topic: Topic, notices: Iterable[Notice]) -> None:
        """Show these notices ahead of the earlier ones on the same topic."""
        self._put(topic, [*map(Message, notices), *self._topics.get(topic, [])])

    def confirm(self, name: str, words: str, *offers: Fix) -> None:
        """Say that what the user asked for is done."""
        self._put("event", [Message(Notice(name, words, offers), "done")])

    def tell_error(self, topic: Topic, error: UserError, input: Input | None = None) -> None:
        self._put(topic, [Message(Notice("error", str(error), error.fixes), "error", input)])

    def dismiss(self, message: Message) -> None:
        """Hide a message. A notice stays hidden through reruns, and an error may come again."""
        for topic in ("event", "work", "fit", *_ABOUT_THE_APP):
            if message in self._topics.get(topic, []):
                self._put(topic, [kept for kept in self._topics[topic] if kept != message])
                return
        self._dismissed.add(message.notice.text)
        self.changed.emit()

    def clear(self) -> None:
        """Forget all that was said about the open table."""
        self._topics = {topic: self._topics.get(topic, []) for topic in _ABOUT_THE_APP}
        self._dismissed.clear()
        self.changed.emit()

    def _put(self, topic: Topic, messages: list[Message]) -> None:
        if messages or self._topics.get(topic):
            self._topics[topic] = messages
            self.changed.emit()
