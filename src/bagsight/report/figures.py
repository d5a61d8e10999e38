"""What the reports on a detector share: the values that their common sections show."""

from typing import Any

from ..evaluation.measures.breakdowns import by_size
from ..evaluation.measures.measure import Measures
from ..evaluation.measures.prevalence import prevalences
from ..evaluation.statistics.bootstrap import FIXED_FPRS, FIXED_TPRS
from ..scans.manifest import Manifest
from .charts import curves_chart
from .mistakes import worst_false_alarms, worst_misses, worst_strays
from .pages import data_uri


def common_sections(scans: Manifest, measures: Measures) -> dict[str, Any]:
    return {
        "prevalences": prevalences(measures.tpr, measures.fpr),
        "fixed_tprs": FIXED_TPRS,
        "fixed_fprs": FIXED_FPRS,
        "sizes": by_size(measures.matches),
        "curves": data_uri(curves_chart(measures, ""), "png"),
        "misses": worst_misses(scans, measures.matches),
        "false_alarms": worst_false_alarms(scans, measures.matches, measures.threshold),
        "strays": worst_strays(scans, measures),
    }
