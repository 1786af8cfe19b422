import pytest

from icub_recognition.errors import InputError
from icub_recognition.evaluation.spans import Span, read_spans

SPANS = [Span(0, 1.5, "caffè, lungo", True), Span(62.5, 70, ""), Span(62.5, 64, "mug")]
CLEAN = 'start,end,label,teach\n0,1.5,"caffè, lungo",yes\n62.5,70,,\n62.5,64,mug,\n'


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.encode(),
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.partition("\n")[2].encode(),
        f"Labels of Monday\n\n{CLEAN},,,\n".encode(),
        "Label;Start (s);END;Teach\ncaffè, lungo;0;1,5;TRUE\n;1:02,5;70;0\n mug ;62,5;64".encode(),
        "start\tend\tlabel\tteach\n0\t1.5\tcaffè, lungo\tx\n62.5\t70\n62.5\t64\tmug".encode(
            "utf-16"
        ),
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(tmp_path, saved):
    (tmp_path / "labels.csv").write_bytes(saved)
    assert read_spans(tmp_path / "labels.csv") == SPANS


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("5,2,mug", "after the start"),
        ("soon,2,mug", "'soon'"),
        ("#REF!,2,mug", "'#REF!'"),
        ("0,nan,mug", "'nan'"),
        ('0,"1,250",mug', "thousands"),
        ("0,2,mug,perhaps", "yes or no"),
        ("0,2,,yes", "label is empty"),
        ("0,2,red,no,mug", "more cells"),
    ],
)
def test_a_bad_row_is_named_with_its_line(tmp_path, row, cause):
    (tmp_path / "labels.csv").write_text(f"start,end,label,teach\n\n{row}\n")
    with pytest.raises(InputError, match=f"line 3: .*{cause}"):
        read_spans(tmp_path / "labels.csv")


@pytest.mark.parametrize("code_page", ["cp1252", "mac_roman", "cp850"])
def test_another_code_page_is_refused_and_not_guessed(tmp_path, code_page):
    (tmp_path / "labels.csv").write_text(CLEAN, code_page)
    with pytest.raises(InputError, match="save it as UTF-8"):
        read_spans(tmp_path / "labels.csv")
