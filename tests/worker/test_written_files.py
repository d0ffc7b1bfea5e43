"""What a cheap try wrote is taken back, or else is known to be left."""

import pytest

from aspire_graph.worker.rehearsal.written_files import WrittenFiles


def state_of(folder):
    return {path: (path.stat().st_mode, path.is_file() and path.read_bytes()) for path in folder.rglob("*")}


def test_new_changed_moved_and_deleted_files_are_put_back(tmp_path):
    for name in ("changed", "moved", "deleted"):
        (tmp_path / name).write_text(name)
    before, written = state_of(tmp_path), WrittenFiles()

    def saved(name):
        assert written.save(str(tmp_path / name))
        return tmp_path / name

    saved("changed").write_text("once")
    saved("changed").chmod(0o400)
    saved("deleted").unlink()
    saved("folder").mkdir()
    saved("moved").rename(saved("folder/new"))
    assert written.take_back()
    assert state_of(tmp_path) == before
    assert not written


@pytest.mark.parametrize("name", ["folder", "link", "large"])
def test_a_folder_a_link_and_a_large_file_cannot_be_saved(tmp_path, name):
    (tmp_path / "folder").mkdir()
    (tmp_path / "link").symlink_to("folder")
    (tmp_path / "large").write_bytes(bytes(5 << 20))
    assert not WrittenFiles().save(str(tmp_path / name))


def test_a_new_folder_with_a_file_that_was_not_saved_is_reported_as_left(tmp_path):
    written = WrittenFiles()
    written.save(str(tmp_path / "folder"))
    (tmp_path / "folder").mkdir()
    (tmp_path / "folder/unseen").touch()
    assert not written.take_back()
