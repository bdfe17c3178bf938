from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ssde_live.config.layers import load_settings
from ssde_live.config.settings import Settings
from ssde_live.config.setups import load_setups
from ssde_live.core.events.zones import Zone
from ssde_live.errors import ConfigError

ROOT = Path(__file__).parents[1]


@pytest.fixture
def load(tmp_path):
    def load(text, encoding="utf-8", **flags):
        (tmp_path / "c.toml").write_bytes(text.encode(encoding))
        return load_settings(tmp_path / "c.toml", flags)

    return load


def test_flags_beat_the_environment_which_beats_the_file(load, monkeypatch):
    monkeypatch.setenv("SSDE_LIVE_PORT", "2")
    monkeypatch.setenv("SSDE_LIVE_CHANNELS", "2, 3")
    settings = load("port = 1\nchannels = [1]\nhop_s = 0.5", port=3, hop_s=None)
    assert (settings.port, settings.channels, settings.hop_s) == (3, (2, 3), 0.5)


def test_a_source_on_the_command_line_replaces_the_files(load):
    settings = load('device = "US-4x4"', demo=True)
    assert settings.demo and settings.device is None


def test_paths_in_the_file_are_relative_to_it(load, tmp_path):
    settings = load('model = "mine.onnx"\nstate_dir = "~/s"')
    assert (settings.model, settings.state_dir) == (tmp_path / "mine.onnx", Path.home() / "s")


def test_a_file_from_windows_reads_like_a_clean_one(load):
    assert load('\ufeffdevice = "Küche"\r\nport = "9"\r\nchannels = 2\r\n') == load(
        'device = "Küche"\nport = 9\nchannels = [2]\n'
    )
    with pytest.raises(ConfigError, match="Save it as UTF-8"):
        load("port = 9", "utf-16")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("prot = 1", r'Unknown key "prot" in .*c.toml. Did you mean "port"'),
        ("[server]\nport = 1", r"remove the line \[server\]"),
        ("port = 70000", r'"port" in .*c.toml: 70000. Give a whole number up to 65535'),
        ("port = true", '"port"'),
        ("hop_s = nan", '"hop_s".* from 0.05 to 1'),
        ("channels = [0]", '"channels".* counted from 1'),
        ("threshold_dbfs = 50", '"threshold_dbfs".* from -120 to 0'),
        ('allowed_origins = ["*"]', '"allowed_origins"'),
        ('model = ""', '"model"'),
        ("version = 2", "the only version"),
        ("device = US-4x4", "not valid TOML.*line 1"),
        ('device = "a"\ndemo = true', "device and demo are both set"),
        ('tls_key = "k"', "without tls_cert"),
        ('url = "http://cam"', "such as rtsp://"),
        ("[zones.door]\nunder = 1", r'"under" under \[zones.door\].*Did you mean "under_m"'),
        ("[zones.door]\nunder_m = 150", r'"under_m" under \[zones.door\].*: 150. Give metres'),
        ("[zones.door]\nunder_m = 1\nport = 9", "Move that line above the first section"),
        ("[zones.door]\nunder_m = 1\nover_m = 2", "more than over_m"),
        ("[zones.door]", "Give under_m, over_m or both"),
        ("zones.Door.under_m = 1\nzones.door.under_m = 2", "differ only in case"),
        ('[[zones]]\nname = "door"', 'such as .zones."at the door"'),
        ("zones.a.area_m = [[0, 0], [1, 1], [1, 0], [0, 1]]", "List its corners going round"),
        ("[sources.a]\nport = 1", r'"port" under \[sources.a\].*above the first section'),
        (
            "[sources.a.inputs.1]\nposition_m = [190, 0, 200]",
            r"under \[sources.a.inputs.1\].*not centimetres",
        ),
        ("[sources.a]\n[inputs.1]\nname = 'b'", "inputs belongs to one source"),
        ("[source.a]\ndemo = true", 'Did you mean "sources"'),
        ("zones.a = {under_m = 1, source = 'b'}", 'names the source "b", but the sources are: "default"'),
        ("alerts.a.zone = 'b'", 'names the zone "b", but the zones are: none'),
        ("alerts.a.hours = '10pm-6am'", '"hours".*24-hour clock'),
        ("alerts.a.hours = '22:00-25:00'", '"hours"'),
        ('token = "geheimes Passwört 123"', '"token".*letters from a to z'),
        ('device = "rtsp://cam/x"', "as url"),
        ("[inputs.door]\nname = 'a'", r"such as \[inputs.1\]"),
        ('inputs.1.name = "a\\nb"', r'"name" under \[inputs.1\]'),
    ],
)
def test_a_mistake_names_the_key_and_the_fix(load, text, message):
    with pytest.raises(ConfigError, match=message):
        load(text)


def test_a_misspelt_variable_is_refused(monkeypatch):
    monkeypatch.setenv("SSDE_LIVE_TOKN", "correct horse battery")
    with pytest.raises(ConfigError, match=r'"tokn" in the environment\. Did you mean "token"\?$'):
        load_settings(None, {})


@pytest.mark.parametrize(
    "text",
    [
        'token = "hunter2"',
        'url = "rtps://a:hunter2@cam"',
        'mqtt_url = "a:hunter2@b"',
        'zones.token = "hunter2"',
        'alerts.a.notify = [["json://hunter2"]]',
    ],
)
def test_a_refused_secret_is_not_shown(load, text):
    with pytest.raises(ConfigError, match="Bad value") as caught:
        load(text)
    assert "hunter2" not in str(caught.value)


def test_an_input_has_its_own_name_gate_and_calibration(load, tmp_path):
    settings = load(
        'threshold_dbfs = -50\n[inputs.2]\nname = "Door"\nthreshold_dbfs = 0\ncalibration = "d.json"'
    )
    assert [(settings.input_of(n).name, settings.threshold_of(n)) for n in (1, 2)] == [
        (None, -50),
        ("Door", 0),
    ]
    assert settings.input_of(2).calibration == tmp_path / "d.json"


def test_zones_come_from_a_file_or_a_variable_and_need_their_channel(load, monkeypatch):
    def zones(settings):
        return load_setups(settings)["default"].zones

    from_file = zones(load('[zones."at the door"]\nunder_m = "150 cm"'))
    monkeypatch.setenv("SSDE_LIVE_ZONES", '{"at the door": {"under_m": 1.5}}')
    assert from_file == zones(load("")) == [Zone("at the door", under_m=1.5)]
    with pytest.raises(ConfigError, match="Add that to channels"):
        zones(load("", zones={"stairs": {"over_m": 1, "channel": 2}}))


SHOP = (
    'sources.shop = {device = "US-4x4", inputs.3.position_m = [0, 0, 2], inputs.4.position_m = [1, 0, 2]}\n'
)
PORCH = 'sources.porch.url = "rtsp://camera/main"\nzones.step = {source = "porch", under_m = 1}\n'


def test_a_named_source_is_added_to_the_one_at_the_top_and_takes_its_defaults(load):
    sources = load('device = "a"\nchannels = [2]\nthreshold_dbfs = -50\n' + SHOP + PORCH).sources
    assert {name: (each.channels, each.threshold_dbfs) for name, each in sources.items()} == {
        "a": ((2,), -50),
        "shop": ((3, 4), -50),
        "porch": ((2,), -50),
    }


def test_flags_are_for_the_one_source_that_there_is_or_that_is_chosen(load, tmp_path):
    shop = load(SHOP, file="a.wav", channels="3").sources["shop"]
    assert (shop.device, shop.file, shop.channels, len(shop.positions_m)) == (None, Path("a.wav"), (3,), 2)
    with pytest.raises(ConfigError, match="Say with --source"):
        load(SHOP + PORCH + 'alerts.a.zone = "step"', demo=True)
    chosen = load_settings(tmp_path / "c.toml", {"demo": True}, "shop")
    assert chosen.only_source()[1].demo and not chosen.zones and not chosen.alerts
    with pytest.raises(ConfigError, match='no source "shed"'):
        load_settings(tmp_path / "c.toml", {}, "shed")


def test_each_url_adds_a_camera(load):
    sources = load('device = "a"', url=["rtsp://nvr/1", "rtsp://nvr/2", "rtsp://door/1"]).sources
    assert {name: each.url.path for name, each in sources.items()} == {
        "rtsp://nvr": "/1",
        "rtsp://nvr (2)": "/2",
        "rtsp://door": "/1",
    }


@pytest.mark.parametrize("text", ["22:00-06:00", "22 - 6", "22.00 to 6.00", "22:00\u201306:00"])
def test_hours_read_as_people_type_them(load, text):
    assert str(load(f'alerts.a.hours = "{text}"').alerts["a"].hours) == "22:00-06:00"


def test_the_spaces_round_a_token_are_not_part_of_it(load):
    assert load('token = "correct horse battery "').token.get_secret_value() == "correct horse battery"


@given(
    st.sampled_from(list(Settings.model_fields)),
    st.recursive(st.booleans() | st.integers() | st.floats() | st.text(), st.lists, max_leaves=3),
)
def test_any_value_is_taken_or_refused_by_name(key, value):
    try:
        assert key in load_settings(None, {key: value}).model_fields_set
    except ConfigError as error:
        assert key in str(error)


def test_the_example_is_valid_and_every_key_is_documented():
    assert load_settings(ROOT / "deploy/config.toml", {}).host == "127.0.0.1"
    manual = (ROOT / "docs/configuration.md").read_text()
    assert [key for key in Settings.model_fields if f"`{key}`" not in manual] == []
