"""What the user asked for, validated."""

from auditor.config.schema import Config, Covariance, DataSpec, Exclusion, Holdout, ReportOptions, Waiver

__all__ = ["Config", "Covariance", "DataSpec", "Exclusion", "Holdout", "ReportOptions", "Waiver"]
