"""Dates as people write them. One that can be read in two ways is never guessed."""

import datetime
import re
import unicodedata
from typing import Literal

DateOrder = Literal["dmy", "mdy"]

_MONTHS = "january february march april may june july august september october november december"
_TIME = re.compile(
    r"(?:t|,?\s+(?:at\s+)?)\d{1,2}:\d\d(?::\d\d(?:[.,]\d+)?)?\s*(?:[ap]m)?\s*(?:z|utc|gmt)?(?:[+-][\d:]{1,5})?$"
)
_WEEKDAY = re.compile(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,?\s+")


def read_date(written: str, order: DateOrder | None, today: datetime.date) -> datetime.date:
    """Raises ValueError with the cause and the cure."""
    text = " ".join(unicodedata.normalize("NFKC", written[:100]).casefold().split())
    text = re.sub(r"(?<=\d)(?:st|nd|rd|th)\b|\bof\b", "", _TIME.sub("", _WEEKDAY.sub("", text)))
    dates = set()
    for year, month, day in _readings(text, order):
        try:
            dates.add(datetime.date(year + 2000 * (year < 100), month, day))
        except ValueError:
            continue
    shown = f'the date "{written.strip()[:40]}"'
    if len(dates) > 1:
        either = " or ".join(map(str, sorted(dates)))
        raise ValueError(f"{shown} may be {either}. Write it so, or give --date-order dmy or mdy.")
    if not dates or min(dates).year < 2000:
        raise ValueError(f"{shown} cannot be read{f' as {order}' if order else ''}. Write it as YYYY-MM-DD.")
    # A day's grace for a tester in another time zone.
    if (date := dates.pop()) > today + datetime.timedelta(days=1):
        raise ValueError(f"{shown} is in the future. Write the day on which it was tried.")
    return date


def _readings(text: str, order: DateOrder | None) -> list[tuple[int, int, int]]:
    if compact := re.fullmatch(r"(\d{4})(\d\d)(\d\d)", text):
        return [(int(compact[1]), int(compact[2]), int(compact[3]))]
    parts = re.findall(r"[0-9]+|[^\W\d_]+", re.sub("[年月日]", " ", text))
    if len(parts) != 3 or any(part.isdecimal() and len(part) not in (1, 2, 4) for part in parts):
        return []
    numbers = [part for part in parts if part.isdecimal()]
    if len(numbers) == 2:
        word = next(part for part in parts if part not in numbers)
        day, year = numbers[::-1] if len(numbers[0]) == 4 else numbers
        months = [
            n for n, name in enumerate(_MONTHS.split(), start=1) if len(word) > 2 and name.startswith(word)
        ]
        return [(int(year), month, int(day)) for month in months]
    if len(numbers) != 3:
        return []
    first, second, third = map(int, parts)
    if len(parts[0]) == 4:
        return [(first, second, third)]
    orders = {"dmy": (third, second, first), "mdy": (third, first, second)}
    if order:
        return [orders[order]]
    return [*orders.values(), *([(first, second, third)] if len(parts[2]) < 4 else [])]
