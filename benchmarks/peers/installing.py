"""Gives each peer an environment of its own, in `.peers/`."""

import subprocess
import venv

from benchmarks.processes import ROOT

PEERS = {
    "langgraph": "langgraph==1.3.6 langgraph-checkpoint==4.4.2 langgraph-checkpoint-sqlite==3.2.0 "
    "langchain-core==1.9.8",
    "autogen": "autogen-core==0.7.5",
    "sdk": "openai[aiohttp]==3.77.0",
}


def install_peer(name):
    """Returns the path of its interpreter."""
    folder = ROOT / ".peers" / name
    if not (folder / "ready").exists():
        venv.create(folder, with_pip=True)
        pip = [folder / "bin/python", "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
        subprocess.run([*pip, *PEERS[name].split()], check=True)
        (folder / "ready").touch()
    return folder / "bin/python"
