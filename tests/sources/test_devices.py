import pytest
from hypothesis import given
from hypothesis import strategies as st

from ssde_live.errors import SourceError
from ssde_live.sources.devices import Input, busy_cards, choose_input
from ssde_live.states import State

TASCAM = Input("US-4x4: USB Audio (hw:2,0)", 4, 44_100, False)
WEBCAM = Input("C920: USB Audio (hw:1,0)", 2, 32_000, False)
DEFAULT = Input("default", 32, 44_100, True)
INPUTS = [TASCAM, WEBCAM, Input("sysdefault", 128, 48_000, False), DEFAULT]


@pytest.mark.parametrize("name", ["US-4x4", "us-4X4", "US4x4", "4x4 audio", "hw:2", TASCAM.name])
def test_a_part_of_the_name_is_enough(name):
    assert choose_input(name, INPUTS) == TASCAM


def test_a_whole_name_beats_a_longer_one():
    assert choose_input("default", INPUTS) == choose_input(None, INPUTS) == DEFAULT


def test_the_lasting_name_survives_a_new_card_number():
    assert TASCAM._replace(name="US-4x4: USB Audio (hw:0,0)").lasting_name == TASCAM.lasting_name


def test_an_ambiguous_name_lists_its_matches():
    with pytest.raises(SourceError, match=r'several inputs: "US-4x4.*", "C920[^"]*"\. ') as caught:
        choose_input("USB", INPUTS)
    assert caught.value.lasting


def test_a_number_is_a_name_and_never_an_index(tmp_path):
    with pytest.raises(SourceError, match=r'No input matches "0"\. Inputs here: "default"') as caught:
        choose_input("0", [DEFAULT], tmp_path)
    assert caught.value.state is State.NO_DEVICE and not caught.value.lasting


@given(st.text(min_size=1))
def test_any_name_finds_itself(name):
    own = Input(name, 1, 8000, False)
    assert choose_input(name, [own, own._replace(name=name + " 2")]) == own


@pytest.fixture
def root(tmp_path):
    """The kernel's view of a card that another program holds."""
    stream = tmp_path / "proc/asound/card2/pcm0c/sub0"
    stream.mkdir(parents=True)
    (stream / "status").write_text("state: RUNNING\nowner_pid   : 812\n")
    (tmp_path / "proc/asound/cards").write_text(
        " 2 [US4x4          ]: USB-Audio - US-4x4\n                      TASCAM US-4x4 at usb-1, high speed\n"
    )
    (tmp_path / "dev/snd").mkdir(parents=True)
    (tmp_path / "dev/snd/pcmC2D0c").touch()
    return tmp_path


@pytest.mark.parametrize("name", ["US-4x4", TASCAM.name, "hw:2,0", "plughw:CARD=US4x4,DEV=0", None])
def test_a_busy_card_is_told_from_an_absent_one(root, name):
    with pytest.raises(SourceError, match="busy: process 812") as caught:
        choose_input(name, [WEBCAM], root)
    assert caught.value.state is State.DEVICE_BUSY
    with pytest.raises(SourceError, match="No input matches"):
        choose_input("Scarlett", [WEBCAM], root)


def test_a_card_that_may_not_be_opened_names_the_group(root):
    (root / "dev/snd/pcmC2D0c").unlink()
    with pytest.raises(SourceError, match="audio group"):
        choose_input("US-4x4", [], root)


@pytest.mark.parametrize("name", ["hw:2,0", "plughw:2,0", "plughw:2", "hw:US4x4,0", "hw:CARD=US4x4,DEV=0"])
def test_alsas_names_mean_the_same_card(root, name):
    others = [TASCAM._replace(name=f"US-4x4: USB Audio (hw:{place})") for place in ("20,0", "2,1")]
    assert choose_input(name, [*others, *INPUTS], root) == TASCAM


def test_a_busy_default_card_does_not_give_way_to_another(root):
    with pytest.raises(SourceError, match="busy: process 812"):
        choose_input(None, [WEBCAM._replace(is_default=True)], root)
    assert choose_input(None, [WEBCAM, DEFAULT], root) == DEFAULT  # a sound server shares the card
    assert busy_cards(root) == ["US-4x4"]
