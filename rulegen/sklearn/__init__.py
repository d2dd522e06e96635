"""rulegen as a scikit-learn estimator, and scikit-learn's trees as rules."""

try:
    import sklearn  # noqa: F401
except ImportError as error:
    raise ImportError(
        "rulegen.sklearn needs scikit-learn. Install it, or rulegen's extra: rulegen[sklearn]."
    ) from error

from rulegen.sklearn.classifier import RuleClassifier
from rulegen.sklearn.conversion import from_sklearn

__all__ = ["RuleClassifier", "from_sklearn"]
