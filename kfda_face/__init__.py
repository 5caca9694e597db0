"""Face recognition by kernel PCA and LDA. docs/python.md describes these names."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from kfda_face.album.answering import answer as answer
    from kfda_face.album.forgetting import forget as forget
    from kfda_face.album.grouping import group as group
    from kfda_face.album.identifier import Identifier as Identifier
    from kfda_face.album.identifier import identify as identify
    from kfda_face.album.identifier import verify as verify
    from kfda_face.base.errors import KfdaError as KfdaError
    from kfda_face.base.workers import Workers as Workers
    from kfda_face.evaluation.audit.findings import audit as audit
    from kfda_face.evaluation.running.own_classifiers import OwnClassifier as OwnClassifier
    from kfda_face.evaluation.running.runs import evaluate as evaluate
    from kfda_face.evaluation.running.tuning import tune as tune
    from kfda_face.gallery.answers.enrolment import enroll as enroll
    from kfda_face.gallery.answers.enrolment import reject as reject
    from kfda_face.gallery.changes import rename as rename
    from kfda_face.gallery.embedding import embed as embed
    from kfda_face.gallery.pairs import compare as compare
    from kfda_face.gallery.storage.model_file import load as load
    from kfda_face.gallery.training import train as train
    from kfda_face.reports.evaluation_report import write_report as write_report
    from kfda_face.reports.group_sheet import write_group_report as write_group_report

__version__ = "0.3.0"

# Each name is imported at its first use, so that a command pays only for what it runs.
_HOMES = {
    "Identifier": "album.identifier",
    "KfdaError": "base.errors",
    "OwnClassifier": "evaluation.running.own_classifiers",
    "Workers": "base.workers",
    "answer": "album.answering",
    "audit": "evaluation.audit.findings",
    "compare": "gallery.pairs",
    "embed": "gallery.embedding",
    "enroll": "gallery.answers.enrolment",
    "evaluate": "evaluation.running.runs",
    "forget": "album.forgetting",
    "group": "album.grouping",
    "identify": "album.identifier",
    "load": "gallery.storage.model_file",
    "reject": "gallery.answers.enrolment",
    "rename": "gallery.changes",
    "train": "gallery.training",
    "tune": "evaluation.running.tuning",
    "verify": "album.identifier",
    "write_group_report": "reports.group_sheet",
    "write_report": "reports.evaluation_report",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
