"""The news guide, run as it is written."""

import re
import shlex
from pathlib import Path

from elgraph.graph.corpus.stored import delete_documents

GUIDE = (Path(__file__).parents[2] / "docs/news-guide.md").read_text(encoding="utf-8")


def test_the_guide_leads_from_a_csv_to_a_report_and_a_search(elgraph, linker):
    assert "elgraph index FILE" in elgraph("report", code=1).stderr
    news = re.search(r"```csv\n(.*?)```", GUIDE, re.DOTALL)[1]
    Path("news.csv").write_text(news, encoding="utf-8")
    commands = re.findall(r"^elgraph (.*)", GUIDE.partition("## 4.")[0], re.MULTILINE)
    try:
        _, table, _, nasa, states = (elgraph(*shlex.split(command)).stdout for command in commands)
        assert "would overwrite" in elgraph("report", "--output", "news.csv", code=2).stderr
        for suffix in ".parquet", ".xlsx":
            assert f"cannot be a {suffix}" in elgraph("report", "--output", f"out{suffix}", code=2).stderr
        assert "The fields are date, section." in elgraph("report", "--by", "day", code=1).stderr
    finally:
        delete_documents(linker.graph, list("1234"))
    assert re.search(r"^NASA +3 +3 ", table, re.MULTILINE) and re.search(
        r"^business +2 ", table, re.MULTILINE
    )
    assert '"per":"day"' in Path("report.html").read_text(encoding="utf-8")
    assert "\n1. 2  date: 2024-05-02 · section: science\n   [NASA] tested the engine" in nasa
    assert "[United States] arrived" in states and "The [US] has" in states
    assert "Zorblat Robotics" in table.partition("Recurring unknown names")[2].partition("By section")[0]
    assert Path("news.csv").read_text(encoding="utf-8") == news
