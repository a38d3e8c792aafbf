"""`wetgate demo`, `wetgate simulate` and `wetgate train`."""

import re
from importlib.util import find_spec
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from wetgate.cli.restore import repairs_in_words
from wetgate.cli.terminal import progress_bar, say
from wetgate.errors import BadInput

SIDES = range(32, 4097)  # of generated film, a shot of which is held in memory

Folder = Annotated[Path, Argument(metavar="FOLDER", help="A new or empty folder.")]
Clips = Annotated[
    Path | None,
    Option(metavar="FOLDER", exists=True, file_okay=False, help="Clean videos to film, beside generated sets."),
]
Shapes = Annotated[
    Path | None, Option(metavar="FOLDER", exists=True, file_okay=False, help="PNG mattes of real dirt, white on black.")
]


def demo(folder: Folder = Path("wetgate-demo")) -> None:
    """Make a short damaged clip, restore it, and show before, mask and after."""
    from wetgate.lab.demo import PICTURE, VIDEO, demo

    with progress_bar("Restoring") as progress:
        summary = demo(folder, progress)
    say(f"Made {repairs_in_words(summary)} on {summary.frames} frames.")
    say(f"See {folder / PICTURE} and {folder / VIDEO}")
    say(f"To see each repair: wetgate review {summary.destination}")


def simulate(
    folder: Folder,
    over: Annotated[
        Path | None, Option(metavar="IN", help="Damage this clean reel, in place of generated film.")
    ] = None,
    count: Annotated[int | None, Option(min=1, metavar="N", help="Frames. Default: 48, or all of --over.")] = None,
    size: Annotated[str, Option(metavar="WxH", help="Of generated film.")] = "720x540",
    grey: Annotated[bool, Option("--grey", help="Generate black-and-white film.")] = False,
    dirt: Annotated[float, Option(min=0, max=5000, metavar="N", help="Specks on each frame, on average.")] = 20,
    scratches: Annotated[int, Option(min=0, max=200, metavar="N", help="Scratches in each 24 frames.")] = 2,
    large: Annotated[
        float, Option(min=0, max=1, metavar="X", help="The chance of lost emulsion, a stain, a tear or a splice.")
    ] = 0,
    gate: Annotated[int, Option(min=0, max=50, metavar="N", help="Hairs and spots that stay in the gate.")] = 0,
    rough: Annotated[
        bool, Option("--rough", help="Add fine dust, worn scratches and dirt on two frames; and storms, if generated.")
    ] = False,
    mattes: Annotated[
        Path | None, Option(metavar="PATH", help="Lay these opacity mattes too, as dark damage; see `reference`.")
    ] = None,
    infrared: Annotated[bool, Option("--infrared", help="Write a simulated infrared scan too.")] = False,
    clips: Clips = None,
    shapes: Shapes = None,
    seed: Annotated[int, Option(min=0, metavar="N")] = 0,
) -> None:
    """Write damaged film with its truth: folders of clean frames, damaged frames and opacity."""
    from wetgate.lab.simulation import samples
    from wetgate.lab.simulation.stock import Stock

    sides = re.fullmatch(r"(\d+)\s*x\s*(\d+)", size.strip().lower())
    if not sides or any(int(side) not in SIDES for side in sides.groups()):
        raise BadInput(f"--size must be like 720x540, with sides of {SIDES[0]} to {SIDES[-1]}, not {size}")
    stock = Stock.load(clips, shapes)
    damage = {"dirt": dirt, "scratches": scratches, "large": large, "gate": gate, "rough": rough, "stock": stock}
    if over:
        takes = samples.laid_over(over, count, seed, **damage)
    else:
        takes = samples.generated(count or 48, (int(sides[2]), int(sides[1])), grey, seed, **damage)
    if mattes:
        takes = samples.under_mattes(takes, mattes)
    say(f"Wrote {samples.write_takes(takes, folder, seed if infrared else None)} frames to {folder}")


def train(
    folder: Annotated[
        Path, Argument(metavar="FOLDER", help="For the networks. wetgate reads its own from wetgate/models.")
    ],
    clips: Clips = None,
    shapes: Shapes = None,
    marks: Annotated[
        list[Path] | None,
        Option(metavar="VIDEO", exists=True, dir_okay=False, help="Real, damaged film to lift marks from. Repeatable."),
    ] = None,
    only: Annotated[list[str] | None, Option(metavar="NAME", help="Train this network alone.")] = None,
    effort: Annotated[float, Option(min=0, max=4, metavar="X", help="Scales the examples and the steps.")] = 1,
) -> None:
    """Retrain the default methods' networks on simulated film."""
    if not (find_spec("torch") and find_spec("onnx")):
        raise BadInput("training needs the train extra: pip install '.[train]' in wetgate's source folder")
    from wetgate.lab.simulation.stock import Stock
    from wetgate.lab.training.recipe import train

    train(Stock.load(clips, shapes, marks or ()), folder, only=only or (), effort=effort, report=say)


commands = (demo, simulate, train)
