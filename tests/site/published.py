"""What can be read from a site's files."""

import json
import re
import zipfile
from base64 import b64encode

import numpy as np
import pandas as pd

from tests.site.node import unpacked


def published_numbers(site, node):
    """Every number in every file: as text, in an archive, packed, or as a forecast."""
    texts, numbers = [], []
    for path in site.rglob("*"):
        if path.suffix in (".zip", ".xlsx"):
            archive = zipfile.ZipFile(path)
            texts += [archive.read(name).decode("latin-1") for name in archive.namelist()]
        elif path.suffix == ".parquet":
            numbers += [*pd.read_parquet(path).select_dtypes("float").to_numpy().ravel()]
        elif path.suffix == ".dat":
            layout, _, content = path.read_bytes().partition(b"\n")
            texts.append(f'{{"tables":{layout.decode()},"data":"{b64encode(content).decode()}"}}')
        elif path.is_file():
            texts.append(path.read_text("latin-1"))
    for text in texts:
        numbers += re.findall(r"\d+\.\d+", text)
        for packed in re.findall(r'{"tables":.*?"data":".*?"}', text.replace("\\", "")):
            numbers += [x for cells in unpacked(node, json.loads(packed)).values() for x in cells]
    return np.array(numbers, float)
