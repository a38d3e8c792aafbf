"""Every frame of a video is found, in order and in step with its sound, or is named as lost."""

import struct

import av
import pytest
from videos import BEEP, CODECS, COUNT, RATE, beep_lags, copied, cut, numbered, packet_places, shown, zeroed

from wetgate.media.video import reel as video
from wetgate.media.video.reel import VideoReel

ALL = list(range(COUNT))
PCM = "pcm_s16le"
FRAGMENTED = {"movflags": "frag_keyframe+empty_moov"}
FAST_START = {"movflags": "faststart"}
SMALL_CLUSTERS = {"cluster_time_limit": "30"}  # FFmpeg gives up the rest of a damaged one
WHOLE = [
    ("in.mkv", "ffv1", PCM),
    ("in.mkv", "open", "aac"),
    ("in.mp4", "h264", "aac"),
    ("in.mxf", "h264", PCM),
    ("in.mxf", "open", PCM),
    ("in.mxf", "mpeg2", PCM),
    ("in.mpg", "h264", "mp2"),
    ("in.mpg", "mpeg2", "mp2"),
    ("in.ts", "h264", "aac"),
    ("in.flv", "h264", "aac"),
    ("in.avi", "mpeg4", "mp3"),
    ("in.avi", "h264", "mp3"),
    ("in.nut", "ffv1", PCM),
    ("in.webm", "vp8", "libopus"),
]


def checksums(frames):
    return [getattr(frame, "checksum", None) for frame in frames]


def assert_read_alike_alone(reel):
    some = reel.numbers[::-5]
    assert checksums(next(reel.read([number])) for number in some) == checksums(reel.read(reel.numbers))[::-5]


@pytest.mark.parametrize(("name", "codec", "sound"), WHOLE)
def test_a_whole_video_gives_every_frame_in_order_and_in_step(tmp_path, name, codec, sound):
    reel = VideoReel(numbered(tmp_path / name, codec, sound))
    assert shown(reel) == ALL
    assert_read_alike_alone(reel)
    assert [*reel.damage, *copied(reel, tmp_path / "out.mkv").damage] == []
    assert beep_lags(tmp_path / "out.mkv") == pytest.approx([0], abs=1 / RATE)


@pytest.mark.parametrize(
    ("name", "codec", "sound"),
    [("in.mkv", "ffv1", PCM), ("in.mp4", "h264", "aac"), ("in.ts", "h264", "aac"), ("in.avi", "mpeg4", "mp3")],
)
def test_dropped_frames_and_longer_sound_are_no_damage_and_stay_in_step(tmp_path, name, codec, sound):
    frames = [*range(10), *range(22, COUNT)]
    reel = VideoReel(numbered(tmp_path / name, codec, sound, frames, sound_frames=60))
    assert (shown(reel), reel.damage) == (frames, [])
    copied(reel, tmp_path / "out.mkv")
    assert beep_lags(tmp_path / "out.mkv") == pytest.approx([0], abs=1 / RATE)


def test_an_mxf_files_sound_may_be_longer(tmp_path):
    reel = VideoReel(numbered(tmp_path / "in.mxf", "dnxhr", PCM, sound_frames=COUNT + 9))
    assert (shown(reel), reel.damage) == (ALL, [])


def test_frames_that_an_edit_list_hides_are_not_lost(tmp_path):
    reel = VideoReel(numbered(tmp_path / "in.mp4", "h264", offset=-5))
    assert (shown(reel), reel.damage) == (ALL[5:], [])


@pytest.mark.parametrize(
    ("name", "codec", "sound", "offset", "out"),
    [
        ("in.mpg", "mpeg2", "mp2", 0, "out.mov"),
        ("in.mpg", "h264", "mp2", 0, "out.mp4"),
        ("in.ts", "h264", "aac", 0, "out.mp4"),
        ("in.ts", "h264", "aac", 9000, "out.mkv"),
    ],
)
def test_joined_recordings_play_one_after_another(tmp_path, name, codec, sound, offset, out):
    parts = [numbered(tmp_path / name, codec, sound, offset=each).read_bytes() for each in (0, offset, 0)]
    (tmp_path / name).write_bytes(b"".join(parts))
    reel = VideoReel(tmp_path / name)
    assert shown(reel) == 3 * ALL
    assert_read_alike_alone(reel)
    assert reel.index.time(3 * COUNT - 1) == pytest.approx(3 * COUNT / RATE, abs=0.1)
    assert [*reel.damage, *copied(reel, tmp_path / out).damage] == []
    assert beep_lags(tmp_path / out) == pytest.approx([0] * 3, abs=1 / RATE)


@pytest.mark.parametrize("jump", [-500, 500])
def test_a_clock_that_jumps_within_a_group_of_pictures_is_closed_up(tmp_path, jump):
    parts = [numbered(tmp_path / "in.ts", "h264", "aac", offset=RATE * (600 + each)).read_bytes() for each in (0, jump)]
    at = packet_places(tmp_path / "in.ts", video=0)[17][0]
    (tmp_path / "in.ts").write_bytes(parts[0][:at] + parts[1][at:])
    reel = VideoReel(tmp_path / "in.ts")
    assert (shown(reel), reel.damage, reel.index.steady) == (ALL, [], True)
    copied(reel, tmp_path / "out.mkv")
    assert beep_lags(tmp_path / "out.mkv") == pytest.approx([0], abs=1 / RATE)


@pytest.mark.parametrize(
    ("name", "codec"),
    [("in.mkv", "ffv1"), ("in.mp4", "h264"), ("in.mxf", "h264"), ("in.ts", "h264"), ("in.avi", "mpeg4")],
)
def test_a_late_frame_is_reached_without_reading_the_video_from_its_start(tmp_path, monkeypatch, name, codec):
    monkeypatch.setitem(CODECS[codec][2], "g", "3")
    reel = VideoReel(numbered(tmp_path / name, codec))
    read, demuxed = [], video.demuxed
    monkeypatch.setattr(video, "demuxed", lambda *given: (read.append(each) or each for each in demuxed(*given)))
    next(reel.read([COUNT - 2]))
    assert len(read) < COUNT / 2


@pytest.mark.parametrize(
    ("name", "codec", "sound", "muxer"),
    [
        ("in.mkv", "ffv1", PCM, {}),
        ("in.mkv", "h264", "aac", {}),
        ("in.mov", "dnxhr", PCM, FAST_START),
        ("in.mp4", "h264", "aac", FAST_START),
        ("in.avi", "ffv1", PCM, {}),
        ("in.mxf", "dnxhr", PCM, {}),
        ("in.mxf", "h264", PCM, {}),
    ],
)
def test_every_frame_of_a_cut_video_is_in_its_place_or_named(tmp_path, name, codec, sound, muxer):
    reel = VideoReel(
        cut(numbered(tmp_path / name, codec, sound, sound_frames=COUNT + 9 * ("mkv" in name), **muxer), 0.7)
    )
    found = shown(reel)
    assert len(found) == COUNT
    assert (found[0], found[-1]) == (0, None)
    assert all(each in (number, None) for number, each in enumerate(found))
    assert [each.partition(" at ")[0] for each in reel.damage] == ["Sound track 1 breaks off"]


@pytest.mark.parametrize(("name", "codec"), [("in.ts", "h264"), ("in.mpg", "mpeg2")])
def test_a_cut_stream_that_states_no_length_is_named_as_cut(tmp_path, name, codec):
    assert "cut short" in VideoReel(cut(numbered(tmp_path / name, codec), 0.77)).damage[0]


@pytest.mark.parametrize("lost", [0, 10, COUNT - 1])
@pytest.mark.parametrize(("name", "codec", "back", "count"), [("in.mkv", "ffv1", 4, 8), ("in.mxf", "dnxhr", 0, 512)])
def test_a_frame_whose_header_is_zeroed_is_named_and_the_rest_keep_their_places(
    tmp_path, name, codec, back, count, lost
):
    path = numbered(tmp_path / name, codec, PCM, **SMALL_CLUSTERS if "mkv" in name else {})
    reel = VideoReel(zeroed(path, packet_places(path, video=0)[lost][0] - back, count))
    assert shown(reel) == [None if number == lost else number for number in ALL]
    assert_read_alike_alone(reel)
    copied(reel, tmp_path / "out.mov")
    assert beep_lags(tmp_path / "out.mov") == pytest.approx([0], abs=0.005)


def test_avi_packets_whose_headers_are_zeroed_are_named_and_move_nothing(tmp_path):
    path = numbered(tmp_path / "in.avi", "ffv1", PCM)
    for start, _ in (packet_places(path, video=0)[10], packet_places(path, audio=0)[0]):
        zeroed(path, start - 8, 8)
    reel = VideoReel(path)
    assert shown(reel) == [*ALL[:10], None, *ALL[11:]]
    assert reel.damage[0].startswith("Sound track 1 is damaged at 0.00 s")
    copied(reel, tmp_path / "out.mov")
    assert beep_lags(tmp_path / "out.mov") == pytest.approx([0], abs=0.005)


@pytest.mark.parametrize("name", ["in.mkv", "in.mxf", "in.mp4"])
def test_frames_built_on_a_lost_one_are_named_up_to_the_next_key_frame(tmp_path, name):
    path = numbered(tmp_path / name, "h264", **SMALL_CLUSTERS if "mkv" in name else {})
    reel = VideoReel(zeroed(path, packet_places(path, video=0)[13][0], 16))
    assert shown(reel) == [*ALL[:13], *[None] * 11, *ALL[24:]]
    assert_read_alike_alone(reel)


def test_a_transport_stream_that_lost_packets_names_their_frames(tmp_path):
    path = numbered(tmp_path / "in.ts", "h264")
    places, data = packet_places(path, video=0), path.read_bytes()
    path.write_bytes(data[: places[13][0]] + data[places[16][0] :])
    assert shown(VideoReel(path)) == [*ALL[:12], *[None] * 12, *ALL[24:]]


def test_a_claim_of_days_makes_no_frames(tmp_path):
    path = cut(numbered(tmp_path / "in.avi", "ffv1"))
    data = bytearray(path.read_bytes())
    struct.pack_into("<I", data, data.index(b"strh") + 40, 9_000_000)
    path.write_bytes(data)
    reel = VideoReel(path)
    assert len(reel.numbers) < COUNT
    assert "too many" in reel.damage[0]


@pytest.mark.parametrize(("name", "codec", "muxer"), [("in.mkv", "ffv1", SMALL_CLUSTERS), ("in.mxf", "dnxhr", {})])
def test_lost_sound_is_named_and_leaves_a_silence(tmp_path, name, codec, muxer):
    path = numbered(tmp_path / name, codec, PCM, **muxer)
    reel = VideoReel(zeroed(path, packet_places(path, audio=0)[10][0] - 3, 8))
    assert reel.damage == ["Sound track 1 has lost a part at 0.40 s."]
    copied(reel, tmp_path / "out.mov")
    assert beep_lags(tmp_path / "out.mov") == pytest.approx([0], abs=0.005)


@pytest.mark.parametrize("out", ["out.mkv", "out.mov"])
def test_sound_that_cannot_be_decoded_is_named_and_the_rest_stays_in_step(tmp_path, out):
    path = numbered(tmp_path / "in.mkv", "ffv1", "flac")
    zeroed(path, packet_places(path, audio=0)[3][0] + 4, 8)
    (sentence,) = copied(VideoReel(path), tmp_path / out).damage
    assert sentence.startswith("Sound track 1 is damaged at 0.")
    assert beep_lags(tmp_path / out) == pytest.approx([0], abs=0.005)


def assert_in_place_or_named(reel):
    found = shown(reel)
    assert None in found
    assert found == [None if each is None else number for number, each in zip(ALL, found, strict=True)]


@pytest.mark.parametrize("back", [1, 2, 3])
@pytest.mark.parametrize(("name", "codec", "sound"), [("in.mkv", "h264", "aac"), ("in.webm", "vp8", "libopus")])
def test_small_frames_and_sound_lost_at_the_end_of_a_matroska_file_are_named(tmp_path, name, codec, sound, back):
    path = numbered(tmp_path / name, codec, sound)
    reel = VideoReel(zeroed(path, packet_places(path, video=0)[-back][0] - 4, 8))
    assert_in_place_or_named(reel)
    assert reel.damage[0].startswith("Sound track 1 breaks off")


def test_sound_lost_at_the_start_of_a_matroska_file_is_named(tmp_path):
    path = numbered(tmp_path / "in.mkv", "ffv1", PCM, **SMALL_CLUSTERS)
    reel = VideoReel(zeroed(path, packet_places(path, audio=0)[0][0] - 3, 8))
    assert reel.damage == ["Sound track 1 has lost a part at 0.00 s."]


def test_a_packet_whose_time_is_zeroed_is_no_frame(tmp_path):
    path = numbered(tmp_path / "in.webm", "vp8")
    places = packet_places(path, video=0)
    assert_in_place_or_named(VideoReel(zeroed(path, places[16][0] + 1, places[18][0] - places[16][0])))


@pytest.mark.parametrize("last", [32, 33, 34, 35])
@pytest.mark.parametrize("codec", ["mpeg2", "mpeg2 p"])
def test_a_cut_mxf_file_of_mpeg_2_starts_at_its_first_frame_in_step(tmp_path, codec, last):
    path = numbered(tmp_path / "in.mxf", codec, PCM)
    path.write_bytes(path.read_bytes()[: packet_places(path, video=0)[last][0]])
    reel = VideoReel(path)
    assert_in_place_or_named(reel)
    assert shown(reel)[:30] == ALL[:30]
    assert reel.index.time(0) == 0


@pytest.mark.parametrize("lost", [14, 15, 16, 20, COUNT - 1])
@pytest.mark.parametrize("codec", ["h264", "mpeg2"])
def test_no_picture_takes_the_place_of_one_that_an_mxf_file_lost(tmp_path, codec, lost):
    path = numbered(tmp_path / "in.mxf", codec, PCM)
    assert_in_place_or_named(VideoReel(zeroed(path, packet_places(path, video=0)[lost][0], 16)))


@pytest.mark.parametrize(
    ("name", "codec", "muxer"),
    [
        ("in.ogg", "vp8", {}),
        ("in.nut", "ffv1", {}),
        ("in.nut", "ffv1", {"write_index": "0"}),
        ("in.y4m", "raw", {}),
        ("in.wmv", "wmv", {}),
        ("in.mp4", "h264", FRAGMENTED),
    ],
)
def test_other_containers_are_called_damaged_only_when_cut_or_zeroed(tmp_path, name, codec, muxer):
    path = numbered(tmp_path / name, codec, **muxer)
    whole, reel = path.read_bytes(), VideoReel(path)
    assert (shown(reel), reel.damage) == (ALL, [])
    assert "cut short" in VideoReel(cut(path, 0.77)).damage[0]
    path.write_bytes(whole)
    reel = VideoReel(zeroed(path, len(whole) // 2, len(whole) // 5))
    found = shown(reel)
    assert all(each in (number, None) for number, each in enumerate(found))
    assert (len(found) == COUNT and None in found) or "cut short" in reel.damage[0]


@pytest.mark.parametrize("dropped", [5, 11, 14, 23])
def test_a_frame_dropped_from_an_asf_file_is_no_damage(tmp_path, dropped):
    frames = [number for number in ALL if number != dropped]
    reel = VideoReel(numbered(tmp_path / "in.wmv", "wmv", "mp3", frames))
    assert (shown(reel), reel.damage) == (frames, [])


def test_a_damaged_start_of_unknown_length_is_named(tmp_path):
    path = numbered(tmp_path / "in.wmv", "wmv")
    reel = VideoReel(zeroed(path, packet_places(path, video=0)[0][0], 64))
    assert "damaged before its first frame" in reel.damage[0]


def test_an_avi_whose_first_header_is_zeroed_loses_only_that_frame(tmp_path):
    path = numbered(tmp_path / "in.avi", "ffv1", PCM)
    reel = VideoReel(zeroed(path, packet_places(path, video=0)[0][0] - 8, 8))
    assert (shown(reel), reel.damage) == ([None, *ALL[1:]], [])
    copied(reel, tmp_path / "out.mov")
    assert beep_lags(tmp_path / "out.mov") == pytest.approx([0], abs=0.005)


def test_an_avi_written_to_a_pipe_is_whole(tmp_path):
    data = bytearray(numbered(tmp_path / "in.avi", "ffv1", PCM).read_bytes().partition(b"idx1")[0])
    for at, unknown in ((4, 2**32 - 1), (data.index(b"movi") - 4, 2**32 - 1), (data.index(b"strh") + 40, 2**30)):
        struct.pack_into("<I", data, at, unknown)
    (tmp_path / "in.avi").write_bytes(data)
    reel = VideoReel(tmp_path / "in.avi")
    assert (shown(reel), reel.damage) == (ALL, [])


def test_a_record_of_format_1_finds_the_frames_that_it_knew(tmp_path):
    path = numbered(tmp_path / "in.mkv", "ffv1", **SMALL_CLUSTERS)
    zeroed(path, packet_places(path, video=0)[10][0] - 4, 8)
    reel = VideoReel(path, format_1=True)
    assert shown(reel) == [*ALL[:10], *ALL[11:]]
    copied(reel, tmp_path / "out.mkv")
    with av.open(str(tmp_path / "out.mkv")) as file:
        assert [each.time for each in file.decode()][BEEP - 1] == BEEP / RATE
