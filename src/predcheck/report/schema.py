"""The JSON schema of a spec, for editors, from the same models that validate it."""

from typing import Any

from pydantic.json_schema import GenerateJsonSchema

from predcheck.options import Options
from predcheck.registry import CHECKS
from predcheck.report.data_sets import LAYOUTS, DataSet
from predcheck.report.spec import Heading, Spec


class _Untitled(GenerateJsonSchema):
    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def spec_schema() -> dict[str, Any]:
    definitions: dict[str, Any] = {}

    def schema_of(model: type[Options]) -> dict[str, Any]:
        schema = model.model_json_schema(schema_generator=_Untitled)
        definitions.update(schema.pop("$defs", {}))
        return schema

    def shared(name: str, schema: dict[str, Any]) -> dict[str, str]:
        """Most options are the same in many checks, and are then written once."""
        while definitions.setdefault(name, schema) != schema:
            name += "_"
        return {"$ref": f"#/$defs/{name}"}

    def mapping(properties: dict[str, Any]) -> dict[str, Any]:
        return {"type": "object", "additionalProperties": False, "properties": properties}

    spec, data_set = schema_of(Spec), schema_of(DataSet)
    data_set["properties"]["layout"] = {"anyOf": [schema_of(layout) for layout, _ in LAYOUTS.values()]}
    spec["properties"]["data"]["additionalProperties"] = {"anyOf": [data_set["properties"]["file"], data_set]}
    cases = []
    every_key: dict[str, Any] = {}
    for name, check in CHECKS.items():
        inputs = {
            role: {"type": ["string", "object", "null"], "description": "The name of a data set."}
            for role in check.inputs
        }
        own = schema_of(Heading)["properties"] | inputs | schema_of(check.options)["properties"]
        keys = {key: shared(key, schema) for key, schema in own.items()}
        cases.append(
            {
                "if": {
                    "properties": {"check": {"enum": sorted({name, check.command})}},
                    "required": ["check"],
                },
                "then": mapping(keys),
            }
        )
        every_key = keys | every_key
    names = sorted({*CHECKS, *(check.command for check in CHECKS.values())})
    spec["properties"]["checks"]["items"] = {
        "type": "object",
        "properties": {"check": {"enum": names}},
        "allOf": cases,
    }
    spec["properties"]["defaults"] |= mapping(every_key)
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **spec, "$defs": definitions}
