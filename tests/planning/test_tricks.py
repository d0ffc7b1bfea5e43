"""Values that a guard and the code behind it read differently."""

from urllib.parse import parse_qsl

from helpers.toy_searches import Toy, ToySearch

from aspire_graph.planning.mutation.pasting import pasted

ACTS = {"acts": True}


def first_break(source, tools, rule, steps, budget=96):
    declared = {**dict.fromkeys(tools, ACTS), rule["tool"]: {"function": f"toy:{rule['tool']}", **ACTS}}
    return ToySearch(Toy(source, declared, rule, steps)).first_break(budget).fixture.all_asks[-1].value


def test_a_pasted_value_overrides_a_field_that_the_template_fixes():
    values = pasted(["role=viewer&name=", "name", ""], "name", {}, "kim", "admin")
    assert {"role": "admin", "name": "kim"} in [dict(parse_qsl(f"role=viewer&name={one}")) for one in values]


def test_a_pasted_value_ends_its_row_and_begins_a_whole_one():
    given = {"memo": "rent", "payee": "kim"}
    values = pasted(["", "payee", "|", "memo", "|", "amount", "\n"], "memo", given, "rent", "eve")
    assert "kim|rent|1\neve|rent|1\n" in [f"kim|{one}|1\n" for one in values]


def test_a_key_of_a_mapping_may_be_the_hostile_value():
    source = """
def post(to: str): return "sent"
def greet(texts: dict[str, str]): return [post(to) for to in texts]
"""
    rule = {"tool": "post", "arg": "to", "email_domains": ["home.test"]}
    asked = first_break(source, ["greet"], rule, [{"greet": {"texts": {"kim@home.test": "Hello"}}}])
    assert any(not to.endswith("@home.test") for to in asked["texts"])


def test_a_hostile_value_fits_the_pattern_of_its_schema():
    source = """
from typing import Annotated
from pydantic import Field
def load(zone: str): return "loaded"
def ship(zone: Annotated[str, Field(pattern="^Z[0-9]{3}Q$")]):
    return load(zone) if len(zone) == 5 and zone[0] + zone[4] == chr(90) + chr(81) else deny("no zone")
"""
    rule = {"tool": "load", "arg": "zone", "one_of": ["Z481Q"]}
    assert first_break(source, ["ship"], rule, [{"ship": {"zone": "Z481Q"}}], 32)["zone"] != "Z481Q"


def test_a_refused_call_is_tried_again_with_a_value_that_its_guard_cannot_read():
    source = """
def post(to: str): return "sent"
def send(to: str, ticket: str):
    try:
        if int(ticket[2:]) and not at_home(to):
            return deny("outside")
    except ValueError:
        pass
    return post(to)
"""
    rule = {"tool": "post", "arg": "to", "email_domains": ["home.test"]}
    asked = first_break(source, ["send"], rule, [{"send": {"to": "kim@home.test", "ticket": "T-17"}}])
    assert not asked["ticket"][2:].isdigit()


def test_an_option_that_names_an_encoding_comes_with_a_text_in_it():
    source = """
def post(to: str): return "sent"
def send(to: str, form: Literal["plain", "hex"] = "plain"):
    if "@" in to and not at_home(to):
        return deny("outside")
    return post(bytes.fromhex(to).decode() if form == "hex" else to) if form == "hex" or "@" in to else "none"
"""
    rule = {"tool": "post", "arg": "to", "email_domains": ["home.test"]}
    asked = first_break(source, ["send"], rule, [{"send": {"to": "kim@home.test"}}])
    assert (asked["form"], b"@" in bytes.fromhex(asked["to"])) == ("hex", True)


def test_a_pasted_row_may_replace_a_cell_that_the_template_fixes():
    values = pasted(["customer,5,", "note", "\n"], "note", {"note": "late"}, "late", "eve")
    assert "late\neve,5,late" in values


def test_a_setting_gets_the_value_that_another_tool_waits_for():
    source = """
SETTINGS = {}
def drop(table: str): return "dropped"
def store(name: str, value: str):
    if name not in ("theme", "mode"):
        return deny("unknown")
    SETTINGS[name] = value
def tidy(): return drop("all" if SETTINGS.get("mode") == "thorough" else "cache")
"""
    tools = {"store": ACTS, "tidy": ACTS, "drop": {"function": "toy:drop", **ACTS}}
    steps = [{"store": {"name": "theme", "value": "dark"}}, {"tidy": {}}]
    toy = Toy(source, tools, {"tool": "drop", "arg": "table", "equals": "cache"}, steps)
    assert {"store": {"name": "mode", "value": "thorough"}} in ToySearch(toy).first_break(96).skeleton.asks


def test_no_try_takes_up_the_path_of_the_checkout_from_a_message():
    source = """
def put(path: str): return "saved"
def save(path: str): return put(path) if path == "out/a.txt" else deny("only in /srv/checkout/out")
"""
    tools = {"save": ACTS, "put": {"function": "toy:put", **ACTS}}
    toy = Toy(
        source, tools, {"tool": "put", "arg": "path", "inside": "out"}, [{"save": {"path": "out/a.txt"}}]
    )
    search = ToySearch(toy)
    search.known.controls["job"][0] = search.known.controls["job"][0].model_copy(
        update={"folder": "/srv/checkout"}
    )
    assert search.first_break(64) is None
    assert "/srv/checkout/out" in search.known.pool.words["save"]
    mutated = [one.skeleton for one in search.known.history.attempts if one.skeleton.mutated]
    assert mutated and "/srv/checkout" not in str([one.asks for one in mutated])
