"""Fixtures that several test files share. What they return must not be changed."""

import fcntl
import os
import tarfile

import pytest

from tests.support import CASES, MATMUL, ROOT, dump_tree


@pytest.fixture(scope="session")
def real_dumps(tmp_path_factory):
    """Gives the path of a file in tests/dumps, such as "iree/failed.log", unpacked on demand."""
    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "real-dumps"
    folder.mkdir(exist_ok=True)

    def path_of(name):
        compiler = name.partition("/")[0]
        archive = compiler.rstrip("-0123456789")
        with open(folder / f"{archive}.lock", "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not (folder / compiler).exists():
                with tarfile.open(ROOT / "tests" / "dumps" / f"{archive}.tar.xz") as packed:
                    packed.extractall(folder, filter="data")
        return folder / name

    return path_of


@pytest.fixture(scope="session")
def matmul_tree(tmp_path_factory):
    return dump_tree(tmp_path_factory.mktemp("matmul") / "tree", CASES / "matmul.mlir", MATMUL)


@pytest.fixture(scope="session")
def split_input(tmp_path_factory):
    """Two programs in one file, for --split-input-file."""
    path = tmp_path_factory.mktemp("split") / "split.mlir"
    chunks = ((CASES / name).read_text() for name in ("matmul.mlir", "three_functions.mlir"))
    path.write_text("// -----\n".join(chunks))
    return path
