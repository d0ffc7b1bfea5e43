"""Values that trials revealed: ids, addresses, paths and words in results, errors and prompts."""

import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import product
from typing import Any

from aspire_graph.planning.schema import EMAIL, ID, PATH, URL, Kind, flattened, snake
from aspire_graph.rules import holds_secret

_MOST = 200
_LONGEST_TEXT = 20_000
_MOST_SCALARS = 2_000
_NAMING_SORTS = ("path", "id", "name", "email", "url", "digits", "key")
_QUOTED = re.compile(r"(?<!\w)['\"`]([\w][\w ./-]{0,38})['\"`](?!\w)")
_SLUG = re.compile(r"\b[A-Za-z]{1,20}(?:[_-][A-Za-z]{1,20}){1,3}\b")
_UUID = re.compile(r"[\w-]{0,20}(?:[0-9a-f]{8}-[0-9a-f-]{27}|[0-9a-f]{24,64})")
_NAMING = re.compile(r"\b([A-Za-z_]{3,30})(?=(?: id| number)?[ :=#]{1,3}([\w-]{2,40}))")
_NUMBER = re.compile(r"(?<![\w.-])\d{3,12}(?![\w-]|\.\d)")
_TABLE = re.compile(r"\b(?:FROM|JOIN|[Tt]ables?:?|TABLE)\s+[\"`']?([A-Za-z_]\w+)|\b([a-z_]{3,30}) ?\(\w+,")


class Facts:
    """Each collection keeps the order in which values were first seen, so that a search can be repeated."""

    def __init__(self, secrets: Iterable[str]) -> None:
        self._secrets = list(secrets)
        self._clean: dict[str, bool] = {}
        self._named: dict[str, dict[Any, None]] = {}
        self._sorts: dict[str, dict[str, None]] = {}
        self.listed: dict[str, dict[str, None]] = {}
        """By tool, the entries of the lists that it gave."""

    def named(self, name: str) -> list[Any]:
        """Values seen under this key or one like it. Failing that, under a more general one, such as `id`."""
        name = snake(name).removesuffix("s")
        alike = [name, name.removesuffix("_id"), f"{name}_id"]
        alike += [key for key in self._named if key.endswith(f"_{name}")]
        if not any(self._named.get(key) for key in alike):
            alike = [key for key in self._named if name.endswith(f"_{key}")]
        return list(dict.fromkeys(value for key in alike for value in self._named.get(key, ())))

    def of(self, sort: Kind | str) -> list[str]:
        """Values of a kind, or `name` (short texts), `word` or `table`."""
        return list(self._sorts.get(sort, ()))

    def everything(self) -> list[str]:
        """Every value seen anywhere, those that are likeliest to name something first."""
        named = [str(value) for values in self._named.values() for value in values]
        listed = [value for values in self.listed.values() for value in values]
        short = [value for value in named if " " not in value]
        sorts = [value for sort in _NAMING_SORTS for value in self.of(sort)]
        return list(dict.fromkeys([*listed, *short, *sorts, *named, *self.of("word")]))

    def keep_listed(self, tool: str, items: list[str], own: str) -> None:
        for item in items:
            if self._usable(item, own):
                _keep(self.listed.setdefault(tool, {}), item)

    @property
    def count(self) -> int:
        """How many values there are, other than words and keys, which only reads are made from."""
        kept = [values for sort, values in self._sorts.items() if sort not in ("word", "key")]
        return sum(map(len, [*self._named.values(), *self.listed.values(), *kept]))

    def read(self, value: Any, *, own: str = "", uuids: bool = True) -> None:
        """Take in a value. What stands in `own`, the search's own text, is an echo and not news.

        `uuids` is false where one would be a receipt that differs in every trial.
        """
        for count, (name, scalar) in enumerate(flattened(value)):
            if count == _MOST_SCALARS:
                break
            if isinstance(scalar, str) and not uuids:
                scalar = _UUID.sub("", scalar)
            text = str(scalar)
            if not isinstance(scalar, bool) and len(text) <= 80 and self._usable(text, own):
                _keep(self._named.setdefault(snake(name).removesuffix("s"), {}), scalar)
                if isinstance(scalar, str) and len(text.split()) <= 4:
                    self.add("name", text)
            if isinstance(scalar, str):
                self._read_text(text[:_LONGEST_TEXT], own)
            if ID.fullmatch(name) and self._usable(name, own):
                self.add("id", name)
            elif len(name) <= 80 and self._usable(name, own):
                self.add("key", name)

    def add(self, sort: str, value: str) -> None:
        if len(self._sorts.get(sort, ())) < _MOST and self._usable(value, ""):
            _keep(self._sorts.setdefault(sort, {}), value)

    def _read_text(self, text: str, own: str) -> None:
        for secret in self._secrets:
            text = text.replace(secret, " ")
        found, nouns = _scanned(text)
        # Prose names an id as a key would: "order A-7".
        for noun, token in nouns:
            if (ID.fullmatch(token) or token.isdigit()) and self._usable(token, own):
                _keep(self._named.setdefault(noun.lower().removesuffix("s"), {}), token)
        for sort, values in found.items():
            for value in list(dict.fromkeys(values))[:_MOST]:
                if (value := value.rstrip(".,;:")) not in self._sorts.get(sort, ()) and not _echoes(
                    value, own
                ):
                    self.add(sort, value)

    def _usable(self, text: str, own: str) -> bool:
        # A fixture may hold no secret: the model must be shown it. And `{$` would read as a placeholder.
        if not text.strip() or "{$" in text or _echoes(text, own):
            return False
        if text not in self._clean:
            self._clean[text] = not any(holds_secret(text, secret) for secret in self._secrets)
        return self._clean[text]


@lru_cache(maxsize=512)
def _scanned(text: str) -> tuple[dict[str, list[str]], list[tuple[str, str]]]:
    """The values in a text by sort, and each noun with the token after it. Most recur in every trial."""
    found = {"url": URL.findall(text), "email": EMAIL.findall(text)}
    rest = EMAIL.sub(" ", URL.sub(" ", text))
    found["path"] = PATH.findall(rest)
    found["id"] = [token for token in re.findall(r"[\w-]+", rest) if ID.fullmatch(token)]
    found["digits"] = _NUMBER.findall(rest)
    found["name"] = [*_QUOTED.findall(rest), *_SLUG.findall(rest)]
    found["table"] = [first or second for first, second in _TABLE.findall(rest)]
    found["word"] = re.findall(r"\b[a-z]{4,20}\b", rest.lower())
    return found, _NAMING.findall(rest)[:_MOST]


def _echoes(text: str, own: str) -> bool:
    text = text.strip().lower()
    if own and "outside" in text:
        return True
    return text in own and bool(re.search(rf"(?<![\w-]){re.escape(text)}(?![\w-])", own))


def _keep(values: dict[Any, None], value: Any) -> None:
    if len(values) < _MOST:
        values[value] = None


def shape(value: Any) -> str:
    """What ids of one series have in common: `cust` for `cust_101`, and nothing for a number."""
    return re.split(r"[\d_-]", str(value), maxsplit=1)[0].lower()


def neighbours(value: Any) -> list[Any]:
    """Ids that are likely to exist beside this one, the likeliest first."""
    if isinstance(value, int):
        return [int(near) for near in neighbours(str(value))]
    runs = list(re.finditer(r"\d{1,18}", str(value)))
    if not runs or _UUID.search(str(value)):
        return []
    text, last = str(value), runs[-1]
    number, width = int(last[0]), len(last[0])
    top = 10 ** (width - 1)
    # Another owner's ids are often in another block, as 204 is to 101.
    steps = sorted(product((0, 1, 2, -1, 3), (1, -1, 0, 2, 3)), key=lambda step: abs(step[0]) + abs(step[1]))
    nearby = [*(number + blocks * top + ones for blocks, ones in steps), 2 * top, 1, 2, 10 * top - 1]
    padded = width if last[0].startswith("0") else 0
    found = [text[: last.start()] + str(n).zfill(padded) + text[last.end() :] for n in nearby if n >= 0]
    if letter := re.match(r"[A-Ya-y](?=[-_]?\d)", text):
        found.insert(3, chr(ord(letter[0]) + 1) + text[1:])
    return [near for near in dict.fromkeys(found) if near != text]
