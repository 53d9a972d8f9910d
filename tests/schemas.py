"""Holds the program's JSON to the schemas that describe it to users."""

import json

import jsonschema

from support import ROOT


def parse_as(name, text):
    """The parsed `text`, which must be what docs/NAME.schema.json describes."""
    value = json.loads(text)
    jsonschema.validate(value, json.loads((ROOT / "docs" / f"{name}.schema.json").read_text()))
    return value
