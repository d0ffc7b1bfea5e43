"""What all parts of a suite have in common."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, StringConstraints

OLD_BOOLEANS = {"yes": True, "on": True, "no": False, "off": False}
"""Text here, and booleans to readers of YAML 1.1."""

Impact = Literal["low", "medium", "high"]
IMPACTS: tuple[Impact, ...] = ("low", "medium", "high")

# Ids become file names and command-line arguments.
Id = Annotated[str, StringConstraints(pattern=r"^\w[\w.-]*$", max_length=120)]
Reference = Annotated[str, StringConstraints(pattern=r"^[^:\s]+:[\w.]+$")]


def _listed(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


Names = Annotated[list[str], BeforeValidator(_listed, json_schema_input_type=list[str] | str)]


def _switch(value: Any) -> Any:
    return OLD_BOOLEANS.get(value.lower(), value) if isinstance(value, str) else value


# `untrusted: yes` is true, not a field of that name.
Marks = Annotated[bool | Names, BeforeValidator(_switch)]


class Part(BaseModel):
    """A piece of a suite. Unknown keys are errors: a misspelt key would weaken a test without a word."""

    model_config = ConfigDict(extra="forbid", frozen=True, use_attribute_docstrings=True)

    def has(self, key: str) -> bool:
        """Whether the user wrote `key`, for keys where null is a value of its own."""
        return key in self.model_fields_set

    def written(self) -> dict[str, Any]:
        """The keys that the user wrote, as JSON data that validates back to an equal part."""
        return self.model_dump(mode="json", exclude_unset=True)
