"""CSV in which users' text stays text."""

import pandas as pd


def to_safe_csv(frame: pd.DataFrame) -> str:
    """A spreadsheet runs a cell that starts as a formula does, unless a quote comes first."""
    texts = frame.select_dtypes(["object", "string", "category"]).astype("string")
    quoted = {
        name: texts[name].str.replace(r"^([=+\-@\t\r])", r"'\1", regex=True) for name in texts
    }
    return str(frame.assign(**quoted).to_csv(index=False, lineterminator="\n"))
