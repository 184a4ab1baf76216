"""The JSON schema of a spec, for editors, from the same models that validate it."""

from typing import Any

from pydantic.json_schema import GenerateJsonSchema

from predcheck.options import Options
from predcheck.registry import CHECKS
from predcheck.registry.row import Check
from predcheck.report.data_sets import LAYOUTS, DataSet
from predcheck.report.plan import spec_names
from predcheck.report.spec import Heading, Spec

Schema = dict[str, Any]

_INPUT = {"type": ["string", "object", "null"], "description": "The name of a data set."}


class _WithoutTitles(GenerateJsonSchema):
    """A field's title would only repeat its name."""

    def field_title_should_be_set(self, schema: object) -> bool:
        return False


class _Definitions:
    """The parts that are written once, under `$defs`, and referred to from elsewhere."""

    def __init__(self) -> None:
        self.by_name: dict[str, Schema] = {}

    def schema_of(self, model: type[Options]) -> Schema:
        """A model's schema. Its own definitions join these."""
        schema = model.model_json_schema(schema_generator=_WithoutTitles)
        self.by_name.update(schema.pop("$defs", {}))
        return schema

    def reference_to(self, name: str, schema: Schema) -> Schema:
        """Most options are the same in many checks. One that differs under the same name gains a "_"."""
        while name in self.by_name and self.by_name[name] != schema:
            name += "_"
        self.by_name.setdefault(name, schema)
        return {"$ref": f"#/$defs/{name}"}


def spec_schema() -> Schema:
    """The schema of `Spec`, with the parts filled in that the model leaves as free mappings."""
    definitions = _Definitions()
    spec = definitions.schema_of(Spec)
    spec["properties"]["data"]["additionalProperties"] = _data_set_schema(definitions)

    names: set[str] = set()
    rules = []
    keys_of_any_check: dict[str, Schema] = {}
    for check in CHECKS.values():
        keys = _key_schemas(check, definitions)
        is_this_check = {"properties": {"check": {"enum": sorted(spec_names(check))}}, "required": ["check"]}
        rules.append({"if": is_this_check, "then": _mapping_of_only(keys)})
        names |= spec_names(check)
        # Where checks differ on a key, the first one describes it as a default.
        keys_of_any_check = keys | keys_of_any_check
    spec["properties"]["checks"]["items"] = {
        "type": "object",
        "properties": {"check": {"enum": sorted(names)}},
        "allOf": rules,
    }
    spec["properties"]["defaults"] |= _mapping_of_only(keys_of_any_check)
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **spec, "$defs": definitions.by_name}


def _data_set_schema(definitions: _Definitions) -> Schema:
    """A data set is its file alone, or a mapping with any one of the layouts."""
    data_set = definitions.schema_of(DataSet)
    layouts = [definitions.schema_of(layout.options) for layout in LAYOUTS.values()]
    data_set["properties"]["layout"] = {"anyOf": layouts}
    return {"anyOf": [data_set["properties"]["file"], data_set]}


def _key_schemas(check: Check, definitions: _Definitions) -> dict[str, Schema]:
    schemas = {
        **definitions.schema_of(Heading)["properties"],
        **dict.fromkeys(check.inputs, _INPUT),
        **definitions.schema_of(check.options)["properties"],
    }
    return {key: definitions.reference_to(key, schema) for key, schema in schemas.items()}


def _mapping_of_only(keys: dict[str, Schema]) -> Schema:
    return {"type": "object", "additionalProperties": False, "properties": keys}
