import os
import sys
from pathlib import Path

from tests.coding_agents import namespace, programs

programs.install()
os.chdir(programs.ROOT)
arguments = sys.argv[1:]
names_a_file = any(".py" in argument for argument in arguments)
namespace.run([sys.executable, "-m", "pytest", *arguments, *([] if names_a_file else [str(Path(__file__).parent)])])
