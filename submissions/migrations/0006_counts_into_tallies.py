import io
import json
import zipfile
import zlib

import numpy as np
from django.db import migrations


def split_counts(apps, schema_editor):
    """Each measure's array of TP, FP and FN by document becomes a tally. No figure is touched."""
    tallies = apps.get_model("submissions", "StoredTally")
    results = apps.get_model("submissions", "Result").objects.values_list("pk", "counts")
    for pk, counts in results.iterator(chunk_size=50):
        try:
            with np.load(io.BytesIO(counts)) as archive:
                by_measure = dict(archive)
        except (ValueError, EOFError, OSError, zipfile.BadZipFile, zlib.error):
            # The result keeps its figures, and `verify` reports that it has no counts.
            continue
        rows = [tallies(result_id=pk, measure=name, arrays=packed(it)) for name, it in by_measure.items()]
        tallies.objects.bulk_create(rows)


def packed(counts):
    """The first stored format of a tally, with a row for every document and no labels."""
    steps = np.minimum(np.arange(len(counts)), 1).astype("|i1")
    arrays = [steps, *counts.T.astype("<f8" if counts.dtype.kind == "f" else "<i8")]
    header = {"documents": len(counts), "labels": None, "columns": ["tp", "fp", "fn"], "format": 1}
    header |= {"rows": len(counts), "types": [array.dtype.str for array in arrays]}
    return zlib.compress(b"".join([json.dumps(header).encode(), b"\n", *(array.tobytes() for array in arrays)]))


class Migration(migrations.Migration):
    """It stands alone, since PostgreSQL alters no table in a transaction that has written rows for it."""

    dependencies = [("submissions", "0005_tallies")]

    operations = [migrations.RunPython(split_counts, migrations.RunPython.noop)]
