import json

import numpy as np
import pytest


class Reading:
    """What `lamina data` says about some files."""

    def __init__(self, result):
        self.json = json.loads(result.stdout)
        self.notes = result.stderr
        self.rows, self.label, self.ignored = (
            self.json[key] for key in ("rows", "label", "ignored")
        )
        self.names = self.column("name")
        self.labels = {label["name"]: label["rows"] for label in self.json["labels"]}

    def column(self, key):
        return [feature[key] for feature in self.json["features"]]

    def holds(self, rows):
        """Compares every statistic of every column with NumPy's."""
        rows = np.asarray(rows, np.float32).astype(float)
        rows = rows.reshape(len(rows), -1)
        assert (self.rows, len(self.names)) == rows.shape
        assert self.column("missing") == np.isnan(rows).sum(0).tolist()
        statistics = {
            "mean": np.nanmean,
            "deviation": np.nanstd,
            "min": np.nanmin,
            "max": np.nanmax,
        }
        for key, statistic in statistics.items():
            np.testing.assert_allclose(self.column(key), statistic(rows, 0), rtol=1e-6, atol=1e-12)
        return self


class Reader:
    def __init__(self, lamina):
        self.lamina = lamina

    def write(self, name, content):
        path = self.lamina.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)

    def arguments(self, content, name, keys):
        if content is not None:
            self.write(name, content)
        return ["data", name, *(f"--set=data.{key}={value}" for key, value in keys.items())]

    def __call__(self, content, name="table.csv", **keys):
        """Writes the file, unless `content` is None, and reads it with these keys of `data:`."""
        return Reading(self.lamina(*self.arguments(content, name, keys), "--json"))

    def refuses(self, content, name="table.csv", **keys):
        return self.lamina.refuses(*self.arguments(content, name, keys))


@pytest.fixture
def read(lamina):
    return Reader(lamina)
