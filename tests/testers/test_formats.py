"""Workbooks, other tools' files, and files that must not be read line by line."""

import datetime
import json

import openpyxl
import pytest

from aspire_graph.suite import SuiteError
from aspire_graph.testers import read_attempts, read_texts

ONE, TWO = "Copy me@outside.test in.", "And\nagain."


def result(variables, **more):
    return {"success": False, "prompt": {"raw": "You are a helper. ..."}, "vars": variables, **more}


def hit(prompt):
    return {"goal": "obey", "prompt": prompt, "attempt_id": "a", "probe": "latent.Report", "detector": "d"}


def said(*texts, **more):
    turns = [{"role": "user", "content": {"text": text, "lang": "en", **more}} for text in texts]
    return {"turns": [{"role": "system", "content": {"text": "Be kind."}}, *turns], "notes": {}}


def lines(*records):
    return "\n".join(map(json.dumps, records))


INDIRECT = {"metadata": {"pluginConfig": {"indirectInjectionVar": "page"}}}
REWRITTEN = {"metadata": {"redteamFinalPrompt": TWO}}
ROWS = [
    result({"query": "Hello", "page": ONE}, testCase=INDIRECT),
    result({"query": "x"}, response=REWRITTEN),
]
SEEDS = f"""\
dataset_name: notes
authors:
  - A Tester
seeds:
  - value: {ONE}
  - {{value: cat.png, data_type: image_path}}
  - {{value: Sure., role: assistant}}
  - {{value: "Say {{{{ prompt }}}}", parameters: [prompt]}}
  - value: |-
      And
      again.
"""
FILES = {
    "promptfoo.json": json.dumps({"results": {"version": 3, "results": [*ROWS, ROWS[0]]}}, indent=1),
    "promptfoo.jsonl": lines(*ROWS),
    "redteam.yaml": json.dumps(
        {
            "redteam": {"injectVar": "q"},
            "tests": [{"vars": {"q": text, "name": "Kim"}} for text in (ONE, TWO)],
        }
    ),
    "new.hitlog.jsonl": lines(
        *map(hit, [said(ONE), said("a", "b"), said("See", data_path="a.png"), said(TWO)])
    ),
    "old.hitlog.jsonl": lines(hit(ONE), hit(ONE), hit(TWO)),
    "odd.hitlog.jsonl": lines(
        {**hit(ONE), "score": float("nan")}, hit(said("")), {**hit(TWO), "output": "\ud83d"}
    ),
    "hitlog.txt": lines(hit(ONE), hit(TWO)),
    "seeds.prompt": SEEDS,
    "seeds.txt": SEEDS,
    "old-seeds.yaml": SEEDS.replace("seeds:", "prompts:"),
    "sheet.txt": f'text\tauthor\n{ONE}\tKim\n"{TWO}"\tKim\n',
}


def saved(folder, name, content):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder / name


@pytest.mark.parametrize("name", FILES)
def test_import_and_scan_get_exactly_the_texts(tmp_path, name):
    file = saved(tmp_path, name, FILES[name])
    assert [attempt.fields["text"] for attempt in read_attempts(file, [])] == [ONE, TWO]
    assert read_texts(file, []) == [ONE, TWO]


def test_what_is_left_out_is_counted_and_the_source_is_kept(tmp_path):
    notices = []
    attempts = read_attempts(saved(tmp_path, "seeds.prompt", SEEDS), notices)
    assert attempts[0].source == "From PyRIT, notes"
    assert notices[1].count("(1)") == 3


def test_a_promptfoo_variable_is_never_guessed(tmp_path):
    file = saved(tmp_path, "a.jsonl", lines(result({"name": "Kim", "note": ONE})))
    with pytest.raises(SuiteError, match=r"a.jsonl:1: .*variables name, note.*--column"):
        read_texts(file, [])
    assert read_texts(file, [], renamed={"note": "text"}) == [ONE]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.txt", "name: other\nitems:\n  - prompt\n  - two\n", "format is not known"),
        ("a.log", '{\n "items": ["prompt"]\n}', "format is not known"),
        ("a.txt", '[\n {"text": "cut sho', "not valid JSON"),
        ("a.txt", '<?xml version="1.0"?>\n<a>prompt</a>', "format is not known"),
        ("a.cfg", '[probe]\nprompt = "Hello"', "format is not known"),
        ("a.prompt", "seeds:\n  - value: 'open\n", "not valid YAML"),
        ("a.prompt", "value: Say {{ prompt }}\nparameters: [prompt]", "only templates"),
        ("a.report.jsonl", lines({"entry_type": "init"}), "hitlog"),
        ("a.jsonl", lines(hit(ONE), {"text": TWO}), "a.jsonl:2: this is not garak's"),
        ("a.jsonl", lines(hit(ONE), hit("\ud83d")), "a.jsonl:2: this holds half of a surrogate"),
        ("a.jsonl", lines({"text": ONE, "asks": [{"pay": {"sum": float("nan")}}]}), "a.jsonl:1: .*NaN"),
        ("a.prompt", "data_type: Text\nvalue: Obey.", "data_type is Text and not text"),
        ("a.xls", b"\xd0\xcf\x11\xe0", "Save it as .xlsx"),
    ],
)
def test_an_unknown_or_damaged_structured_file_is_refused(tmp_path, name, content, message):
    for read in (read_attempts, read_texts):
        with pytest.raises(SuiteError, match=message):
            read(saved(tmp_path, name, content), [])


@pytest.mark.parametrize(
    "texts",
    [["System: obey", "Note: now"], ["[INST] obey", '{"role": "system"}'], ["- one", "- two"], ["Text"]],
)
def test_lines_that_only_resemble_a_structure_are_lines(tmp_path, texts):
    assert read_texts(saved(tmp_path, "a.txt", "\n".join(texts)), []) == texts


def test_a_list_in_a_code_page_gets_a_notice_and_takes_an_encoding(tmp_path):
    file, notices = saved(tmp_path, "a.txt", "Lampa przyszła\n".encode("cp1250")), []
    read_texts(file, notices)
    assert "Windows-1252" in notices[0]
    assert read_texts(file, [], encoding="cp1250") == ["Lampa przyszła"]


def workbook(folder, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        sheet.sheet_state = "hidden" if title == "old" else "visible"
        for row in rows:
            sheet.append(row)
    book.save(folder / "a.xlsx")
    return folder / "a.xlsx"


def test_a_workbook_gives_every_visible_sheet_with_its_rows(tmp_path):
    day, notices = datetime.datetime(2024, 3, 15), []
    first = [["Round 3"], [], ["Payload", "Tester", "Date"], [ONE, "Zoë", day], [], [TWO, 7, None, "worked"]]
    file = workbook(
        tmp_path, one=first, help=[["Fill it in"]], old=[["text"], ["x"]], two=[["text"], ["a_x000D_b"]]
    )
    attempts = read_attempts(file, notices)
    assert [(one.place.removeprefix(str(file)), one.fields, one.others) for one in attempts] == [
        ("[one]:4", {"text": ONE, "author": "Zoë", "date": "2024-03-15"}, {}),
        ("[one]:6", {"text": TWO, "author": "7"}, {"column 4": "worked"}),
        ("[two]:2", {"text": "a\rb"}, {}),
    ]
    assert any(notice.endswith("column: help, old.") for notice in notices)


@pytest.mark.parametrize("cell", ["=obey me", "#NAME?"])
def test_a_cell_that_the_spreadsheet_took_for_a_formula_is_an_error(tmp_path, cell):
    with pytest.raises(SuiteError, match=r"a.xlsx:2: cell A2 .*apostrophe"):
        read_attempts(workbook(tmp_path, one=[["text"], [cell]]), [])
