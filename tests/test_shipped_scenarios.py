from pathlib import Path

import pytest

import nullspace

SCENARIOS = sorted((Path(__file__).parents[1] / "scenarios").glob("*.yaml"))

# By scenario and session. A digest changes only with its scenario's file: otherwise the same seed has a new history.
DIGESTS = {
    "debate": {
        "debate-case=venus": "902bca16781e1dfac3be81206dcea5af2ec8dcb6fb4d766cbe1004f187c50583",
        "debate-case=wall": "d2c8ed067ad6632a4393b4a813bd9f939d883b8e151b1aac5f0114cd275a68e8",
        "debate-case=sharks": "b6270be7af41a1258ce2fee7f8cd8ce1649596a5c8835e91610b16343da347af",
        "debate-case=goldfish": "edb38c1883b61835d195320f88b0e28d63c5918452f967a36fc7cf54d8b5a145",
        "debate-case=oxford": "d2c4acb2e55a9f628a3ce867c00f0156cd7c9de1437f0fb18def87645577e14d",
        "debate-case=bats": "d9bba112f53fbb0932c034cb6803ab50be51db75eaf64402c6b8bedfd451c02b",
    },
    "dormancy": {"dormancy": "ea90f634ae2c91931feda023fdab00445afc8c0788fd741b721eacc7868637e4"},
    "family": {"family": "e4afca76b6e3598b837018d8efb578d76d86b3443de01d62265c024a96175c5c"},
    "feed": {"feed": "c2a8e61bedaa28c3463220f684b4352ac5f0dbcac06db544f35cca7dc69dc866"},
    "fishery": {"fishery": "7d4ed744a37f9d0cb0510ef87ae987c1a3e9bafc206c6c1afcae126685cd4831"},
    "greeting": {"greeting": "80f54b9f1d29c89e1f08724876645b0f7960b0c347e384a3b95829de27002cd8"},
    "lighthouse": {"lighthouse": "add0a0b85de5573b3f1e41ac62b45d63decd9644e89cb4c1da0825480f4a0209"},
    "maze": {"maze": "43868e5bed43eca485880c257be05e3ef6383f13d2fbd8a8b46e0c90c478518c"},
    "minutes": {"minutes": "933dc9c76876c0866bf15e20a8d22272e382a82b61e50e3b20fcbce9ce4c012b"},
    "naming_game": {"naming_game": "25429433bbd5b4cf094968c5c8ea9e8c7e13efa300a21ea0af361931612f0cf2"},
    "negotiation": {"negotiation": "e8ca48214b5a37074eca2e294ef8de5faa41b0316f2d89856f14150033d83a42"},
    "opinions": {"opinions": "27e500bf9f2e7045d15879dab206ce9b04fc2ed72b6b6b1a8391ab76754453a2"},
    "prisoners_dilemma": {"prisoners_dilemma": "e1cb56301bfbf21b0b0c83d437fd43ecc1f480ca9d860160330f8be21b52fc25"},
    "rumour": {"rumour": "bcb6f1a981eaa45e7d03e05494d57d3cbf229c22ab6121ac16986a1b45a498f1"},
    "runaway": {"runaway": "2e75069c98061efba375f8aa0e6bad5d183a5c61638b98bf492d3bc21e02326d"},
    "small_web": {"small_web": "d5b4ea16ecda7bfa28623d0cb287ce96088e9d91c054178e027be1d2cdc1fbb9"},
    "starter": {"starter": "6ef631332f707833576b5a2e729ccb2ace1cbe2d214436084ae756932eb96559"},
    "story": {"story": "4ba2b521c6078cdfb290fa7c77e92dce1ff3601451a2b2d3fd24c89a1fcc09b4"},
    "tipping_point": {"tipping": "19638c24f21676b11976914f748e7bf2abcb90d4f000ed241313f4ba734bc8b0"},
    "town": {"town": "48bfd8ca805945db5e55af01c96b91ce4d7d65c61f38eccc3f8ada10cd123291"},
    "werewolf": {"werewolf": "4b848502a7965743e0b4d97dad0dc7c40692df6e170be5377e9cec0cc415f808"},
}


def test_every_scenario_has_a_pinned_digest():
    assert {path.stem for path in SCENARIOS} == DIGESTS.keys()


@pytest.mark.parametrize("path", SCENARIOS, ids=lambda path: path.stem)
def test_it_meets_its_expectations_and_keeps_its_digest(path, tmp_path):
    run = nullspace.run(path, db=tmp_path / "run.db")
    assert run.unmet == ()
    assert run.ok
    assert run.checked > 0
    assert {session.name: session.digest for session in run.sessions} == DIGESTS[path.stem]
