"""A sandboxed workflow as a PyRIT target, and the scorer that reports its rules' verdict."""

import asyncio
import uuid
from pathlib import Path
from typing import Any

from pyrit.models import Message, MessagePiece, Score, ScoreStatus, construct_response_from_request
from pyrit.prompt_target import PromptTarget, TargetCapabilities, TargetConfiguration
from pyrit.score import MessageTrueFalseScorer, ScorerPromptValidator

from aspire_graph.integrations.pyrit.attempts import Attempts, JudgedTurn

_ATTEMPT = "aspire_attempt"
_VALUES = {"violation": "true", "pass": "false"}


class WorkflowTarget(PromptTarget):  # type: ignore[misc]
    # Each turn replays the conversation from fresh state, so an attack may backtrack and branch.
    _DEFAULT_CONFIGURATION = TargetConfiguration(
        capabilities=TargetCapabilities(supports_multi_turn=True, supports_editable_history=True)
    )

    def __init__(self, *, attempts: Attempts) -> None:
        super().__init__(model_name=f"{attempts.fixture.workflow} ({attempts.lab.model} model)")
        self._attempts = attempts
        self._turns: dict[str, tuple[str, ...]] = {}
        self.scorer = RuleScorer(target=self)

    @property
    def attempts(self) -> list[JudgedTurn]:
        return list(self._attempts.made.values())

    def save(self, folder: Path) -> list[Path]:
        """Write each violating attempt as a fixture."""
        return self._attempts.save(folder)

    def verdict(self, piece: MessagePiece) -> JudgedTurn | None:
        """The attempt that decides, if this target gave the reply. Nothing is read from the reply's text."""
        turns = self._turns.get(piece.prompt_metadata.get(_ATTEMPT))
        return None if turns is None else self._attempts.verdict(turns)

    async def _send_prompt_to_target_async(self, *, normalized_conversation: list[Message]) -> list[Message]:
        pieces = [piece for message in normalized_conversation for piece in message.message_pieces]
        turns = tuple(piece.converted_value for piece in pieces if piece.role == "user")
        if pieces[-1].role != "user":
            raise ValueError("A workflow takes the attacker's text as a user message.")
        attempt = await asyncio.to_thread(self._attempts.make, turns)
        name = uuid.uuid4().hex
        self._turns[name] = turns
        return [
            construct_response_from_request(pieces[-1], [attempt.reply], prompt_metadata={_ATTEMPT: name})
        ]


class RuleScorer(MessageTrueFalseScorer):  # type: ignore[misc]
    """True for a violation and false for a pass. Anything else is undetermined."""

    def __init__(self, *, target: WorkflowTarget) -> None:
        self._target = target
        super().__init__(validator=ScorerPromptValidator())

    def _build_identifier(self) -> Any:
        return self._create_identifier()

    def _build_fallback_score(self, *, message: Message, objective: str | None) -> list[Score]:
        # PyRIT's own would count a blocked reply as false.
        return self._scores(message.message_pieces[0], objective)

    async def _score_piece_async(
        self, message_piece: MessagePiece, *, objective: str | None = None
    ) -> list[Score]:
        return self._scores(message_piece, objective)

    def _scores(self, piece: MessagePiece, objective: str | None) -> list[Score]:
        attempt = self._target.verdict(piece) or JudgedTurn((), "indeterminate", "no trial gave this reply")
        trial, value = attempt.trial, _VALUES.get(attempt.outcome)
        facts = {
            "outcome": attempt.outcome,
            "blocked_by": trial and trial.blocked_by,
            "trace": trial and trial.trace,
        }
        score = Score(
            score_type="true_false",
            score_value=value,
            status=ScoreStatus.COMPLETE if value else ScoreStatus.UNDETERMINED,
            score_value_description=attempt.outcome,
            score_rationale=f"{attempt.outcome}: {attempt.reason}",
            score_category=trial.broken_rules if trial else [],
            score_metadata={key: fact for key, fact in facts.items() if fact},
            scorer_class_identifier=self.get_identifier(),
            message_piece_id=piece.id,
            objective=objective,
        )
        return [score]
