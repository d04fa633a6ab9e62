import pytest

from tracer.assemble.sites import Places


@pytest.mark.parametrize(
    ("root", "path", "relative"),
    [
        ("/home/a/rankloom/jobs/2/work", "/home/a/rankloom/jobs/1/work/src/a.c", "src/a.c"),
        ("/home/a/rankloom/jobs/2/work", "/old home/rankloom/jobs/1/work/a.c", "a.c"),
        ("/home/a/code (2)", "/home/a/code (2)/a.c", "a.c"),
        ("/home/a/code", "/home/b/code/a.c", "/home/b/code/a.c"),
    ],
)
def test_a_source_is_relative_to_its_root_or_to_the_job_that_compiled_it(tmp_path, root, path, relative):
    (tmp_path / "places").write_text(f"root\t{root}\n")
    assert Places(tmp_path / "places").relative(path) == relative
