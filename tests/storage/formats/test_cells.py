import csv
import json
from pathlib import Path

import crawlrank


def test_an_export_disarms_every_formula_and_leaves_numbers_alone():
    formulas = ["=A1", "+A1", "-A1", "@SUM(A1)", "\uff1dA1", " =A1", "\n=A1", "\tA1", "-1+A1"]
    plain = ["-1", "+2.5", "a=b"]
    lines = (json.dumps({"url": n, "text": text}) for n, text in enumerate(formulas + plain))
    Path("pages.jsonl").write_text("\n".join(lines))
    crawlrank.load("pages.db", pages="pages.jsonl")
    crawlrank.open("pages.db").export("pages.csv", table="pages")
    with Path("pages.csv").open(newline="", encoding="utf-8") as file:
        cells = {row["text"] for row in csv.DictReader(file)}
    assert cells == {*(f"'{formula}" for formula in formulas), *plain}
