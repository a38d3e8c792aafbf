import pytest

from wetgate import BadInput
from wetgate.media.opening import open_reel
from wetgate.media.outputs import Form
from wetgate.media.sidecars import Sidecar, Sidecars


def folder_of(folder, *names):
    folder.mkdir(exist_ok=True)
    for name in names:
        (folder / name).touch()
    return folder


def numbered(name, numbers=range(1, 6)):
    return [name.format(number) for number in numbers]


def files(reel):
    return [reel.file(number).name for number in reel.numbers]


@pytest.mark.parametrize("pattern", ["", "*", "f*"])
def test_jpeg_proxies_beside_a_sequence_are_left_out_and_named_briefly(tmp_path, pattern):
    reel = open_reel(folder_of(tmp_path, *numbered("f{}.dpx"), *numbered("f{}.jpg")) / pattern)
    assert (files(reel), reel.ignored) == (numbered("f{}.dpx"), ["f#.jpg (5 files)"])


def test_a_jpeg_sequence_goes_before_a_lone_picture_except_for_a_record_of_format_1(tmp_path):
    reel = open_reel(folder_of(tmp_path, "poster.png", *numbered("f{}.jpg")))
    assert (files(reel), reel.ignored) == (numbered("f{}.jpg"), ["poster.png"])
    assert files(open_reel(tmp_path, format_1=True)) == ["poster.png"]


@pytest.mark.parametrize("pattern", ["", "f#.tif", "f*.tif"])
@pytest.mark.parametrize("stray", ["f003.jpg", "f003.bmp", "f003.tiff", "f006.DNG"])
def test_a_frame_of_another_type_is_named(tmp_path, pattern, stray):
    folder = folder_of(tmp_path, stray, "f002.md5", "sound.wav", *numbered("f{:03}.tif", [1, 2, 4, 5]))
    reel = open_reel(folder / pattern)
    assert (reel.numbers, reel.ignored) == ([1, 2, 4, 5], [stray])
    assert Sidecars(mask=Sidecar(reel, {})).ignored == [f"{stray} of the mask"]


def test_two_jpeg_sequences_are_refused(tmp_path):
    with pytest.raises(BadInput, match=r"a#\.jpg and b#\.jpg"):
        open_reel(folder_of(tmp_path, *numbered("a{}.jpg"), *numbered("b{}.jpg")))


@pytest.mark.parametrize(
    ("name", "pattern"),
    [
        ("f{}.png", "f*.png"),
        ("r[1].{}.png", "r[1].*.png"),
        ("r1.{}.png", "r[01].*.png"),
        ("Scan #1 {}.png", "Scan #1 *.png"),
        ("s{}@2x.png", "s%d@2x.png"),
        ("s{}@2x.png", "s*@2x.png"),
    ],
)
def test_a_pattern_finds_names_that_hold_its_own_signs(tmp_path, name, pattern):
    folder = folder_of(tmp_path / "r[1]", *numbered(name), *numbered("other{}.png"))
    assert files(open_reel(folder / pattern)) == numbered(name)


@pytest.mark.parametrize("name", ["Scan #1 clean.png", "s1@2x.png", "C#.png", "100%dry.png"])
def test_a_still_may_have_a_placeholders_sign_in_its_name(tmp_path, name):
    assert Form.of(tmp_path / name) is Form.STILL
    assert files(open_reel(folder_of(tmp_path, name) / name)) == [name]


@pytest.mark.parametrize("name", ["out.%04d.png", "out.#.dpx", "out####.png", "out*.png", "@.tif"])
def test_a_pattern_is_refused_as_out(tmp_path, name):
    with pytest.raises(BadInput, match="name a folder"):
        Form.of(tmp_path / name)


def test_a_few_stray_pictures_are_not_restored_in_place_of_a_long_jpeg_scan(tmp_path):
    for name in ("still1.png", "still2.png", *(f"f{number}.jpg" for number in range(9))):
        (tmp_path / name).touch()
    with pytest.raises(BadInput, match=r"more than one sequence: f#\.jpg and still#\.png"):
        open_reel(tmp_path)
