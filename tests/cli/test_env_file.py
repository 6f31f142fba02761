import pytest
from dotenv import dotenv_values
from hypothesis import given
from hypothesis import strategies as st

from taskcard import SetupError
from taskcard_cli.setup import env_file


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("", "KEY=new\n"),
        ("A=1", "A=1\nKEY=new\n"),
        ("# KEY=old\r\nA=1\r\n", "# KEY=old\r\nA=1\r\nKEY=new\r\n"),
        ("\ufeffKEY=\r\nA=1", "\ufeffKEY=new\r\nA=1"),
        ("A=1\n\n  export key = 'a # b'  # mine\nB='x\nKEY=y'\n", "A=1\n\n  export KEY=new  # mine\nB='x\nKEY=y'\n"),
        ("KEY=a\nKEY=b # last\n", "KEY=new\nKEY=new # last\n"),
        ("KEY= # from BotFather\n", "KEY=new # from BotFather\n"),
        ("export KEY=old  \n", "export KEY=new\n"),
    ],
)
def test_only_the_value_changes(tmp_path, before, after):
    (file := tmp_path / ".env").write_bytes(before.encode())
    env_file.save(file, {"KEY": "new"})
    assert (file.read_bytes().decode(), list(tmp_path.iterdir())) == (after, [file])


@given(st.text("ab '\"\\#=*!č", max_size=8))
def test_any_value_is_read_back(tmp_path, value):
    (file := tmp_path / ".env").write_text("KEY=old # note\nB=2\n")
    env_file.save(file, {"KEY": value})
    assert dotenv_values(file) == {"KEY": value, "B": "2"}


def test_a_link_stays_and_its_target_is_closed_to_others(tmp_path):
    (target := tmp_path / "real").write_text("LIST=${MORE},a\n")
    target.chmod(0o644)
    (link := tmp_path / ".env").symlink_to(target)
    env_file.save(link, {"LIST": env_file.written(link, "LIST") + ",b"})
    assert link.is_symlink() and target.stat().st_mode & 0o777 == 0o600
    assert target.read_text() == "LIST='${MORE},a,b'\n"


def test_a_file_that_cannot_be_written_is_named(tmp_path):
    with pytest.raises(SetupError, match=r"gone/\.env cannot be written"):
        env_file.save(tmp_path / "gone" / ".env", {"KEY": "new"})
