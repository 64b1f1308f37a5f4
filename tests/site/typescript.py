"""Generates the TypeScript types of the bundle's records: python -m tests.site.typescript"""

import json
import shutil
import subprocess
from pathlib import Path

from pydantic.json_schema import GenerateJsonSchema

from pastcast.exporter.bundle.records import Records

ROOT = Path(__file__).parents[2]
RECORDS = ROOT / "site" / "forecaster" / "records.ts"
BANNER = "/** Generated from exporter/bundle/records.py by: python -m tests.site.typescript */"


class AsWritten(GenerateJsonSchema):
    """Every field is written, and only classes get names."""

    def field_is_required(self, field, total):
        return True

    def field_title_should_be_set(self, schema):
        return False

    def default_schema(self, schema):
        return self.generate_inner(schema["schema"])

    def tuple_schema(self, schema):
        return {"type": "array", "items": self.generate_inner(schema["items_schema"][0])}


def generated():
    schema = Records.model_json_schema(schema_generator=AsWritten, mode="serialization")
    options = ["--additionalProperties=false", "--ignoreMinAndMaxItems", "--bannerComment="]
    types = subprocess.run(
        [shutil.which("npx"), "--no", "--", "json2ts", *options],
        input=json.dumps(schema),
        cwd=ROOT,
        capture_output=True,
        encoding="utf-8",
        check=True,
    ).stdout
    return f"{BANNER}\n\n{types}"


if __name__ == "__main__":
    RECORDS.write_text(generated(), encoding="utf-8")
