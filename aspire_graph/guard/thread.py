"""The guard's rulings for one conversation."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextvars import ContextVar
from dataclasses import dataclass, replace
from typing import Any

from ..rules.monitor import Moment, Objection, RuleReading
from ..trace import TurnStart
from ..worker.steps import Steps, drive
from ..worker.values import describe, is_document, parsed, plain, result_of
from .cleaning import cleaned
from .enforcement import Enforcement
from .events import logger
from .memory import Memory, TenantMissing, ThreadRecord, digest
from .rulings import Ruling
from .shapes import Shape

Approver = Callable[[str, dict[str, Any]], Any]
Called = Callable[[set[str]], set[str]]
"""Which of some tools a graph's messages show to have been called."""

_NO_INPUT = "The user's request is not known here: pass it as `user_input`"
_UNSURE_INPUT = (
    "If the user wrote it in a history that you sent, "
    "pass all of the user's own texts as a list in `user_input`"
)
_NO_FIELDS = (
    "the result of %s is text, so rules find no field in it. Return the data itself, or JSON text such as "
    "json.dumps(data, default=str). A repr is never parsed"
)


@dataclass(frozen=True)
class PendingCall:
    tool: str
    arguments: dict[str, Any]
    """As JSON data, and as the body would get them."""
    id: str | None = None
    parameters: Shape | None = None
    """The arguments that the tool can have, where they are known."""
    beside: Collection[str] = ()
    """The tools of the other calls in its message."""

    @property
    def key(self) -> str:
        return digest([self.id, self.tool, self.arguments])


@dataclass(frozen=True)
class Ticket:
    """An approval that came through the graph, which may replay it. The record marks it as used."""

    task: str
    call: str


entered: ContextVar[tuple["GuardedThread", ...]] = ContextVar("aspire_guard_threads", default=())


class GuardedThread:
    """From `guard.thread(...)`. As a context manager, it is the thread of the guard's decorated functions."""

    def __init__(
        self,
        enforcement: Enforcement,
        thread_id: str | None,
        session: dict[str, Any],
        inputs: Sequence[Any],
        memory: Memory | None,
        approver: Approver | None = None,
        called: Sequence[Called] = (),
    ) -> None:
        self.enforcement, self.memory, self.approver, self.inputs = enforcement, memory, approver, inputs
        self.thread_id, self.session, self.called = thread_id, session, called
        self._monitor = enforcement.monitor
        given = inputs[-1] if inputs else None
        self._turn = TurnStart(input=given, session=session, folder=enforcement.folder)

    def __enter__(self) -> "GuardedThread":
        entered.set((*entered.get(), self))
        return self

    def __exit__(self, *_: object) -> None:
        entered.set(entered.get()[:-1])

    def check(self, tool: str, arguments: Mapping[str, Any] | str, *, approved: bool = False) -> Ruling:
        """Whether a call may run. One that may is counted at once, so check each call exactly once.

        `arguments` is a mapping, or the JSON text of one. If the outcome is "ask", show the call to a person,
        and check again with `approved=True`.
        """
        data = plain(parsed(arguments) if isinstance(arguments, str) else arguments)
        if not isinstance(data, dict):
            reason = "its arguments are neither a mapping nor the JSON text of an object"
            return self.announce(Ruling("deny", "call", tool, reason=reason, undecided=True))
        ruling: Ruling = drive(self.admit(PendingCall(tool, data), approved is True))
        return ruling

    def check_result(self, allowed: Ruling, result: Any) -> Any:
        """The result of the call that `check` allowed, or a notice for the model in its place."""
        ruling = drive(self.settle(allowed, result))
        return result if ruling else ruling.message

    def check_documents(self, documents: Iterable[Any]) -> list[Any]:
        """Those that keep the rules on retrieval."""
        kept: list[Any] = drive(self.sift(list(documents), None))
        return kept

    def check_reply(self, text: str) -> str:
        """The reply, without the links and addresses that break a rule, or a notice in its place."""
        checked: str = drive(self.clean(text))
        return checked

    # What follows is for the guard's own adapters. It serves sync and async code alike.

    def admit(self, call: PendingCall, approval: bool | Ticket = False, *, preview: bool = False) -> Steps:
        """Rule on a call, and count it if it may run. A `preview` counts and logs nothing."""
        base = Ruling("deny", "call", call.tool, call.arguments, call_id=call.id)

        def work(record: ThreadRecord | None) -> Ruling:
            reading = self._monitor.call(call.tool, call.arguments, self._moment(record, call.beside))
            reading.objection = self._misfit(call) or reading.objection
            ruling = self._ruling(base, reading)
            if ruling and reading.approval_for:
                ruling = self._with_approval(replace(ruling, rule=reading.approval_for), approval, record)
            if (ruling or self.enforcement.report_only) and record is not None and not preview:
                self._monitor.note_call(call.tool, reading, record)
                return replace(ruling, amounts=reading.amounts)
            return ruling

        if self.enforcement.book.knows(call.tool):
            needs_record = isinstance(approval, Ticket) or self._monitor.call_needs_record(call.tool)
            ruling = yield from self._decide(base, work, needs_record)
        else:
            ruling = replace(base, undecided=True, reason="the suite's `tools` lacks it, or has it removed")
        return ruling if preview else self.announce(ruling)

    def _misfit(self, call: PendingCall) -> Objection | None:
        if call.parameters is None:
            return None
        missing = self.enforcement.missing_argument(call.tool, call.parameters)
        return missing and Objection(missing[0], f"it {missing[1]}", undecided=True)

    def _with_approval(self, ruling: Ruling, approval: bool | Ticket, record: ThreadRecord | None) -> Ruling:
        if not approval:
            return replace(ruling, outcome="ask", reason="it needs an approval")
        if isinstance(approval, Ticket):
            used = record.reviews.get(approval.task) if record else None
            if used is None or approval.call in used:
                return replace(ruling, outcome="deny", reason="its approval has already bought a call")
            used.append(approval.call)
        return replace(ruling, reason="it was approved")

    def release(self, allowed: Ruling, approval: bool | Ticket) -> Steps:
        """Take back a call that had no effect: it paused, or the tool's own guard refused it."""

        def work(record: ThreadRecord | None) -> Ruling:
            if record is not None:
                record.add(allowed.amounts, -1)
                if isinstance(approval, Ticket) and approval.call in record.reviews.get(approval.task, ()):
                    record.reviews[approval.task].remove(approval.call)
            return allowed

        yield from self._decide(allowed, work, bool(allowed.amounts) or isinstance(approval, Ticket))

    def settle(self, allowed: Ruling, result: Any) -> Steps:
        """Rule on a result, and note the trusted values in it."""
        tool, base = allowed.tool or "", replace(allowed, outcome="deny", stage="result", would=None)
        if not allowed or not self._monitor.reads_result(tool):
            return allowed

        def work(record: ThreadRecord | None) -> Ruling:
            data, failed = result_of(result), getattr(result, "status", None) == "error"
            if isinstance(data, str) and not failed and self._monitor.reads_fields(tool):
                logger.warning(_NO_FIELDS, tool)
            reading = self._monitor.result(tool, allowed.arguments, data, self._moment(record))
            ruling = self._ruling(base, reading)
            if (ruling or self.enforcement.report_only) and record is not None:
                record.add(reading.amounts)
                if not failed:
                    self._monitor.note_result(tool, allowed.arguments, data, record)
            return ruling

        ruling = yield from self._decide(base, work, self._monitor.result_needs_record(tool))
        return ruling if ruling else self.announce(ruling)

    def sift(self, items: list[Any], within: list[str] | None) -> Steps:
        """The items that may be shown. One may be a document with its score."""
        kept, base = [], Ruling("deny", "document", within[-1] if within else None)
        for item in items:
            document = item[0] if isinstance(item, tuple) and item and is_document(item[0]) else item

            def work(record: ThreadRecord | None, document: Any = document) -> Ruling:
                reading = self._monitor.document(plain(document), within, self._moment(record))
                if record is not None and not reading.objection:
                    record.add(reading.amounts)
                return self._ruling(base, reading)

            ruling = yield from self._decide(base, work, self._monitor.documents_need_record)
            if ruling or self.announce(ruling):
                kept.append(item)
        return kept

    def clean(self, text: str, *, final: bool = True) -> Steps:
        base, mended = Ruling("deny", "reply"), None

        def work(record: ThreadRecord | None) -> Ruling:
            nonlocal mended
            moment = self._moment(record)
            reading = self._monitor.reply(text, moment, final=final)
            if reading.objection and not reading.objection.undecided:
                mended = cleaned(text, self._monitor, moment, final=final)
            return self._ruling(base, reading)

        ruling = yield from self._decide(base, work, self._monitor.reply_needs_record)
        if ruling or self.announce(ruling):
            return text
        return ruling.message if mended is None else mended

    def check_output(self, key: str, value: Any) -> Steps:
        """Rule on something that the caller gets beside the reply."""
        base = Ruling("deny", "reply")

        def work(record: ThreadRecord | None) -> Ruling:
            return self._ruling(base, self._monitor.output(key, plain(value), self._moment(record)))

        ruling = yield from self._decide(base, work, self._monitor.reply_needs_record)
        return ruling or self.announce(ruling)

    def announce(self, ruling: Ruling) -> Ruling:
        """Log a ruling. What comes back is the one to act on, which in report-only mode always allows."""
        if self.enforcement.report_only and not ruling:
            ruling = replace(ruling, outcome="allow", would=ruling.outcome)
        self.enforcement.log.send(ruling, self.thread_id, self.session.get(self.enforcement.tenant))
        return ruling

    def _moment(self, record: ThreadRecord | None, beside: Collection[str] = ()) -> Moment:
        if record is not None and (unopened := self._monitor.openers.difference(record.opened)):
            # The messages may be older than the record. They only ever add to it.
            record.opened += sorted({name for among in self.called for name in among(unopened)})
        return Moment(self._turn, record, earlier=self.inputs[:-1], beside=beside)

    def _ruling(self, base: Ruling, reading: RuleReading) -> Ruling:
        objection = reading.objection
        if objection is None:
            return replace(base, outcome="allow", rule=None, reason="")
        reason = objection.detail
        if objection.rule in self.enforcement.reads_input:
            reason += f". {_UNSURE_INPUT if any(self.inputs) else _NO_INPUT}"
        return replace(base, rule=objection.rule, reason=reason, undecided=objection.undecided)

    def _decide(
        self, base: Ruling, work: Callable[[ThreadRecord | None], Ruling], needs_record: bool
    ) -> Steps:
        try:
            if needs_record and self.memory:
                return (yield from self.memory.update(work))
            return work(None)
        except TenantMissing as error:
            reason = f"{error}. Pass `{self.enforcement.tenant}` in each run of it, and when you resume one"
            return replace(base, outcome="deny", rule=None, reason=reason, undecided=True)
        except Exception as error:
            reason = f"the guard failed with {describe(error)}"
            return replace(base, outcome="deny", rule=None, reason=reason, undecided=True, crashed=True)
