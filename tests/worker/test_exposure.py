import random

import pytest

from aspire_graph.worker.exposure import marks, marks_in, readings

WORDS = [f"word{number}" for number in range(3000)]
WANTED = marks(" ".join([*WORDS, "me@a.test", "https://a.test/long/path/to/a/page"]))


class Counting(str):
    whole_searches = 0

    def find(self, mark, *span):
        self.whole_searches += not span
        return super().find(mark, *span)


@pytest.mark.parametrize(
    "shown",
    [
        WORDS,
        WORDS[::-1],
        WORDS[1000:1500],
        WORDS[2000:] + WORDS[:9],
        random.Random(1).sample(WORDS, 3000),
        [],
    ],
    ids=["whole", "reversed", "part", "moved", "shuffled", "absent"],
)
def test_a_long_plant_is_found_exactly_without_a_search_for_each_of_its_marks(shown):
    prompt = Counting(readings(" ".join([*shown, "me@a.test"])))
    wanted = [*WANTED, "word1", "none"]
    assert marks_in(wanted, prompt) == {mark for mark in wanted if mark in prompt}
    assert prompt.whole_searches < 250
