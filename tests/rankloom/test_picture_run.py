from tests.ide.handover import write_run
from tests.rankloom.test_check import NO_DISPLAY, texts


def test_a_run_is_painted_on_its_drawing_without_a_display(rankloom):
    run = write_run(rankloom.folder / "run")
    rankloom("picture", run, "-o", "a.svg", **NO_DISPLAY)
    assert {"40%", "60%", "50%", "msg,", "64", "bytes"} <= set(texts(rankloom.folder / "a.svg"))
    assert "Leave out -n" in rankloom("picture", run, "-n", 4, "-o", "a.svg", code=2).stderr
    (run / "drawing.loom.yaml").unlink()
    assert "has no drawing" in rankloom.error("picture", run, "-o", "a.svg")
