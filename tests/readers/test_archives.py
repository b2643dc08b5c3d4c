"""Archives of a tree or a log read like what they hold, and write nothing outside."""

import io
import lzma
import shutil
import tarfile
import zipfile

import pytest

from tests import support
from tests.support import CASES, call, call_json, refusal


@pytest.mark.parametrize("form", ["zip", "gztar", "xztar", "tar"])
@pytest.mark.parametrize("holds", ["tree", "its contents", "tree and input", "log and input"])
def test_an_archive(matmul_tree, real_dumps, tmp_path, form, holds):
    source = real_dumps("mlir-opt-22/after.log") if "log" in holds else matmul_tree
    (folder := tmp_path / "packed").mkdir()
    copy = shutil.copy if "log" in holds else shutil.copytree
    copy(source, folder / ("build/out/dumps" if holds == "tree and input" else "dumps"))
    if "input" in holds:
        shutil.copy(CASES / "matmul.mlir", folder)
    root = folder / "dumps" if holds == "its contents" else folder
    archive = shutil.make_archive(tmp_path / "artifact", form, root)
    assert call_json("who", "scf.for", archive) == call_json("who", "scf.for", source)


def test_an_xz_log_from_a_file_and_a_pipe(real_dumps, tmp_path):
    log = real_dumps("mlir-opt-22/after.log")
    (tmp_path / "log.xz").write_bytes(packed := lzma.compress(log.read_bytes()))
    expected = call_json("list", log)
    assert call_json("list", tmp_path / "log.xz") == expected
    assert support.irscope_json("list", "-", stdin=packed) == expected


def test_a_zip_of_a_tarball_of_an_xla_folder(real_dumps, tmp_path):
    folder = real_dumps("others/xla-hlo/D")
    inner = shutil.make_archive(tmp_path / "in" / "dumps", "gztar", folder.parent, "D")
    archive = shutil.make_archive(tmp_path / "artifact", "zip", tmp_path / "in")
    assert call_json("list", archive) == call_json("list", inner) == call_json("list", folder)


def tar_of(path, *members):
    with tarfile.open(path, "w:gz") as tar:
        for name, kind, data in members:
            info = tarfile.TarInfo(name)
            info.type, info.linkname = kind, data.decode() * (kind != tarfile.REGTYPE)
            info.size = len(data) * (kind == tarfile.REGTYPE)
            tar.addfile(info, io.BytesIO(data))
    return path


def test_nothing_is_written_outside_or_left_behind(tmp_path):
    (scratch := tmp_path / "tmp").mkdir()
    archives = [
        tar_of(tmp_path / "up.tgz", ("../../escaped", tarfile.REGTYPE, b"x")),
        tar_of(tmp_path / "root.tgz", (f"{tmp_path}/escaped", tarfile.REGTYPE, b"x")),
        tar_of(
            tmp_path / "link.tgz",
            ("out", tarfile.SYMTYPE, bytes(tmp_path)),
            ("out/escaped", tarfile.REGTYPE, b"x"),
        ),
        tar_of(tmp_path / "hard.tgz", ("log", tarfile.LNKTYPE, bytes(CASES / "matmul.mlir"))),
    ]
    for archive in archives:
        result = support.irscope("list", archive, env={"TMPDIR": str(scratch)})
        assert (result.returncode, "Traceback" in result.err) == (2, False)
        assert str(scratch) not in result.err
    assert sorted(tmp_path.rglob("*")) == sorted([scratch, *archives])


def test_a_bomb_is_refused_before_it_is_unpacked(tmp_path):
    info = tarfile.TarInfo("log")
    info.size = 1 << 32
    (tmp_path / "bomb.tar.xz").write_bytes(lzma.compress(info.tobuf() + bytes(1 << 20)))
    assert "unpacks to over" in refusal("list", tmp_path / "bomb.tar.xz")


@pytest.mark.parametrize("form", ["zip", "gztar", "xztar"])
def test_a_cut_off_archive(matmul_tree, tmp_path, form):
    archive = tmp_path / shutil.make_archive(tmp_path / "a", form, matmul_tree)
    archive.write_bytes(archive.read_bytes()[:-150])
    assert archive.name in refusal("list", archive)


def test_several_logs_are_named(real_dumps, tmp_path):
    with zipfile.ZipFile(tmp_path / "logs.zip", "w") as zipped:
        for name in ("linux.txt", "mac.txt"):
            zipped.write(real_dumps("mlir-opt-22/after.log"), name)
    assert "several runs (linux.txt, mac.txt)" in call("list", tmp_path / "logs.zip").err


def test_a_folder_of_links_says_so(matmul_tree, tmp_path):
    (root,) = matmul_tree.iterdir()
    (tmp_path / root.name).symlink_to(root)
    assert "symbolic link" in refusal("list", tmp_path)
