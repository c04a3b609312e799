"""Saving loses nothing."""

import errno
import os

import pytest
from journeys import render_samples as samples

from slopewise.core.errors import SlopewiseError
from slopewise.document.nodes import Document
from slopewise.render.figures import draw
from slopewise.render.saving import save, save_figure, write_atomically

posix = pytest.mark.skipif(os.name != "posix", reason="needs links and permissions")


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize(
    ("suffix", "start"), [("PNG", b"\x89PNG"), ("svg", b"<?xml"), ("pdf", b"%PDF")]
)
def test_figures_are_saved_by_extension(tmp_path, suffix, start):
    path = save_figure(draw(samples.figures(10)["importance"]), tmp_path / f"a.{suffix}")
    assert path.read_bytes().startswith(start)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("a.doc", r"'\.docx'"),
        ("a", "extension"),
        ("missing/a.html", "folder does not exist"),
        ("folder.html", "is a folder"),
        ("a\0.html", "null character"),
        ("a" * 300 + ".html", "Cannot write"),
    ],
)
def test_a_bad_destination_is_explained(tmp_path, name, cause):
    (tmp_path / "folder.html").mkdir()
    with pytest.raises(SlopewiseError, match=cause):
        save(Document([]), tmp_path / name)


@posix
@pytest.mark.parametrize("name", ["data.xlsx", "soft.xlsx", "hard.xlsx"])
def test_the_input_is_never_overwritten(tmp_path, name):
    data = tmp_path / "data.xlsx"
    data.write_bytes(b"data")
    (tmp_path / "soft.xlsx").symlink_to(data)
    (tmp_path / "hard.xlsx").hardlink_to(data)
    with pytest.raises(SlopewiseError, match="the data came from"):
        save(Document([]), tmp_path / name, inputs=[data])
    assert set(contents(tmp_path).values()) == {b"data"}


@pytest.mark.parametrize("writes", [0, 1])
def test_a_failed_write_leaves_the_folder_as_it_was(tmp_path, monkeypatch, writes):
    figures = samples.figures(10)
    path = save(Document([figures["importance"]]), tmp_path / "a.tex")
    before, room = contents(tmp_path), iter(range(writes))

    def fill_disk(_):
        if next(room, None) is None:
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", fill_disk)
    with pytest.raises(SlopewiseError, match="no space left"):
        save(Document([figures["forest"]]), path)
    assert contents(tmp_path) == before


def test_saving_again_adds_no_pictures_and_overwrites_none(tmp_path):
    document = Document([samples.figures(10)["importance"]])
    save(document, tmp_path / "a.tex")
    (picture,) = tmp_path.glob("*.pdf")
    picture.write_bytes(b"retouched")
    before = contents(tmp_path)
    save(document, tmp_path / "a.tex")
    assert contents(tmp_path) == before


@posix
def test_links_and_permissions_are_kept(tmp_path):
    private, link, usual, new = (tmp_path / name for name in "abcd")
    private.touch(mode=0o600)
    usual.touch()
    link.symlink_to(private)
    write_atomically(link, b"new")
    write_atomically(new, b"new")
    assert link.is_symlink()
    assert private.read_bytes() == b"new"
    assert private.stat().st_mode & 0o777 == 0o600
    assert new.stat().st_mode == usual.stat().st_mode
