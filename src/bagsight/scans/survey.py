"""What a data folder's names and label files say, before any image is opened."""

from collections import Counter, defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath

from ..errors import BagsightError
from .folder import Folder, fold, list_files, split_named
from .formats.annotations import Annotation, Problem, ReadResult
from .formats.class_lists import find_class_lists
from .formats.folder_names import FolderSays, read_folder_names, split_of
from .formats.label_files import read_label_files
from .formats.mask_files import find_mask_files
from .formats.side_images import without_side_images
from .formats.sixray import has_negative_name, has_positive_name
from .formats.split_lists import read_split_lists
from .formats.stcray import join_outlines
from .formats.unread import is_picture
from .labelling import LabelSources
from .model_labels import RECORD_FILE


@dataclass
class Survey:
    label_sources: dict[PurePosixPath, LabelSources] = field(default_factory=dict)
    given_splits: dict[PurePosixPath, str | None] = field(default_factory=dict)
    photos: list[PurePosixPath] = field(default_factory=list)
    # Of the boxes that models have drawn.
    records: list[PurePosixPath] = field(default_factory=list)
    orphans: list[Annotation] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)

    def label_counts(self) -> Counter[str]:
        counts: Counter[str] = Counter()
        for said in self.label_sources.values():
            for annotation in said.annotations:
                counts.update([*(box.label for box in annotation.boxes), *annotation.unboxed])
            if said.folder.label:
                counts[said.folder.label] += 1
        return counts

    @property
    def lacks_boxes(self) -> bool:
        """Whether its threats are known by their scans' classes alone."""
        boxed = (annotation.boxes for said in self.label_sources.values() for annotation in said.annotations)
        return not any(boxed) and bool(self.label_counts())


def survey_folder(
    root: Path, in_batches: bool = False, sixray_subset: int | None = None, known_labels: Collection[str] = ()
) -> Survey:
    """With `in_batches`, each folder under `root` is a data set of its own. `known_labels` may name class folders."""
    survey = Survey()
    batches: dict[str, list[PurePosixPath]] = defaultdict(list)
    for path in list_files(root):
        if (printable := str(path).encode(errors="replace").decode()) != str(path):
            survey.problems.append(Problem(printable, "the file's name is not UTF-8; rename it", unreadable=True))
        elif path.name == RECORD_FILE:
            survey.records.append(path)
        else:
            batches[batch_of(path, in_batches)].append(path)
    has_lists = [_survey_batch(root, files, sixray_subset, known_labels, survey) for files in batches.values()]
    if sixray_subset and not any(has_lists):
        raise BagsightError(f"{root} has no lists for SIXray{sixray_subset}: ImageSet/{sixray_subset}/*.csv.")
    return survey


def batch_of(path: PurePosixPath, in_batches: bool) -> str:
    return path.parts[0] if in_batches and len(path.parts) > 1 else ""


def _survey_batch(
    root: Path, files: list[PurePosixPath], sixray_subset: int | None, known_labels: Collection[str], survey: Survey
) -> bool:
    """Add the files to the survey, and say whether they have lists."""
    files, set_aside = without_side_images(files)
    folder = Folder(root, files)
    class_lists, lists = find_class_lists(folder), read_split_lists(folder, sixray_subset)
    annotations = _by_scan(folder, read_label_files(folder, class_lists, lists.files), survey)
    mask_files, mask_problems = find_mask_files(folder)
    folder_says, folder_problems = read_folder_names(folder, annotations, {*known_labels, *class_lists.labels()})
    survey.problems += set_aside + mask_problems + lists.problems + folder_problems
    survey.photos += folder.photos
    for scan in folder.scans:
        if sixray_subset and lists.splits and scan not in lists.splits:
            continue
        said, says = join_outlines(annotations.get(scan, [])), folder_says[scan.parent]
        # SIXray's own names outrank the folder that someone has sorted them into.
        if says.label and (has_negative_name(scan, strictly=True) or has_positive_name(scan, strictly=True)):
            says = FolderSays()
        survey.label_sources[scan] = LabelSources(said, mask_files.get(scan, []), says)
        survey.given_splits[scan] = lists.splits.get(scan) or _given_split(scan, said)
    return bool(lists.splits)


def _by_scan(folder: Folder, results: ReadResult, survey: Survey) -> dict[PurePosixPath, list[Annotation]]:
    """What is said of each scan. What is said of none goes to the survey's problems and orphans."""
    annotations: dict[PurePosixPath, list[Annotation]] = defaultdict(list)
    unread_pictures = {fold(path.stem): path for path in folder.others if is_picture(path)}
    orphans = []
    for result in results:
        if isinstance(result, Problem):
            survey.problems.append(result)
        elif len(result.scans) == 1:
            # Converters write a box of four zeros for a scan without any object.
            is_stand_in = result.boxes and not any(any(box.xyxy) for box in result.boxes)
            annotations[result.scans[0]].append(replace(result, boxes=[]) if is_stand_in else result)
        elif result.scans:
            cause = f"it could label any of {', '.join(map(str, result.scans))}; give the scans different names"
            survey.problems.append(Problem(str(result.source), cause, unreadable=True))
            for scan in result.scans:
                annotations[scan].append(Annotation(result.source, [scan], result.name, broken=True))
        else:
            orphans.append(result)

    unread = (PurePosixPath(each.path) for each in results if isinstance(each, Problem) and each.doubts_its_set)
    for path in {folder.set_of(path): path for path in unread}.values():
        for scan in folder.scans_of_set(path):
            annotations[scan].append(Annotation(path, [scan], scan.name, broken=True))
    for orphan in orphans:
        name = PurePosixPath(fold(orphan.name))
        picture = unread_pictures.get(name.stem if is_picture(name) else name.name)
        cause = (
            f"its scan {picture} is not read; save that as PNG" if picture else f"no scan named {orphan.name} was found"
        )
        survey.problems.append(Problem(str(orphan.source), cause, unreadable=bool(picture)))
        # The scan may have been moved without its label file.
        for scan in folder.namesakes(orphan.name, orphan.source) if orphan.boxes else []:
            if scan not in annotations:
                annotations[scan].append(Annotation(orphan.source, [scan], orphan.name, broken=True))
    survey.orphans += orphans
    return annotations


def _given_split(scan: PurePosixPath, said: list[Annotation]) -> str | None:
    sources = [annotation.source for annotation in said if not annotation.broken or annotation.boxes]
    stated = (annotation.split for annotation in said)
    # A file with the scan's own name, such as test_01.json, says nothing of a split.
    named = (split_named(source.stem) for source in sources if not fold(scan.stem).startswith(fold(source.stem)))
    return next(filter(None, stated), None) or split_of([scan, *sources]) or next(filter(None, named), None)
