import re
from pathlib import Path


def test_the_examples_of_the_library_page_run_in_order(tmp_path, monkeypatch):
    page = (Path(__file__).parents[2] / "docs" / "library.md").read_text("utf-8")
    monkeypatch.chdir(tmp_path)
    Path("book.txt").write_text(text := "སངསརྒྱས་ཆོས་དད་ཚོགས་ཀྱི་མཆོག་རྣམས་ལ།\n", "utf-8")
    exec("\n".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL)), {})
    assert Path("corrected.txt").read_text("utf-8") == Path("copy.txt").read_text("utf-8") != text
    assert Path("IE1/archive/VE1/UT1_0001.xml").is_file()
